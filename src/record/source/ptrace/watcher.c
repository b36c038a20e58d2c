#include "record/source/ptrace/watcher.h"

#include <errno.h>
#include <sys/syscall.h>

#include "base/text.h"

enum {
    // Of a stack in the heap, whose end nothing tells.
    UNBOUNDED_STACK_BYTES = 256 << 10,
    // Stops that are no fair sample are accepted once this many intervals are uncharged.
    MOST_SKIPPED_INTERVALS = 8,
    MOST_RETRIES = 3,
    LONGEST_CHAIN = 1024
};

#define SHORTEST_SLEEP (300 * NS_PER_US) // less may be the time that a CPU takes to wake up
#define LONGEST_WAKE_UP (50 * NS_PER_US) // of CPU time, from being woken to the end of the call
#define LEAST_SETTLED (20 * NS_PER_US)
#define WITHOUT_POINTER_AUTHENTICATION ((UINT64_C(1) << 48) - 1)

void watcher_init(struct watcher *watcher) {
    tracees_init(&watcher->tracees);
    watcher->python_binaries = PYTHON_BINARIES;
}

void watcher_deinit(struct watcher *watcher) {
    tracees_deinit(&watcher->tracees);
    map_deinit(&watcher->python_binaries);
    journal_deinit(&watcher->journal);
    vec_free(&watcher->stack);
    vec_free(&watcher->chain);
    vec_free(&watcher->script_frames);
}

void watcher_set_name(struct watcher *watcher, struct tracee *tracee, const char *name,
                      bool by_exec) {
    if (!by_exec && str_equal(tracee->name, name))
        return;
    struct journal *journal = &watcher->journal;
    struct stamp stamp = journal_stamp(journal, journal->sampled, tracee->pid, tracee->tid);
    memcpy(tracee->name, name, TASK_NAME_SIZE);
    encode_comm(journal_records(journal), &stamp,
                &(struct comm_record){tracee->pid, tracee->tid, by_exec, tracee->name});
}

void watcher_read_map(struct watcher *watcher, struct tracee *tracee) {
    struct traced_process *process = tracee->process;
    int errnum =
        memory_map_read(&process->map, tracee->pid, tracee->tid,
                        task_read_code_size(&tracee->files), &watcher->journal, watcher->held);
    if (errnum == EACCES)
        notes_add(watcher->notes,
                  "%s keeps its memory private (it is set-user-id, unreadable or not dumpable), so "
                  "its samples have no names or stacks; run assay with sudo",
                  tracee->name);
    if (!errnum && watcher->options.reads_python)
        interpreter_update(&process->interpreter, &process->map, &watcher->python_binaries,
                           watcher->notes);
}

// Snapshots.

static uint64_t stack_end_of(const struct tracee *tracee,
                             const struct thread_registers *registers) {
    const struct memory_map *map = &tracee->process->map;
    uint64_t sp = registers->sp, end = memory_map_stack_end(map, sp);
    uint64_t bounds[2]; // the first members of Go's struct g
    if (end)
        return end;
    if (remote_copy(tracee->tid, registers->goroutine, bounds, sizeof bounds) == sizeof bounds &&
        bounds[0] <= sp && sp < bounds[1] && memory_map_find(map, bounds[0]) &&
        memory_map_find(map, bounds[0]) == memory_map_find(map, bounds[1] - 1))
        return bounds[1];
    return 0;
}

static void copy_stack(struct watcher *watcher, struct tracee *tracee) {
    struct snapshot *snapshot = &watcher->snapshot;
    uint64_t sp = snapshot->registers.sp, end = stack_end_of(tracee, &snapshot->registers);
    size_t wanted = min_u64(end ? end - sp : UNBOUNDED_STACK_BYTES, watcher->options.stack_bytes);
    vec_reserve(&watcher->stack, wanted);
    snapshot->stack_size = remote_copy(tracee->tid, sp, watcher->stack.items, wanted);
    snapshot->whole_stack = snapshot->stack_size < wanted || sp + wanted == end;
    tracee->runtime.stack_start = sp;
    tracee->runtime.stack_end = end ? end : sp + snapshot->stack_size;
}

