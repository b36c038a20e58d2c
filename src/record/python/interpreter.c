#include "record/python/interpreter.h"

#include <sys/mman.h>

#include "base/text.h"
#include "perfdata/script_frames.h"
#include "runtime/python/stack.h"

struct known_function {
    struct function_name {
        const char *file, *function;
    } name;
};

struct interpreter {
    struct python_reader *reader;
    uint64_t code_start, code_end, loop;
    struct map functions; // a function's position is its number
    script_frame_vec frames;
};

void interpreter_destroy(struct interpreter *interpreter) {
    if (!interpreter)
        return;
    python_reader_destroy(interpreter->reader);
    map_deinit(&interpreter->functions);
    vec_free(&interpreter->frames);
    free(interpreter);
}

void interpreter_update(struct interpreter **interpreter, const struct memory_map *map,
                        struct map *binaries, struct notes *notes) {
    VEC_EACH (mapping, &map->mappings) {
        const struct python_binary *binary = python_binary_of(binaries, mapping, notes);
        if (!binary)
            continue;
        uint64_t bias = mapping->start - mapping->offset - binary->code_shift;
        if (*interpreter && (*interpreter)->loop == binary->loop + bias)
            return;
        interpreter_destroy(*interpreter);
        *interpreter = NEW(struct interpreter);
        **interpreter = (struct interpreter){
            .reader = python_reader_create(&binary->layout, binary->runtime + bias),
            .code_start = mapping->start,
            .code_end = mapping->start + mapping->length,
            .loop = binary->loop + bias,
            .functions = MAP_OF(struct known_function, name)};
        return;
    }
    interpreter_destroy(TAKE(*interpreter));
}

static void announce(struct journal *journal, const struct snapshot *snapshot,
                     struct function_name name, uint64_t start) {
    enum {
        LONGEST_PART = 2000 // perf has room for PATH_MAX bytes
    };
    AUTO_FREE char *function = str_copy_n(name.function, LONGEST_PART);
    for (char *colon = function; (colon = strchr(colon, ':'));)
        *colon = '.';
    AUTO_FREE char *path =
        str_format(SCRIPT_PATH_PREFIX "%.*s:%s", LONGEST_PART, name.file, function);
    struct stamp stamp = journal_stamp(journal, journal->sampled, snapshot->pid, snapshot->tid);
    encode_mmap2(journal_records(journal), &stamp,
                 &(struct mmap_record){.pid = snapshot->pid,
                                       .tid = snapshot->tid,
                                       .start = start,
                                       .length = SCRIPT_FUNCTION_SPAN,
                                       .prot = PROT_READ | PROT_EXEC,
                                       .flags = MAP_PRIVATE,
                                       .executable = true,
                                       .path = path});
}

void interpreter_read_stack(struct interpreter *interpreter, const struct remote_memory *memory,
                            struct runtime_thread *thread, struct journal *journal,
                            struct snapshot *snapshot, placed_frame_vec *frames) {
    python_read_stack(interpreter->reader, memory, thread, &interpreter->frames);
    frames->count = 0;
    VEC_EACH (frame, &interpreter->frames) {
        if (interpreter->functions.count == SCRIPT_MOST_FUNCTIONS)
            map_deinit(&interpreter->functions); // later mappings replace the earlier
        struct function_name name = {frame->file, frame->function};
        bool is_new;
        const struct known_function *known = map_upsert(&interpreter->functions, &name, &is_new);
        uint64_t start = script_function_start(map_position(&interpreter->functions, known));
        if (is_new)
            announce(journal, snapshot, name, start);
        vec_push(frames,
                 (struct placed_frame){start + script_line_offset(frame->line), frame->anchor});
    }
    snapshot->script_frame_count = frames->count;
    snapshot->interpreter_start = interpreter->code_start;
    snapshot->interpreter_end = interpreter->code_end;
    snapshot->interpreter_loop = interpreter->loop;
}
