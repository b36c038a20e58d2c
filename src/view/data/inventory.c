#include "view/data/inventory.h"

#include "base/text.h"
#include "view/data/header_text.h"
#include "view/json.h"

void inventory_print(const struct inventory *inventory, struct output *out) {
    int width = (int)strlen("Name");
    VEC_EACH (recording, &inventory->recordings)
        width = (int)max_u64((uint64_t)width, text_width(recording->name));
    if (inventory->recordings.count)
        output_printf(out, "%-*s  %-16s %13s %15s  Command\n", width, "Name", "Date", "Samples",
                      "Bytes");
    VEC_EACH (recording, &inventory->recordings) {
        output_text_padded(out, recording->name, -width);
        output_printf(out, "  %-16s", time_text(recording->modified, "%F %R", false).text);
        output_grouped(out, recording->samples, 14);
        output_grouped(out, recording->bytes, 16);
        output_str(out, recording->command_line.count ? "  " : "  -");
        command_line_print(&recording->command_line, out);
        output_str(out, recording->truncated ? "  (truncated)\n" : "\n");
    }
}

void inventory_print_json(const struct inventory *inventory, struct output *out) {
    struct json json = {.out = out};
    json_object(&json, NULL);
    json_array(&json, "recordings");
    VEC_EACH (recording, &inventory->recordings) {
        json_object(&json, NULL);
        json_string(&json, "name", recording->name);
        json_string(&json, "date", time_text(recording->modified, ISO_8601_UTC, true).text);
        json_u64(&json, "samples", recording->samples);
        json_u64(&json, "file_bytes", recording->bytes);
        json_bool(&json, "truncated", recording->truncated);
        json_strings(&json, "command", recording->command_line.items,
                     recording->command_line.count);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
    json_finish(&json);
}
