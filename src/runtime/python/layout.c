#include "runtime/python/layout.h"

enum {
    FIRST_PUBLISHING_MINOR = 13,
    PUBLISHED_WORDS = 96,
    LARGEST_OFFSET = 1 << 20
};

static const struct python_layout fixed_layouts[] = {
    {.style = PYTHON_FRAME_OBJECTS,
     .first_interpreter = 32,
     .interpreter = {.next = 0, .first_thread = 8},
     .thread = {.next = 8, .pthread = 176, .frame = 24, .cframe = 48},
     .cframe = {.previous = 8},
     .frame = {.previous = 24, .code = 32, .instruction = 96},
     .code = {.file = 104, .name = 112, .first_line = 40, .line_table = 120},
     .string = {.length = 16, .ascii_text = 48, .other_text = 72, .state = 32, .kind_bit = 2},
     .bytes = {.size = 16, .data = 32},
     .object_type = 8},
    {.style = PYTHON_CFRAMES,
     .first_interpreter = 40,
     .interpreter = {.next = 0, .first_thread = 16},
     .thread = {.next = 8, .pthread = 152, .cframe = 56},
     .cframe = {.previous = 16, .frame = 8},
     .frame = {.previous = 48, .code = 32, .instruction = 56},
     .code = {.file = 112, .name = 128, .first_line = 72, .line_table = 136, .bytecode = 184},
     .string = {.length = 16, .ascii_text = 48, .other_text = 72, .state = 32, .kind_bit = 2},
     .bytes = {.size = 16, .data = 32},
     .object_type = 8},
    {.style = PYTHON_CFRAMES,
     .first_interpreter = 40,
     .interpreter = {.next = 0, .first_thread = 72},
     .thread = {.next = 8, .pthread = 136, .cframe = 56},
     .cframe = {.previous = 8, .frame = 0},
     .frame = {.previous = 8, .code = 0, .instruction = 56},
     .code = {.file = 112, .name = 128, .first_line = 68, .line_table = 136, .bytecode = 192},
     .string = {.length = 16, .ascii_text = 40, .other_text = 56, .state = 32, .kind_bit = 2},
     .bytes = {.size = 16, .data = 32},
     .object_type = 8}};

// _Py_DebugOffsets, at the start of _PyRuntime, is an array of words in sections, one for each
// struct. A section starts with the struct's size, and newer versions insert words.
struct sections {
    uint8_t runtime, interpreter, thread, frame, code, object, bytes, string;
};

static const struct sections published_sections[] = {{3, 6, 19, 28, 34, 44, 64, 67},
                                                     {3, 6, 22, 31, 39, 50, 74, 77}};

static bool read_published(unsigned minor, const struct remote_memory *memory, uint64_t runtime,
                           struct python_layout *layout) {
    uint64_t words[PUBLISHED_WORDS];
    if (!memory->read(memory->context, runtime, words, sizeof words) ||
        memcmp(words, "xdebugpy", 8) != 0 || (words[1] >> 16 & 0xffff) != (3 << 8 | minor))
        return false;
    struct sections in = published_sections[minor - FIRST_PUBLISHING_MINOR];
    uint32_t at[PUBLISHED_WORDS];
    for (size_t i = 0; i < PUBLISHED_WORDS; i++)
        at[i] = (uint32_t)min_u64(words[i], LARGEST_OFFSET);
    bool copies_bytecode = words[2] && minor >= 14; // free-threaded
    *layout = (struct python_layout){
        .style = PYTHON_ENTRY_FRAMES,
        .first_interpreter = at[in.runtime + 2],
        .interpreter = {.next = at[in.interpreter + 2], .first_thread = at[in.interpreter + 3]},
        .thread = {.next = at[in.thread + 2],
                   .pthread = at[in.thread + 5],
                   .frame = at[in.thread + 4]},
        .frame = {.previous = at[in.frame + 1],
                  .code = at[in.frame + 2],
                  .instruction = at[in.frame + 3],
                  .bytecode_copy = copies_bytecode ? at[in.frame + 7] : 0},
        .code = {.file = at[in.code + 1],
                 .name = at[in.code + 3],
                 .first_line = at[in.code + 5],
                 .line_table = at[in.code + 4],
                 .bytecode = at[in.code + 9],
                 .bytecode_copies = copies_bytecode ? at[in.code + 10] : 0},
        .string = {.length = at[in.string + 2],
                   .ascii_text = at[in.string + 3],
                   .other_text = at[in.string + 3] + 16,
                   .state = at[in.string + 1],
                   .kind_bit = copies_bytecode ? 8 : 2},
        .bytes = {.size = at[in.bytes + 1], .data = at[in.bytes + 2]},
        .object_type = at[in.object + 1]};
    // A prerelease may have other sections. Then fields would not lie inside their structs.
    return layout->thread.frame < at[in.thread] && layout->frame.instruction < at[in.frame] &&
           layout->code.bytecode <= at[in.code] && layout->object_type + 8 == at[in.object] &&
           layout->bytes.size == at[in.object] && layout->string.length == at[in.object];
}

bool python_layout_of(unsigned minor, const struct remote_memory *memory, uint64_t runtime,
                      struct python_layout *layout) {
    if (minor < PYTHON_OLDEST_MINOR || minor > PYTHON_NEWEST_MINOR)
        return false;
    if (minor >= FIRST_PUBLISHING_MINOR)
        return read_published(minor, memory, runtime, layout);
    *layout = fixed_layouts[minor - PYTHON_OLDEST_MINOR];
    return true;
}