// Only a chain that leaves the copy is of use: it leads from Go's system stack, or from that of a
// signal handler, to the thread's own. The unwinder decides whether to believe it.
static void follow_frame_pointers(struct watcher *watcher, const struct tracee *tracee) {
    struct snapshot *snapshot = &watcher->snapshot;
    const struct thread_registers *registers = &snapshot->registers;
    uint64_t record[2] = {registers->fp}; // the caller's frame pointer, and the return address
    bool leaves_copy = false;
    watcher->chain.count = 0;
    vec_push(&watcher->chain, (uint64_t)PERF_CONTEXT_USER);
    vec_push(&watcher->chain, registers->pc);
    while (registers->abi == PERF_SAMPLE_REGS_ABI_64 && watcher->chain.count < LONGEST_CHAIN) {
        uint64_t fp = record[0], offset = fp - registers->sp;
        bool is_copied =
            offset < snapshot->stack_size && snapshot->stack_size - offset >= sizeof record;
        if (is_copied)
            memcpy(record, watcher->stack.items + offset, sizeof record);
        else if (!memory_map_find(&tracee->process->map, fp) ||
                 remote_copy(tracee->tid, fp, record, sizeof record) != sizeof record)
            break;
        const struct mmap_record *code =
            memory_map_find(&tracee->process->map, record[1] & WITHOUT_POINTER_AUTHENTICATION);
        if (!code || !code->executable)
            break;
        leaves_copy |= !is_copied;
        vec_push(&watcher->chain, record[1]);
    }
    snapshot->chain_length = leaves_copy ? watcher->chain.count : 0;
}

static void begin_snapshot(struct watcher *watcher, const struct tracee *tracee,
                           enum snapshot_kind kind) {
    watcher->snapshot =
        (struct snapshot){.kind = kind, .pid = tracee->pid, .tid = tracee->tid, .cpu = tracee->cpu};
}

static void read_snapshot(struct watcher *watcher, struct tracee *tracee, enum snapshot_kind kind,
                          const struct thread_registers *registers) {
    struct traced_process *process = tracee->process;
    const struct mmap_record *code = memory_map_find(&process->map, registers->pc);
    if (!code || !code->executable || !memory_map_find(&process->map, registers->sp) ||
        (memory_map_is_starting(&process->map) &&
         task_read_code_size(&tracee->files) != process->map.code_size))
        watcher_read_map(watcher, tracee);
    begin_snapshot(watcher, tracee, kind);
    watcher->snapshot.registers = *registers;
    if (!watcher->options.stack_bytes)
        return;
    if (backlog_bytes(watcher->journal.backlog) >= BACKLOG_WITHOUT_STACKS) {
        watcher->losses.stacks++;
        return;
    }
    copy_stack(watcher, tracee);
    follow_frame_pointers(watcher, tracee);
    if (!process->interpreter)
        return;
    struct remote_memory memory = remote_cache_begin(&watcher->cache, tracee->tid);
    tracee->runtime.thread_pointer = registers->thread_pointer ?: tracee->runtime.thread_pointer;
    uint64_t before = watcher->journal.last_time;
    interpreter_read_stack(process->interpreter, &memory, &tracee->runtime, &watcher->journal,
                           &watcher->snapshot, &watcher->script_frames);
    if (watcher->journal.last_time != before) // a function was new, and has been mapped
        process->map.changed_at = watcher->journal.last_time;
}

static void refresh_map(struct watcher *watcher, struct tracee *tracee) {
    if (memory_map_is_stale(&tracee->process->map, task_read_code_size(&tracee->files),
                            clock_ns(CLOCK_MONOTONIC)))
        watcher_read_map(watcher, tracee);
}

static void write_snapshot(struct watcher *watcher, uint64_t time) {
    watcher->snapshot.time = time;
    journal_add_snapshot(&watcher->journal, watcher->snapshot, watcher->script_frames.items,
                         watcher->chain.items, watcher->stack.items);
}

// Waits.

static void write_switch(struct watcher *watcher, const struct tracee *tracee, uint64_t time,
                         struct switch_record change) {
    struct journal *journal = &watcher->journal;
    struct stamp stamp = journal_stamp(journal, journal->waits, tracee->pid, tracee->tid);
    stamp.time = time;
    stamp.trailer.cpu = tracee->cpu;
    encode_switch(journal_records(journal), &stamp, &change, false);
}

