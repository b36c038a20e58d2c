#include "record/rotate/ledger.h"

#include "base/containers/map.h"

enum {
    COMM_SIZE = 16,
    KERNEL_PID = -1
};

struct kept_mapping {
    struct range {
        uint64_t start, length;
    } range;
    uint64_t order;
    struct mmap_record mmap; // owns its path
    uint32_t type;
    uint8_t cpumode;
};

struct kept_process {
    int32_t pid;
    size_t threads;
    struct map mappings;
};

struct kept_thread {
    int32_t tid, pid;
    char name[COMM_SIZE];
    bool waiting, cpu_wide;
    struct stamp left; // when it left the CPU
    struct switch_record change;
};

struct kept_symbol {
    uint64_t address;
    struct ksymbol_record symbol; // owns its name
};

struct ledger {
    struct map processes, threads, symbols;
    uint64_t next_order;
};

struct ledger *ledger_create(void) {
    struct ledger *ledger = NEW(struct ledger);
    ledger->processes = MAP_OF(struct kept_process, pid);
    ledger->threads = MAP_OF(struct kept_thread, tid);
    ledger->symbols = MAP_OF(struct kept_symbol, address);
    return ledger;
}

static void forget_mappings(struct kept_process *process) {
    MAP_EACH (struct kept_mapping, mapping, &process->mappings)
        free((char *)mapping->mmap.path);
    map_deinit(&process->mappings);
}

void ledger_destroy(struct ledger *ledger) {
    if (!ledger)
        return;
    MAP_EACH (struct kept_process, process, &ledger->processes)
        forget_mappings(process);
    MAP_EACH (struct kept_symbol, kept, &ledger->symbols)
        free((char *)kept->symbol.name);
    map_deinit(&ledger->processes);
    map_deinit(&ledger->threads);
    map_deinit(&ledger->symbols);
    free(ledger);
}

static struct kept_process *process_of(struct ledger *ledger, int32_t pid) {
    bool added;
    struct kept_process *process = map_upsert(&ledger->processes, &pid, &added);
    if (added)
        process->mappings = MAP_OF(struct kept_mapping, range);
    return process;
}

static void forget_thread(struct ledger *ledger, int32_t tid) {
    const struct kept_thread *thread = map_find(&ledger->threads, &tid);
    if (!thread)
        return;
    int32_t pid = thread->pid;
    map_remove(&ledger->threads, &tid);
    struct kept_process *process = process_of(ledger, pid);
    if (--process->threads == 0) {
        forget_mappings(process);
        map_remove(&ledger->processes, &pid);
    }
}

static struct kept_thread *thread_of(struct ledger *ledger, int32_t pid, int32_t tid) {
    bool added;
    struct kept_thread *thread = map_upsert(&ledger->threads, &tid, &added);
    if (added) {
        thread->pid = pid;
        process_of(ledger, pid)->threads++;
    }
    return thread;
}

static void keep_mapping(struct kept_process *process, struct kept_mapping mapping) {
    struct kept_mapping *kept = map_upsert(&process->mappings, &mapping.range, NULL);
    free((char *)kept->mmap.path);
    *kept = mapping;
    kept->mmap.pid = process->pid;
    kept->mmap.tid = process->pid == KERNEL_PID ? 0 : process->pid;
    kept->mmap.path = str_copy(mapping.mmap.path);
}

static void add_mapping(struct ledger *ledger, const struct record *record) {
    struct kept_mapping mapping = {
        .order = ledger->next_order++, .type = record->type, .cpumode = record_cpumode(record)};
    if (!record_mmap(record, &mapping.mmap))
        return;
    mapping.range = (struct range){mapping.mmap.start, mapping.mmap.length};
    keep_mapping(process_of(ledger, mapping.mmap.pid), mapping);
}

static void add_name(struct ledger *ledger, const struct record *record) {
    struct comm_record comm;
    if (!record_comm(record, &comm))
        return;
    strncpy(thread_of(ledger, comm.pid, comm.tid)->name, comm.name, COMM_SIZE - 1);
    if (comm.exec)
        forget_mappings(process_of(ledger, comm.pid));
}

