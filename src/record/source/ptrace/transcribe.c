#include "record/source/ptrace/transcribe.h"

#include "process/machine.h"
#include "stream/chains/unwound.h"

enum {
    LONGEST_CHAIN = (RECORD_MOST_SIZE - 512) / sizeof(uint64_t),
    SPARE_MODULES = 64
};

struct last_snapshot {
    int32_t tid;
    struct snapshot *snapshot; // from malloc, with all that follows it
};

struct transcriber {
    const struct event *sampled, *waits;
    uint16_t elf_machine;
    struct notes *notes; // dropped: whoever reads the recording meets the same files
    struct workspace *workspace;
    struct machine *machine;
    struct address_cache cache;
    unwound_frame_vec native;
    struct map last_snapshots;
    u64_vec chain;
    size_t modules_in_use; // when the others were last released
};

struct transcriber *transcriber_create(const struct header *header, struct held_files *held) {
    struct transcriber *transcriber = NEW(struct transcriber);
    transcriber->sampled = header->events.items[0];
    transcriber->waits = *vec_last(&header->events);
    transcriber->elf_machine = header_machine(header);
    transcriber->notes = notes_create();
    struct workspace *workspace = transcriber->workspace = workspace_create(
        &(struct module_search){.live = true, .held = held}, 1, transcriber->notes);
    transcriber->machine = machine_create(&(struct machine_setup){.modules = workspace->modules,
                                                                  .comms = workspace->comms,
                                                                  .notes = workspace->notes,
                                                                  .header = header,
                                                                  .live = true,
                                                                  .plays_jit = true});
    address_cache_init(&transcriber->cache, workspace);

    transcriber->last_snapshots = MAP_OF(struct last_snapshot, tid);
    return transcriber;
}

void transcriber_destroy(struct transcriber *transcriber) {
    if (!transcriber)
        return;
    MAP_EACH (struct last_snapshot, last, &transcriber->last_snapshots)
        free(last->snapshot);
    map_deinit(&transcriber->last_snapshots);
    vec_free(&transcriber->chain);
    vec_free(&transcriber->native);
    address_cache_deinit(&transcriber->cache);
    machine_destroy(transcriber->machine);
    workspace_destroy(transcriber->workspace);
    notes_destroy(transcriber->notes);
    free(transcriber);
}

struct record record_at(const uint8_t *bytes, const struct event *event) {
    const struct perf_event_header *header = (const struct perf_event_header *)bytes;
    return (struct record){.bytes = bytes,
                           .event = event,
                           .type = header->type,
                           .misc = header->misc,
                           .size = header->size};
}

void block_replace(struct block *block, struct output *records) {
    free(block->bytes);
    *block = (struct block){.size = records->size};
    block->bytes = (uint8_t *)output_take(records);
}

static const struct placed_frame *script_frames_of(const struct snapshot *snapshot) {
    return (const struct placed_frame *)(snapshot + 1);
}

static const uint64_t *chain_of(const struct snapshot *snapshot) {
    return (const uint64_t *)(script_frames_of(snapshot) + snapshot->script_frame_count);
}

// Gives the sample the snapshot's registers and stack, as the kernel would have.
static void set_copy(struct sample *sample, const struct snapshot *snapshot, uint64_t mask,
                     uint64_t registers[MOST_REGISTERS]) {
    size_t count = 0;
    for (unsigned i = 0; i < MOST_REGISTERS; i++)
        if (mask >> i & 1)
            registers[count++] = snapshot->registers.values[i];
    if (snapshot->registers.abi)
        sample->user_registers =
            (struct sample_registers){snapshot->registers.abi, mask, (const uint8_t *)registers};
    sample->stack = (const uint8_t *)(chain_of(snapshot) + snapshot->chain_length);
    sample->stack_valid = snapshot->stack_size;
    sample->stack_size = round_up(snapshot->stack_size + snapshot->whole_stack, 8);
}

// Each run of script frames must follow a frame of the interpreter. Where the native stack has none
// to offer, as when it could not be unwound that far, the interpreter's loop is put in.
static void add_script_frame(u64_vec *chain, const struct snapshot *snapshot, size_t index,
                             bool starts_run) {
    uint64_t before = *vec_last(chain);
    if (starts_run && (before < snapshot->interpreter_start || before >= snapshot->interpreter_end))
        vec_push(chain, snapshot->interpreter_loop + 1);
    vec_push(chain, script_frames_of(snapshot)[index].address);
}

// A script frame goes after the native frame that holds its anchor.
static void merge_frames(u64_vec *chain, const struct snapshot *snapshot,
                         const unwound_frame_vec *native) {
    const struct placed_frame *scripts = script_frames_of(snapshot);
    size_t next = 0;
    chain->count = 0;
    VEC_EACH (frame, native) {
        if (!frame->is_return)
            vec_push(chain, (uint64_t)PERF_CONTEXT_USER);
        vec_push(chain, frame->address);
        for (size_t first = next; next < snapshot->script_frame_count; next++) {
            uint64_t anchor = scripts[next].anchor;
            if (frame != vec_last(native) && (anchor < frame->sp || anchor >= frame[1].sp))
                break;
            add_script_frame(chain, snapshot, next, next == first);
        }
    }
}