static void end_wait(struct watcher *watcher, struct tracee *tracee) {
    if (!tracee->in_wait)
        return;
    tracee->in_wait = false;
    tracee->last_wait_end = journal_time(&watcher->journal);
    write_switch(watcher, tracee, tracee->last_wait_end, (struct switch_record){.out = false});
}

// False if the thread ran meanwhile, so that what was read may be of two instants.
static bool read_resting_stack(struct watcher *watcher, struct tracee *tracee) {
    uint64_t pc, sp;
    struct task_times after;
    refresh_map(watcher, tracee);
    if (task_read_resting_place(&tracee->files, &pc, &sp)) {
        struct thread_registers registers =
            registers_at(pc, sp, memory_map_is_32_bit(&tracee->process->map));
        read_snapshot(watcher, tracee, SNAPSHOT_WAIT, &registers);
    } else {
        begin_snapshot(watcher, tracee, SNAPSHOT_WAIT);
    }
    return task_read_times(&tracee->files, &after) && after.runs == tracee->seen.runs;
}

static void begin_wait(struct watcher *watcher, struct tracee *tracee) {
    if (!read_resting_stack(watcher, tracee))
        return;
    write_snapshot(watcher, journal_time(&watcher->journal));
    write_switch(watcher, tracee, journal_time(&watcher->journal),
                 (struct switch_record){.out = true});
    tracee->in_wait = true;
}

// The scheduler tells only afterwards how long a thread waited for a CPU. That wait is put just
// before the sample, with its stack; what finds no room there goes with the next.
static void write_queue_wait(struct watcher *watcher, struct tracee *tracee) {
    uint64_t end = journal_time(&watcher->journal);
    uint64_t earliest = max_u64(watcher->earliest_time, tracee->last_wait_end) + 2;
    if (tracee->unrecorded_queue_ns < watcher->options.interval_ns || end <= earliest)
        return;
    // A mapping may be newer than the start of the wait, and would not be known there yet.
    earliest = max_u64(earliest, tracee->process->map.changed_at + 2);
    uint64_t length = min_u64(tracee->unrecorded_queue_ns, end - min_u64(earliest, end));
    if (!length)
        return;
    watcher->snapshot.kind = SNAPSHOT_WAIT;
    write_snapshot(watcher, end - length - 1);
    watcher->snapshot.kind = SNAPSHOT_SAMPLE;
    write_switch(watcher, tracee, end - length,
                 (struct switch_record){.out = true, .preempted = true});
    write_switch(watcher, tracee, end, (struct switch_record){.out = false});
    tracee->unrecorded_queue_ns -= length;
    tracee->last_wait_end = end;
}

// Looks and stops.

void watcher_begin(struct tracee *tracee) {
    task_read_times(&tracee->files, &tracee->seen);
    account_restart(&tracee->account, &tracee->seen);
    tracee->account.at_stop.runs--; // it may be running now
    tracee->looked_at = tracee->released_at = clock_ns(CLOCK_MONOTONIC);
    tracee->asleep_since = tracee->unrecorded_queue_ns = 0;
    tracee->has_sample = false;
}

void watcher_settle(struct watcher *watcher, struct tracee *tracee) {
    end_wait(watcher, tracee);
    task_read_times(&tracee->files, &tracee->seen);
    uint64_t uncharged = account_uncharged(&tracee->account, &tracee->seen);
    if (!watcher->takes_samples || uncharged < LEAST_SETTLED)
        return;
    tracee->account.charged_ns += uncharged;
    begin_snapshot(watcher, tracee, tracee->has_sample ? SNAPSHOT_REPEAT : SNAPSHOT_SAMPLE);
    watcher->snapshot.weight = uncharged;
    write_snapshot(watcher, journal_time(&watcher->journal));
}

