#include "perfdata/arguments.h"

#include "perfdata/write/encode.h"

void command_line_encode(struct output *payload, struct command_line line) {
    if (!line.size)
        return;
    size_t length = min_u64(line.size - !line.words[line.size - 1], MOST_ARGUMENT_BYTES - 1);
    put_i32(payload, line.pid);
    put_u32(payload, (uint32_t)length + 1);
    put_u64(payload, line.time);
    output_bytes(payload, line.words, length);
    output_char(payload, '\0');
}

bool command_line_next(struct cursor *payload, struct command_line *line) {
    line->pid = cursor_i32(payload);
    line->size = cursor_u32(payload);
    line->time = cursor_u64(payload);
    line->words = (const char *)cursor_bytes(payload, line->size);
    return !payload->failed && line->size && !line->words[line->size - 1];
}

struct cursor command_lines_of(const struct header *header) {
    const struct stored_feature *feature = header_feature(header, FEATURE_ARGUMENTS);
    return feature ? cursor_over(feature->payload.bytes, feature->payload.size)
                   : cursor_over(NULL, 0);
}

void command_lines_store(struct header *header, const struct output *payload) {
    if (!header_feature(header, FEATURE_ARGUMENTS))
        vec_push(&header->features, (struct stored_feature){.bit = FEATURE_ARGUMENTS});
    VEC_EACH (feature, &header->features) {
        if (feature->bit != FEATURE_ARGUMENTS)
            continue;
        free(feature->payload.bytes);
        feature->size = feature->payload.size = payload->size;
        feature->payload.bytes = payload->size ? mem_copy(payload->data, payload->size) : NULL;
    }
}

string_vec command_line_split(const struct command_line *line) {
    string_vec words = {0};
    for (const char *word = line->words; word < line->words + line->size; word += strlen(word) + 1)
        vec_push(&words, word);
    return words;
}
