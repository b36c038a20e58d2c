#include "view/data/build_ids.h"

#include "base/text.h"
#include "view/json.h"

static void print_json(const listed_binary_vec *binaries, struct output *out) {
    struct json json = {.out = out};
    json_object(&json, NULL);
    json_array(&json, "binaries");
    VEC_EACH (binary, binaries) {
        struct build_id_text text = build_id_text(&binary->id);
        json_object(&json, NULL);
        json_string(&json, "build_id", binary->id.size ? text.hex : NULL);
        json_string(&json, "path", binary->path);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
    json_finish(&json);
}

void build_ids_print(const listed_binary_vec *binaries, bool as_json, struct output *out) {
    if (as_json) {
        print_json(binaries, out);
        return;
    }
    VEC_EACH (binary, binaries) {
        output_str(out, build_id_text(&binary->id).hex);
        output_repeat(out, '0', binary->id.size ? 0 : 2 * BUILD_ID_MAX);
        if (binary->path) {
            output_char(out, ' ');
            output_text(out, binary->path);
        }
        output_char(out, '\n');
    }
}
