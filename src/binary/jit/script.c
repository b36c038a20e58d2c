#include "binary/jit/script.h"

#include "base/text.h"
#include "perfdata/script_frames.h"

void script_deinit(struct script *script) {
    string_pool_deinit(&script->functions);
}

char *script_file_of(const char *mapping_path) {
    if (!str_starts(mapping_path, SCRIPT_PATH_PREFIX))
        return NULL;
    const char *file = mapping_path + strlen(SCRIPT_PATH_PREFIX), *colon = strrchr(file, ':');
    return colon && colon > file && colon[1] ? str_copy_n(file, (size_t)(colon - file)) : NULL;
}

uint64_t script_add_function(struct script *script, const char *mapping_path) {
    HOLD_LOCK(&script->lock);
    uint64_t number = string_pool_number(&script->functions, strrchr(mapping_path, ':') + 1);
    return number * SCRIPT_FUNCTION_SPAN;
}

void script_describe(struct script *script, const char *file, const uint64_t *offsets, size_t count,
                     struct arena *arena, struct description *descriptions) {
    HOLD_LOCK(&script->lock);
    for (size_t i = 0; i < count; i++) {
        uint64_t number = offsets[i] / SCRIPT_FUNCTION_SPAN;
        if (number >= script->functions.strings.count)
            continue;
        struct source_frame frame = {.function = script->functions.strings.items[number],
                                     .file = file,
                                     .line = script_line_at(offsets[i])};
        descriptions[i].frames = arena_copy(arena, &frame, sizeof frame);
        descriptions[i].start = number * SCRIPT_FUNCTION_SPAN;
        descriptions[i].size = SCRIPT_FUNCTION_SPAN;
    }
}