enum look_result watcher_look(struct watcher *watcher, struct tracee *tracee) {
    uint64_t now = clock_ns(CLOCK_MONOTONIC), passed = now - tracee->looked_at;
    struct task_times times;
    struct task_state state;
    if (!task_read_times(&tracee->files, &times))
        return LOOK_GONE;
    tracee->looked_at = now;
    if (tracee->asleep_since && times.runs == tracee->seen.runs)
        return LOOK_NOTHING_TO_DO;
    tracee->seen = times;
    if (!task_read_state(&tracee->files, &state) || state.letter == 'Z' || state.letter == 'X')
        return LOOK_GONE;
    tracee->cpu = state.cpu;
    watcher_set_name(watcher, tracee, state.name, false);
    end_wait(watcher, tracee);
    if (state.letter != 'R') {
        tracee->asleep_since = clock_ns(CLOCK_MONOTONIC);
        if (watcher->takes_waits)
            begin_wait(watcher, tracee);
        return LOOK_NOTHING_TO_DO;
    }
    tracee->asleep_since = 0;
    tracee->account.runnable_ns += passed;
    bool has_run = times.runs != tracee->account.at_stop.runs;
    return has_run && watcher->takes_samples ? LOOK_STOP_IT : LOOK_NOTHING_TO_DO;
}

// A thread that was woken, and waits for a CPU, is runnable too, and so is one about to sleep. Both
// stop at the end of the call in which they sleep, where they use next to no CPU time.
static bool stopped_at_edge_of_sleep(const struct tracee *tracee, const struct stop *stop,
                                     const struct task_times *times) {
    const struct task_times *before = &tracee->account.at_stop;
    uint64_t awake = times->cpu_ns - before->cpu_ns + times->queued_ns - before->queued_ns;
    bool has_slept = stop->time > tracee->released_at + awake + SHORTEST_SLEEP;
    bool was_queued = times->queued_ns > tracee->seen.queued_ns &&
                      times->cpu_ns < tracee->seen.cpu_ns + LONGEST_WAKE_UP;
    return stop_interrupted_wait(stop) || (stop->call.present && has_slept && was_queued);
}

// These calls make the scheduler notice that a time slice is over. So on a busy machine a thread
// waits for a CPU at their end far more often than their cost would have it.
static bool yielded_its_cpu(const struct tracee *tracee, const struct stop *stop,
                            const struct task_times *times) {
    int64_t call = stop->call.can_change ? stop->call.number : -1;
    return times->queued_ns > tracee->seen.queued_ns &&
           (call == SYS_clock_gettime || call == SYS_getrusage || call == SYS_times);
}

bool watcher_read_sample(struct watcher *watcher, struct tracee *tracee, const struct stop *stop) {
    uint64_t interval = watcher->options.interval_ns;
    struct task_times times;
    if (!watcher->takes_samples || !task_read_times(&tracee->files, &times))
        return false;
    tracee->account.runnable_ns += stop->time - min_u64(tracee->looked_at, stop->time);
    bool retries = yielded_its_cpu(tracee, stop, &times) && tracee->retries < MOST_RETRIES;
    tracee->retries = retries ? tracee->retries + 1 : 0;
    if (retries)
        return false;
    if (stopped_at_edge_of_sleep(tracee, stop, &times) &&
        account_uncharged(&tracee->account, &times) < MOST_SKIPPED_INTERVALS * interval) {
        account_skip(&tracee->account, &times);
        return false;
    }
    struct sample_weight weight = account_charge(&tracee->account, &times, interval);
    tracee->unrecorded_queue_ns += weight.queued_ns;
    read_snapshot(watcher, tracee, SNAPSHOT_SAMPLE, &stop->registers);
    watcher->snapshot.weight = weight.cpu_ns;
    tracee->stack_size = watcher->snapshot.stack_size;
    return true;
}

void watcher_write_sample(struct watcher *watcher, struct tracee *tracee) {
    struct journal *journal = &watcher->journal;
    if (backlog_bytes(journal->backlog) >= BACKLOG_WITHOUT_SAMPLES) {
        struct stamp stamp = journal_stamp(journal, journal->sampled, tracee->pid, tracee->tid);
        encode_lost_samples(journal_records(journal), &stamp, 1);
        watcher->losses.samples++;
        return;
    }
    refresh_map(watcher, tracee);
    if (watcher->takes_waits && watcher->options.records_queueing)
        write_queue_wait(watcher, tracee);
    write_snapshot(watcher, journal_time(journal));
    tracee->has_sample = true;
}

void watcher_note_exit(struct watcher *watcher, struct tracee *tracee, const struct stop *stop) {
    watcher_settle(watcher, tracee);
    if (!watcher->takes_samples)
        return;
    read_snapshot(watcher, tracee, SNAPSHOT_SAMPLE, &stop->registers);
    watcher_write_sample(watcher, tracee);
}
