#include "view/data/header_text.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "perfdata/features.h"
#include "view/data/attr_text.h"

struct time_text time_text(int64_t seconds, const char *format, bool utc) {
    struct time_text result = {0};
    struct tm parts;
    time_t instant = seconds;
    if ((utc ? gmtime_r : localtime_r)(&instant, &parts))
        strftime(result.text, sizeof result.text, format, &parts);
    return result;
}

void command_line_print(const owned_string_vec *words, struct output *out) {
    VEC_EACH (word, words) {
        output_str(out, word == words->items ? "" : " ");
        output_text(out, *word);
    }
}

static void print_text(struct output *out, const char *label, const char *text) {
    if (!text)
        return;
    output_printf(out, "# %s : ", label);
    output_text(out, text);
    output_char(out, '\n');
}

static void print_container(const struct layout *layout, struct output *out) {
    if (layout->modified)
        print_text(out, "captured on   ",
                   time_text(layout->modified, "%a %b %e %T %Y", false).text);
    output_str(out, "# header version : 1\n");
    struct region records = layout_records(layout);
    if (records.size)
        output_printf(out,
                      "# data offset    : %" PRIu64 "\n# data size      : %" PRIu64
                      "\n# feat offset    : %" PRIu64 "\n",
                      records.offset, records.size, records.offset + records.size);
}

static void print_machine(const struct header *header, struct output *out) {
    print_text(out, "hostname", header->hostname);
    print_text(out, "os release", header->os_release);
    print_text(out, "perf version", header->version);
    print_text(out, "arch", header->arch);
    if (header->cpus_online)
        output_printf(out, "# nrcpus online : %u\n# nrcpus avail : %u\n", header->cpus_online,
                      header->cpus_available);
    print_text(out, "cpudesc", header->cpu_description);
    print_text(out, "cpuid", header->cpuid);
    if (header->memory_kb)
        output_printf(out, "# total memory : %" PRIu64 " kB\n", header->memory_kb);
}

static void print_events(const struct header *header, struct output *out) {
    VEC_EACH (each, &header->events) {
        const struct event *event = *each;
        output_str(out, "# event : name = ");
        output_text(out, event->name);
        output_str(out, ", ");
        VEC_EACH (id, &event->ids)
            output_printf(out, "%s%" PRIu64, id == event->ids.items ? ", id = { " : ", ", *id);
        output_str(out, event->ids.count ? " }, " : ", ");
        attr_print(&event->attr, " = ", out);
        output_char(out, '\n');
    }
    VEC_EACH (event, &header->events) {
        if ((*event)->group_size <= 1)
            continue;
        output_str(out, "# group: ");
        group_print(header, *event, out);
        output_char(out, '\n');
    }
}

static void print_topology(const struct header *header, struct output *out) {
    const struct topology *topology = &header->topology;
    VEC_EACH (cpus, &topology->packages)
        print_text(out, "sibling sockets", *cpus);
    VEC_EACH (cpus, &topology->dies)
        print_text(out, "sibling dies   ", *cpus);
    VEC_EACH (cpus, &topology->cores)
        print_text(out, "sibling threads", *cpus);
    VEC_EACH (place, &topology->cpus)
        output_printf(out, "# CPU %td: Core ID %d, Die ID %d, Socket ID %d\n",
                      place - topology->cpus.items, place->core, place->die, place->socket);
    VEC_EACH (node, &header->numa_nodes) {
        output_printf(out, "# node%u meminfo  : total = %" PRIu64 " kB, free = %" PRIu64 " kB\n",
                      node->id, node->total_kb, node->free_kb);
        AUTO_FREE char *label = str_format("node%u cpu list", node->id);
        print_text(out, label, node->cpus);
    }
}

