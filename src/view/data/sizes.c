#include "view/data/sizes.h"

#include <inttypes.h>

#include "base/text.h"
#include "view/json.h"

static double percent(uint64_t part, uint64_t whole) {
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

static void print_row(const struct sizes *sizes, const struct size_part *part, struct output *out) {
    output_grouped(out, part->bytes, 15);
    output_printf(out, " %7.2f%%", percent(part->bytes, sizes->bytes));
    if (sizes->samples)
        output_printf(out, " %11.1f", (double)part->bytes / (double)sizes->samples);
    else
        output_printf(out, " %11s", "-");
    if (part->option)
        output_printf(out, "  %-24s %s\n", part->name, part->option);
    else
        output_printf(out, "  %s\n", part->name);
}

static void print_stack_use(const struct sample_sizes *samples, struct output *out) {
    output_printf(out,
                  "Copied stacks: %.1f%% of the copy was used, on average %" PRIu64 " of %" PRIu64
                  " bytes.\n",
                  percent(samples->stack_bytes_used, samples->stack_bytes),
                  samples->stack_bytes_used / samples->stack_copies,
                  samples->stack_bytes / samples->stack_copies);
}

static void print_best_saving(const struct sizes *sizes, struct output *out) {
    const struct saving *best = sizes->savings.items;
    output_printf(out, "To save most, %s: %s", best->change, best->estimated ? "about " : "");
    output_grouped(out, best->bytes, 0);
    output_printf(out, " bytes (%.0f%%)%s.\n", percent(best->bytes, sizes->bytes),
                  sizes->compressed ? " before compression" : "");
}

void sizes_print(const struct sizes *sizes, const char *name, struct output *out) {
    output_str(out, "Size of '");
    output_text(out, name);
    output_str(out, "': ");
    output_grouped(out, sizes->file_bytes, 0);
    if (sizes->compressed) {
        output_str(out, " bytes compressed, ");
        output_grouped(out, sizes->bytes, 0);
    }
    output_str(out, sizes->compressed ? " uncompressed, " : " bytes, ");
    output_grouped(out, sizes->samples, 0);
    output_printf(out, " samples\n\n%15s %8s %11s  %-24s %s\n", "Bytes", "Share", "Per sample",
                  "Part", "Option");
    VEC_EACH (part, &sizes->parts)
        print_row(sizes, part, out);
    print_row(sizes, &(struct size_part){.name = "total", .bytes = sizes->bytes}, out);
    if (sizes->savings.count)
        output_char(out, '\n');
    if (sizes->of_samples.stack_copies)
        print_stack_use(&sizes->of_samples, out);
    if (sizes->savings.count)
        print_best_saving(sizes, out);
}

void sizes_print_json(const struct sizes *sizes, struct output *out) {
    struct json json = {.out = out};
    json_object(&json, NULL);
    json_u64(&json, "file_bytes", sizes->file_bytes);
    json_u64(&json, "bytes", sizes->bytes);
    json_u64(&json, "samples", sizes->samples);
    json_u64(&json, "stack_bytes", sizes->of_samples.stack_bytes);
    json_u64(&json, "stack_bytes_used", sizes->of_samples.stack_bytes_used);
    json_array(&json, "parts");
    VEC_EACH (part, &sizes->parts) {
        json_object(&json, NULL);
        json_string(&json, "name", part->name);
        json_u64(&json, "bytes", part->bytes);
        json_string(&json, "option", part->option);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_array(&json, "savings");
    VEC_EACH (saving, &sizes->savings) {
        json_object(&json, NULL);
        json_string(&json, "change", saving->change);
        json_u64(&json, "bytes", saving->bytes);
        json_bool(&json, "estimated", saving->estimated);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
    json_finish(&json);
}