static const u64_vec *unwind(struct transcriber *transcriber, const struct snapshot *snapshot) {
    struct machine *machine = transcriber->machine;
    struct thread *thread = machine_thread(machine, snapshot->pid, snapshot->tid);
    unwound_frame_vec *native = &transcriber->native;
    struct sample copy = {.chain = (const uint8_t *)chain_of(snapshot),
                          .chain_length = snapshot->chain_length};
    uint64_t registers[MOST_REGISTERS];
    set_copy(&copy, snapshot, unwind_register_mask(transcriber->elf_machine), registers);
    native->count = 0;
    enum stack_end end =
        unwind_sample(&transcriber->cache, machine_user_space(machine, thread, snapshot->time),
                      transcriber->elf_machine, &copy, native);
    if (!native->count)
        vec_push(native, (struct unwound_frame){.address = snapshot->registers.pc});
    u64_vec *chain = &transcriber->chain;
    merge_frames(chain, snapshot, native);
    if (chain->count >= LONGEST_CHAIN) {
        chain->count = LONGEST_CHAIN - 1;
        end = STACK_TOO_DEEP;
    }
    if (end != STACK_COMPLETE)
        vec_push(chain, STACK_END_ADDRESS + end);
    return chain;
}

// `entry` gives the time and the weight, and `snapshot` the stack.
static void write_sample(struct transcriber *transcriber, const struct snapshot *entry,
                         const struct snapshot *snapshot, struct output *out) {
    const struct event *event =
        entry->kind == SNAPSHOT_WAIT ? transcriber->waits : transcriber->sampled;
    struct sample sample = {.head = {.ip = snapshot->registers.pc,
                                     .time = entry->time,
                                     .id = event->ids.items[0],
                                     .stream_id = event->ids.items[0],
                                     .period = entry->weight,
                                     .pid = entry->pid,
                                     .tid = entry->tid,
                                     .cpu = entry->cpu}};
    uint64_t registers[MOST_REGISTERS];
    if (event->attr.sample_type & PERF_SAMPLE_REGS_USER) {
        set_copy(&sample, snapshot, event->attr.sample_regs_user, registers);
        sample.stack_size = min_u64(sample.stack_size, event->attr.sample_stack_user);
    } else if (event->attr.sample_type & PERF_SAMPLE_CALLCHAIN) {
        const u64_vec *chain = unwind(transcriber, snapshot);
        sample.chain = (const uint8_t *)chain->items;
        sample.chain_length = chain->count;
    }
    encode_sample(out, &event->attr, PERF_RECORD_MISC_USER, &sample);
}

static void add_snapshot(struct transcriber *transcriber, const struct snapshot *entry,
                         struct output *out) {
    if (entry->kind == SNAPSHOT_WAIT) {
        write_sample(transcriber, entry, entry, out);
        return;
    }
    struct last_snapshot *last = map_upsert(&transcriber->last_snapshots, &entry->tid, NULL);
    if (entry->kind == SNAPSHOT_SAMPLE || !last->snapshot) {
        free(last->snapshot);
        last->snapshot = mem_copy(entry, snapshot_size(entry));
    }
    if (entry->weight)
        write_sample(transcriber, entry, last->snapshot, out);
}

static void add_side_band(struct transcriber *transcriber, struct record record,
                          struct output *out) {
    struct task_record task;
    output_bytes(out, record.bytes, record.size);
    if (record.type == JOURNAL_NOTICE)
        return;
    record.time = load_u64(record.bytes + record.size - record.event->trailer_time_at);
    if (event_is_unwound(transcriber->sampled))
        machine_apply(transcriber->machine, &record);
    struct last_snapshot *last = record.type == PERF_RECORD_EXIT && record_task(&record, &task)
                                     ? map_find(&transcriber->last_snapshots, &task.tid)
                                     : NULL;
    if (last) {
        free(last->snapshot);
        map_remove(&transcriber->last_snapshots, &task.tid);
    }
}

// A build runs thousands of programs. No snapshot of a thread comes after its exit.
static void release_modules(struct transcriber *transcriber) {
    struct workspace *workspace = transcriber->workspace;
    if (modules_count(workspace->modules) < 2 * transcriber->modules_in_use + SPARE_MODULES)
        return;
    CLEANUP(map_deinit) struct map used = MODULE_SET;
    map_upsert(&used, &workspace->unknown, NULL);
    machine_forget(transcriber->machine, UINT64_MAX, &used);
    address_cache_deinit(&transcriber->cache);
    modules_keep_only(workspace->modules, &used);
    address_cache_init(&transcriber->cache, workspace);
    transcriber->modules_in_use = used.count;
}

void transcribe(struct transcriber *transcriber, struct block *block) {
    struct output out = {0};
    for (size_t at = RECORD_HEADER_SIZE; at < block->size;) {
        struct record record = record_at(block->bytes + at, transcriber->sampled);
        if (record.type == JOURNAL_SNAPSHOT) {
            const struct snapshot *snapshot = (const struct snapshot *)record.bytes;
            add_snapshot(transcriber, snapshot, &out);
            at += snapshot_size(snapshot);
        } else {
            add_side_band(transcriber, record, &out);
            at += record.size;
        }
    }
    block_replace(block, &out);
    release_modules(transcriber);
}