static void print_pmus(const struct header *header, struct output *out) {
    VEC_EACH (pmu, &header->pmus) {
        output_str(out, pmu == header->pmus.items ? "# pmu mappings: " : ", ");
        output_text(out, pmu->name);
        output_printf(out, " = %u%s", pmu->type, pmu == vec_last(&header->pmus) ? "\n" : "");
    }
    VEC_EACH (pmu, &header->hybrid_pmus) {
        output_str(out, pmu == header->hybrid_pmus.items ? "# hybrid cpu system:\n# " : "# ");
        output_text(out, pmu->name);
        output_str(out, " cpu list : ");
        output_text(out, pmu->cpus);
        output_char(out, '\n');
    }
    VEC_EACH (each, &header->pmu_capabilities) {
        if (each == header->pmu_capabilities.items || !str_equal(each[-1].pmu, each->pmu)) {
            output_str(out, "# ");
            output_text(out, each->pmu);
            output_str(out, " pmu capabilities: ");
        }
        output_text(out, each->name);
        output_char(out, '=');
        output_text(out, each->value);
        bool last =
            each == vec_last(&header->pmu_capabilities) || !str_equal(each[1].pmu, each->pmu);
        output_str(out, last ? "\n" : ", ");
    }
}

static void print_seconds(struct output *out, const char *before, uint64_t ns, const char *after) {
    output_printf(out, "%s%" PRIu64 ".%06" PRIu64 "%s", before, ns / NS_PER_SECOND,
                  ns % NS_PER_SECOND / NS_PER_US, after);
}

static const char *clock_name(uint32_t id) {
    static const char *const names[] = {[CLOCK_REALTIME] = "realtime",
                                        [CLOCK_MONOTONIC] = "monotonic",
                                        [CLOCK_MONOTONIC_RAW] = "monotonic_raw",
                                        [CLOCK_BOOTTIME] = "boottime",
                                        [CLOCK_TAI] = "tai"};
    return id < COUNT_OF(names) && names[id] ? names[id] : "unknown";
}

static void print_times(const struct header *header, struct output *out) {
    if (header->last_sample_time && header->last_sample_time >= header->first_sample_time) {
        print_seconds(out, "# time of first sample : ", header->first_sample_time, "\n");
        print_seconds(out, "# time of last sample : ", header->last_sample_time, "\n");
        output_printf(out, "# sample duration : %10.3f ms\n",
                      (double)(header->last_sample_time - header->first_sample_time) / 1e6);
    }
    if (header->clock_resolution_ns)
        output_printf(out, "# clockid frequency: %g MHz\n",
                      1e3 / (double)header->clock_resolution_ns);
    if (!header->wall_clock_ns)
        return;
    const char *clock = clock_name(header->clock_id);
    output_printf(out, "# clockid: %s (%u)\n# reference time: %s", clock, header->clock_id,
                  time_text((int64_t)(header->wall_clock_ns / NS_PER_SECOND), "%F %T", false).text);
    output_printf(out, ".%06" PRIu64, header->wall_clock_ns % NS_PER_SECOND / NS_PER_US);
    print_seconds(out, " = ", header->wall_clock_ns, " (TOD)");
    output_printf(out, " = %" PRIu64 ".%09" PRIu64 " (%s)\n",
                  header->sample_clock_ns / NS_PER_SECOND, header->sample_clock_ns % NS_PER_SECOND,
                  clock);
}

static void print_flags(const struct header *header, struct output *out) {
    if (header_feature(header, FEATURE_BRANCH_STACK))
        output_str(out, "# contains samples with branch stack\n");
    if (header_feature(header, FEATURE_AUXTRACE))
        output_str(out, "# contains AUX area data (e.g. instruction trace)\n");
    if (header_feature(header, FEATURE_STAT))
        output_str(out, "# contains stat data\n");
    if (header->compression_level)
        output_printf(out, "# compressed : Zstd, level = %u, ratio = %u\n",
                      header->compression_level, header->compression_ratio);
    output_str(out, "# missing features:");
    for (uint32_t bit = 1; feature_name(bit); bit++)
        if (!header_feature(header, bit))
            output_printf(out, " %s", feature_name(bit));
    output_char(out, '\n');
}

void header_text_print(const struct reader *reader, bool in_full, struct output *out) {
    const struct header *header = reader_header(reader);
    output_str(out, "# ========\n");
    print_container(reader_layout(reader), out);
    print_machine(header, out);
    if (header->command_line.count) {
        output_str(out, "# cmdline : ");
        command_line_print(&header->command_line, out);
        output_char(out, '\n');
    }
    print_events(header, out);
    if (in_full)
        print_topology(header, out);
    print_pmus(header, out);
    print_times(header, out);
    print_flags(header, out);
    output_str(out, "# ========\n#\n");
}
