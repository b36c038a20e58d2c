#include "view/data/features.h"

#include "perfdata/features.h"
#include "view/data/attr_text.h"
#include "view/data/header_text.h"

void features_print(const struct reader *reader, struct output *out) {
    header_text_print(reader, true, out);
    output_str(out, "Bit  Feature                  Bytes\n");
    for (uint32_t bit = 0; bit < FEATURE_BITS; bit++) {
        const struct stored_feature *feature = header_feature(reader_header(reader), bit);
        const char *name = feature_name(bit);
        if (!feature && !name)
            continue;
        output_printf(out, "%3u  %-18s", bit, name ? name : "unknown, skipped");
        if (feature)
            output_grouped(out, feature->size, 12);
        else
            output_str(out, "      absent");
        output_char(out, '\n');
    }
}

static void put_known(struct json *json, const char *key, uint64_t value) {
    if (value)
        json_u64(json, key, value);
    else
        json_null(json, key);
}

static void put_machine(const struct header *header, struct json *json) {
    json_string(json, "hostname", header->hostname);
    json_string(json, "os_release", header->os_release);
    json_string(json, "version", header->version);
    json_string(json, "arch", header->arch);
    json_string(json, "cpu", header->cpu_description);
    json_string(json, "cpuid", header->cpuid);
    put_known(json, "cpus_online", header->cpus_online);
    put_known(json, "cpus_available", header->cpus_available);
    put_known(json, "memory_kb", header->memory_kb);
}

void features_print_json(const struct reader *reader, struct output *out) {
    const struct header *header = reader_header(reader);
    struct json json = {.out = out};
    json_object(&json, NULL);
    json_string(&json, "container", container_name(reader_layout(reader)->container));
    json_bool(&json, "big_endian", header->big_endian);
    put_machine(header, &json);
    json_strings(&json, "command", header->command_line.items, header->command_line.count);
    put_known(&json, "first_sample_ns", header->first_sample_time);
    put_known(&json, "last_sample_ns", header->last_sample_time);
    put_known(&json, "compression_level", header->compression_level);
    events_print_json(header, "events", &json);
    json_array(&json, "features");
    for (uint32_t bit = 0; bit < FEATURE_BITS; bit++) {
        const struct stored_feature *feature = header_feature(header, bit);
        if (!feature)
            continue;
        json_object(&json, NULL);
        json_u64(&json, "bit", bit);
        json_string(&json, "name", feature_name(bit));
        json_u64(&json, "bytes", feature->size);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
    json_finish(&json);
}