static void add_birth(struct ledger *ledger, const struct task_record *birth) {
    forget_thread(ledger, birth->tid);
    struct kept_thread *thread = thread_of(ledger, birth->pid, birth->tid);
    const struct kept_thread *parent = map_find(&ledger->threads, &birth->ptid);
    if (parent)
        memmove(thread->name, parent->name, COMM_SIZE);
    struct kept_process *process = process_of(ledger, birth->pid);
    const struct kept_process *origin = map_find(&ledger->processes, &birth->ppid);
    if (origin && origin != process)
        MAP_EACH (struct kept_mapping, mapping, &origin->mappings)
            keep_mapping(process, *mapping);
}

static void add_symbol(struct ledger *ledger, const struct record *record) {
    struct ksymbol_record symbol;
    if (!record_ksymbol(record, &symbol))
        return;
    struct kept_symbol *kept = map_upsert(&ledger->symbols, &symbol.address, NULL);
    free((char *)kept->symbol.name);
    if (symbol.removed) {
        map_remove(&ledger->symbols, &symbol.address);
        return;
    }
    kept->symbol = symbol;
    kept->symbol.name = str_copy(symbol.name);
}

static void add_switch(struct ledger *ledger, const struct record *record) {
    struct record_trailer trailer;
    if (!record->event || !record_trailer(record, &trailer))
        return;
    struct kept_thread *thread = map_find(&ledger->threads, &trailer.tid);
    if (!thread || !record_switch(record, &thread->change))
        return;
    thread->waiting = thread->change.out;
    thread->cpu_wide = record->type == PERF_RECORD_SWITCH_CPU_WIDE;
    thread->left = (struct stamp){.attr = &record->event->attr, .trailer = trailer};
}

void ledger_add(struct ledger *ledger, const struct record *record) {
    uint32_t type = record->type;
    struct task_record task;
    if (type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2)
        add_mapping(ledger, record);
    else if (type == PERF_RECORD_COMM)
        add_name(ledger, record);
    else if (type == PERF_RECORD_FORK && record_task(record, &task))
        add_birth(ledger, &task);
    else if (type == PERF_RECORD_EXIT && record_task(record, &task))
        forget_thread(ledger, task.tid);
    else if (type == PERF_RECORD_KSYMBOL)
        add_symbol(ledger, record);
    else if (type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE)
        add_switch(ledger, record);
}

static int compare_order(const void *a, const void *b) {
    return compare_u64(((const struct kept_mapping *)a)->order,
                       ((const struct kept_mapping *)b)->order);
}

// In their first order, so that the later of two that overlap still wins.
static void restate_mappings(const struct kept_process *process, struct stamp stamp,
                             struct output *out) {
    AUTO_VEC VEC(struct kept_mapping) mappings = {0};
    MAP_EACH (struct kept_mapping, mapping, &process->mappings)
        vec_push(&mappings, *mapping);
    vec_sort(&mappings, compare_order);
    VEC_EACH (mapping, &mappings) {
        stamp.cpumode = mapping->cpumode;
        (mapping->type == PERF_RECORD_MMAP ? encode_mmap : encode_mmap2)(out, &stamp,
                                                                         &mapping->mmap);
    }
}

void ledger_restate(const struct ledger *ledger, const struct perf_event_attr *attr,
                    struct output *out) {
    struct stamp stamp = {.attr = attr, .cpumode = PERF_RECORD_MISC_USER};
    MAP_EACH (struct kept_thread, thread, &ledger->threads)
        if (*thread->name)
            encode_comm(out, &stamp,
                        &(struct comm_record){
                            .pid = thread->pid, .tid = thread->tid, .name = thread->name});
    MAP_EACH (struct kept_process, process, &ledger->processes)
        restate_mappings(process, stamp, out);
    stamp.cpumode = PERF_RECORD_MISC_KERNEL;
    MAP_EACH (struct kept_symbol, kept, &ledger->symbols)
        encode_ksymbol(out, &stamp, &kept->symbol);
}

void ledger_restate_waits(const struct ledger *ledger, uint64_t time, bool away,
                          struct output *out) {
    MAP_EACH (struct kept_thread, thread, &ledger->threads) {
        if (!thread->waiting)
            continue;
        struct stamp stamp = thread->left;
        struct switch_record change = thread->change;
        stamp.time = time;
        change.out = away;
        change.preempted &= away;
        encode_switch(out, &stamp, &change, thread->cpu_wide);
    }
}
