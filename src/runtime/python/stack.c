#include "runtime/python/stack.h"

#include "runtime/python/code.h"

enum {
    // Bounds on the lists of a process, which may be changing or damaged.
    MOST_STEPS = 1 << 16,
    MOST_THREAD_STATES = 1 << 14,
    // A pthread_t points at the thread's control block, which the TLS register is in or next to.
    CONTROL_BLOCK_REACH = 4096,
    REFERENCE_TAG_BITS = 3 // from 3.14 on, a frame's reference to its code has flags in these
};

struct python_reader {
    struct python_layout layout;
    uint64_t runtime;
    struct python_codes codes;
    u64_vec cframes;
};

struct walk {
    struct python_reader *reader;
    const struct python_layout *layout;
    const struct remote_memory *memory;
    const struct runtime_thread *thread;
    script_frame_vec *frames;
    size_t steps;
};

struct python_reader *python_reader_create(const struct python_layout *layout, uint64_t runtime) {
    struct python_reader *reader = NEW(struct python_reader);
    reader->layout = *layout;
    reader->runtime = runtime;
    python_codes_init(&reader->codes, &reader->layout);
    return reader;
}

void python_reader_destroy(struct python_reader *reader) {
    if (!reader)
        return;
    python_codes_deinit(&reader->codes);
    vec_free(&reader->cframes);
    free(reader);
}

static uint64_t field(const struct walk *walk, uint64_t object, uint32_t offset) {
    return object ? remote_word(walk->memory, object + offset) : 0;
}

static bool is_on_stack(const struct walk *walk, uint64_t address) {
    return address >= walk->thread->stack_start && address < walk->thread->stack_end;
}

// In bytes; negative before the first instruction.
static int64_t bytecode_offset(const struct walk *walk, uint64_t frame, uint64_t code) {
    const struct python_layout *layout = walk->layout;
    uint64_t instruction = field(walk, frame, layout->frame.instruction);
    if (layout->style == PYTHON_FRAME_OBJECTS)
        return 2 * (int64_t)(int32_t)instruction;
    if (!layout->frame.bytecode_copy)
        return (int64_t)(instruction - code - layout->code.bytecode);
    // An array of pointers, after its length.
    uint32_t copy = (uint32_t)field(walk, frame, layout->frame.bytecode_copy);
    uint64_t copies = field(walk, code, layout->code.bytecode_copies);
    return (int64_t)(instruction - field(walk, copies, 8 + 8 * copy));
}

// Returns the frame that called it, or 0.
static uint64_t add_frame(struct walk *walk, uint64_t frame, uint64_t anchor) {
    uint64_t address = field(walk, frame, walk->layout->frame.code) & ~(uint64_t)REFERENCE_TAG_BITS;
    const struct python_code *code =
        is_on_stack(walk, frame) ? NULL
                                 : python_code_at(&walk->reader->codes, walk->memory, address);
    // The interpreter's own trampolines, such as that around __init__, give their name as the file.
    if (code && code->file != code->name) {
        int64_t offset = bytecode_offset(walk, frame, address);
        uint32_t line = offset < 0 ? 0 : python_line_at(&code->lines, (uint64_t)offset);
        vec_push(walk->frames,
                 (struct script_frame){code->file, code->name, line ?: code->first_line, anchor});
    }
    return ++walk->steps < MOST_STEPS ? field(walk, frame, walk->layout->frame.previous) : 0;
}

// Innermost first. The list ends in one that is part of the thread state.
static const u64_vec *list_cframes(struct walk *walk, uint64_t state) {
    u64_vec *cframes = &walk->reader->cframes;
    cframes->count = 0;
    for (uint64_t cframe = field(walk, state, walk->layout->thread.cframe);
         is_on_stack(walk, cframe) && cframes->count < MOST_STEPS;
         cframe = field(walk, cframe, walk->layout->cframe.previous))
        vec_push(cframes, cframe);
    return cframes;
}

// A call links its CFrame and its frame one after the other, so the two lists match from outside.
static void walk_frame_objects(struct walk *walk, uint64_t state) {
    const u64_vec *cframes = list_cframes(walk, state);
    for (uint64_t frame = cframes->count ? field(walk, state, walk->layout->thread.frame) : 0;
         frame;)
        frame = add_frame(walk, frame, 0);
    size_t left = cframes->count;
    for (size_t i = walk->frames->count; i-- > 0;) {
        left -= left > 0;
        walk->frames->items[i].anchor = cframes->items[left];
    }
}

static void walk_cframes(struct walk *walk, uint64_t state) {
    const u64_vec *cframes = list_cframes(walk, state);
    uint32_t current = walk->layout->cframe.frame;
    for (size_t i = 0; i < cframes->count; i++) {
        uint64_t frame = field(walk, cframes->items[i], current);
        uint64_t end = i + 1 < cframes->count ? field(walk, cframes->items[i + 1], current) : 0;
        size_t before = walk->frames->count;
        while (frame && frame != end)
            frame = add_frame(walk, frame, cframes->items[i]);
        if (frame != end) // the call has only just begun, and its CFrame holds what the stack did
            walk->frames->count = before;
    }
}

static void walk_entry_frames(struct walk *walk, uint64_t state) {
    size_t anchored = 0;
    for (uint64_t frame = field(walk, state, walk->layout->thread.frame); frame;) {
        while (is_on_stack(walk, frame) && anchored < walk->frames->count)
            walk->frames->items[anchored++].anchor = frame;
        frame = add_frame(walk, frame, 0);
    }
    walk->frames->count = anchored;
}

// False unless the state is this thread's, and has frames.
static bool walk_state(struct walk *walk, uint64_t state) {
    uint64_t pointer = walk->thread->thread_pointer;
    uint64_t pthread = field(walk, state, walk->layout->thread.pthread);
    if (!pthread || (pointer && pointer + CONTROL_BLOCK_REACH - pthread > 2 * CONTROL_BLOCK_REACH))
        return false;
    if (walk->layout->style == PYTHON_FRAME_OBJECTS)
        walk_frame_objects(walk, state);
    else if (walk->layout->style == PYTHON_CFRAMES)
        walk_cframes(walk, state);
    else
        walk_entry_frames(walk, state);
    return walk->frames->count > 0;
}

void python_read_stack(struct python_reader *reader, const struct remote_memory *memory,
                       struct runtime_thread *thread, script_frame_vec *frames) {
    const struct python_layout *layout = &reader->layout;
    struct walk walk = {reader, layout, memory, thread, frames, 0};
    frames->count = 0;
    reader->codes.stop++;
    if (walk_state(&walk, thread->state))
        return;
    size_t tried = 0;
    for (uint64_t interpreter = field(&walk, reader->runtime, layout->first_interpreter);
         interpreter && tried++ < MOST_THREAD_STATES;
         interpreter = field(&walk, interpreter, layout->interpreter.next)) {
        for (uint64_t state = field(&walk, interpreter, layout->interpreter.first_thread);
             state && tried++ < MOST_THREAD_STATES;
             state = field(&walk, state, layout->thread.next)) {
            if (walk_state(&walk, state)) {
                thread->state = state;
                return;
            }
        }
    }
}
