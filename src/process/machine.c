#include "process/machine.h"

enum {
    RECENT_THREADS = 8192,
    // A task is still sampled for a moment after its EXIT, so the latest to exit are kept.
    EXITED_THREADS = 4096,
    MOST_THREADS = 1 << 20,
    MOST_THREAD_NAMES = 1 << 21,
    LONGEST_THREAD_NAME = 64, // the kernel's are of 15 bytes, and 63 for its own threads
    MOST_MODULES = 1 << 18,
    MOST_PATH_BYTES = 64 << 20
};

struct by_number {
    int32_t number;
    void *item;
};

struct machine {
    struct machine_setup setup;
    struct catalog catalog;
    struct jit_stage stage;
    uint32_t last_version;

    struct map threads, processes; // of struct by_number
    struct thread *recent[RECENT_THREADS];
    int32_t exited[EXITED_THREADS];
    uint64_t exit_count;

    struct space *kernel;
    bool kernel_mapped;
    VEC(struct mapping) early_modules; // those that came before the kernel's own mapping
};

struct machine *machine_create(const struct machine_setup *setup) {
    struct machine *machine = NEW(struct machine);
    machine->setup = *setup;
    machine->catalog = (struct catalog){.modules = setup->modules,
                                        .header = setup->header,
                                        .notes = setup->notes,
                                        .archive = setup->archive,
                                        .live = setup->live};
    machine->stage =
        (struct jit_stage){setup->header, setup->notes, &machine->last_version, setup->live};
    machine->threads = machine->processes = MAP_OF(struct by_number, number);
    return machine;
}

static void *find_number(const struct map *map, int32_t number) {
    const struct by_number *found = map_find(map, &number);
    return found ? found->item : NULL;
}

static struct thread **recent_slot(struct machine *machine, int32_t tid) {
    return &machine->recent[(uint32_t)tid % RECENT_THREADS];
}

static void remove_thread(struct machine *machine, struct thread *thread) {
    if (machine->setup.retire)
        machine->setup.retire(machine->setup.context, thread);
    map_remove(&machine->threads, &thread->tid);
    *recent_slot(machine, thread->tid) = NULL;
    struct process *process = thread->process;
    free(thread);
    if (--process->thread_count)
        return;
    if (find_number(&machine->processes, process->pid) == process)
        map_remove(&machine->processes, &process->pid);
    space_release(process->space);
    free(process);
}

void machine_destroy(struct machine *machine) {
    if (!machine)
        return;
    while (machine->threads.count) {
        struct by_number *last = map_at(&machine->threads, machine->threads.count - 1);
        remove_thread(machine, last->item);
    }
    map_deinit(&machine->threads);
    map_deinit(&machine->processes);
    catalog_deinit(&machine->catalog);
    space_release(machine->kernel);
    vec_free(&machine->early_modules);
    free(machine);
}

// It takes the place of any other with its pid.
static struct process *add_process(struct machine *machine, int32_t pid) {
    struct process *process = NEW(struct process);
    process->pid = pid;
    ((struct by_number *)map_upsert(&machine->processes, &pid, NULL))->item = process;
    return process;
}

static struct process *process_of(struct machine *machine, int32_t pid) {
    struct process *process = find_number(&machine->processes, pid);
    return process ? process : add_process(machine, pid);
}

// It takes the place of any other with its tid. Without a name, it is called by its number.
static struct thread *add_thread(struct machine *machine, struct process *process, int32_t tid,
                                 const char *comm) {
    process->thread_count++;
    struct thread *former = find_number(&machine->threads, tid);
    if (former)
        remove_thread(machine, former);
    if (!comm) {
        AUTO_FREE char *number = tid ? str_format(":%d", tid) : str_copy("swapper");
        comm = string_pool_intern(machine->setup.comms, number);
    }
    struct thread *thread = NEW(struct thread);
    *thread = (struct thread){.pid = process->pid, .tid = tid, .comm = comm, .process = process};
    ((struct by_number *)map_upsert(&machine->threads, &tid, NULL))->item = thread;
    return thread;
}

// A task that is being reaped may have lost its pid before its tid.
static bool is_thread(const struct thread *thread, int32_t pid, int32_t tid) {
    return thread && thread->tid == tid && (thread->pid == pid || pid == -1);
}

struct thread *machine_thread(struct machine *machine, int32_t pid, int32_t tid) {
    struct thread **recent = recent_slot(machine, tid);
    if (is_thread(*recent, pid, tid))
        return *recent;
    struct thread *thread = find_number(&machine->threads, tid);
    if (!is_thread(thread, pid, tid))
        thread = add_thread(machine, process_of(machine, pid), tid, NULL);
    return *recent = thread;
}

bool machine_has_live_thread(const struct machine *machine, int32_t tid) {
    const struct thread *thread = find_number(&machine->threads, tid);
    return thread && !thread->exited;
}

uint32_t machine_version(const struct machine *machine) {
    return machine->last_version;
}

static bool apply_fork(struct machine *machine, const struct record *record) {
    struct task_record task;
    if (!record_task(record, &task))
        return false;
    const struct thread *parent = find_number(&machine->threads, task.ptid);
    if (!is_thread(parent, task.ppid, task.ptid))
        parent = NULL;
    bool synthesized = record->misc & PERF_RECORD_MISC_FORK_EXEC;
    bool new_process = task.pid == task.tid && task.pid != task.ppid;
    struct process *process =
        new_process ? add_process(machine, task.pid) : process_of(machine, task.pid);
    struct process *copied = find_number(&machine->processes, task.ppid);
    if (new_process && !synthesized && copied)
        process->space = space_fork(&copied->space);
    const char *comm = parent && thread_has_name(parent) ? parent->comm : NULL;
    add_thread(machine, process, task.tid, comm)->born_here = !synthesized && record->time;
    return true;
}

static bool apply_exit(struct machine *machine, const struct record *record) {
    struct task_record task;
    if (!record_task(record, &task))
        return false;
    struct thread *thread = find_number(&machine->threads, task.tid);
    if (!thread || thread->exited)
        return true;
    thread->exited = true;
    thread->exit_time = record->time;
    int32_t *slot = &machine->exited[machine->exit_count % EXITED_THREADS];
    if (machine->exit_count++ >= EXITED_THREADS) {
        struct thread *oldest = find_number(&machine->threads, *slot);
        if (oldest && oldest != thread && oldest->exited)
            remove_thread(machine, oldest);
    }
    *slot = task.tid;
    return true;
}

static bool apply_comm(struct machine *machine, const struct record *record) {
    struct comm_record comm;
    if (!record_comm(record, &comm))
        return false;
    struct thread *thread = machine_thread(machine, comm.pid, comm.tid);
    struct string_pool *comms = machine->setup.comms;
    uint32_t number = string_pool_number_n(comms, comm.name, LONGEST_THREAD_NAME);
    thread->comm = comms->strings.items[number];
    if (!comm.exec)
        return true;
    // Another thread that calls exec takes over the tid of the main one, which has exited by then.
    thread->exited = false;
    if (machine->setup.as_recorded)
        space_release(TAKE(thread->process->space));
    // Otherwise the old mappings stay: until exec returns, the user registers still point into
    // them.
    thread->process->jit = (struct jit_player){0};
    space_forget_jit(&thread->process->space, ++machine->last_version);
    return true;
}

// In old recordings the kernel's own mapping also covers its modules, which must win.
static void map_kernel(struct machine *machine, const struct mapping *mapping) {
    space_map(&machine->kernel, mapping, ++machine->last_version);
    if (machine->kernel_mapped)
        return;
    if (mapping->module->identity.kind != MODULE_KERNEL) {
        vec_push(&machine->early_modules, *mapping);
        return;
    }
    machine->kernel_mapped = true;
    VEC_EACH (module, &machine->early_modules)
        space_map(&machine->kernel, module, ++machine->last_version);
}

static bool apply_mmap(struct machine *machine, const struct record *record) {
    struct mmap_record mmap;
    if (!record_mmap(record, &mmap))
        return false;
    if (record_cpumode(record) >= PERF_RECORD_MISC_GUEST_KERNEL)
        return true;
    if (record_cpumode(record) == PERF_RECORD_MISC_KERNEL) {
        struct mapping mapping = catalog_kernel_mapping(&machine->catalog, &mmap);
        if (mapping.module)
            map_kernel(machine, &mapping);
        return true;
    }
    struct process *process = machine_thread(machine, mmap.pid, mmap.tid)->process;
    struct mapping mapping = catalog_user_mapping(&machine->catalog, &mmap);
    if (!machine->setup.as_recorded)
        catalog_keep_moved_text(process->space, &mapping);
    if (mapping.module->identity.kind != MODULE_JIT_DUMP || machine->setup.as_recorded)
        space_map(&process->space, &mapping, ++machine->last_version);
    else if (machine->setup.plays_jit)
        jit_begin(&process->jit, &machine->stage, mapping.module, record->time, &process->space);
    return true;
}

static bool apply_ksymbol(struct machine *machine, const struct record *record) {
    struct ksymbol_record symbol;
    if (!record_ksymbol(record, &symbol))
        return false;
    const struct mapping *known = space_find(machine->kernel, symbol.address);
    // Since Linux 6.4 a module's recorded size is overstated, and may cover BPF programs.
    if (symbol.removed || (known && known->module->identity.kind == MODULE_KERNEL))
        return true;
    struct mapping mapping = catalog_kernel_symbol(&machine->catalog, &symbol);
    space_map(&machine->kernel, &mapping, ++machine->last_version);
    return true;
}

bool machine_apply(struct machine *machine, const struct record *record) {
    switch (record->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        return apply_mmap(machine, record);
    case PERF_RECORD_COMM:
        return apply_comm(machine, record);
    case PERF_RECORD_FORK:
        return apply_fork(machine, record);
    case PERF_RECORD_EXIT:
        return apply_exit(machine, record);
    case PERF_RECORD_KSYMBOL:
        return apply_ksymbol(machine, record);
    default:
        return true;
    }
}

struct space *machine_user_space(struct machine *machine, const struct thread *thread,
                                 uint64_t time) {
    struct process *process = thread->process;
    if (process->jit.dump && time >= process->jit.due)
        jit_advance(&process->jit, &machine->stage, time, &process->space);
    return process->space;
}

struct space *machine_kernel_space(const struct machine *machine) {
    return machine->kernel;
}

struct error *machine_check_limits(const struct machine *machine) {
    if (machine->threads.count > MOST_THREADS)
        return error_new("the recording has more than %d threads at once, which is the limit",
                         MOST_THREADS);
    if (machine->setup.comms->strings.count > MOST_THREAD_NAMES)
        return error_new("the recording has more than %d names of threads, which is the limit",
                         MOST_THREAD_NAMES);
    if (machine->catalog.listed.count > MOST_MODULES ||
        machine->catalog.path_bytes > MOST_PATH_BYTES)
        return error_new("the recording maps more than %d different files, or %d MiB of their "
                         "paths, which is the limit",
                         MOST_MODULES, MOST_PATH_BYTES >> 20);
    return NULL;
}

void machine_each_thread(struct machine *machine,
                         void (*visit)(void *context, struct thread *thread), void *context) {
    MAP_EACH (struct by_number, each, &machine->threads)
        visit(context, each->item);
}

const module_vec *machine_modules(const struct machine *machine) {
    return &machine->catalog.listed;
}

void machine_add_mapped(const struct machine *machine, struct map *set) {
    MAP_EACH (struct by_number, entry, &machine->threads) {
        const struct process *process = ((struct thread *)entry->item)->process;
        space_add_modules(process->space, set);
        if (process->jit.dump)
            map_upsert(set, &process->jit.dump, NULL);
    }
    space_add_modules(machine->kernel, set);
    VEC_EACH (mapping, &machine->early_modules)
        map_upsert(set, &mapping->module, NULL);
}

void machine_forget(struct machine *machine, uint64_t time, struct map *used) {
    for (size_t i = machine->threads.count; i-- > 0;) {
        struct thread *thread = ((struct by_number *)map_at(&machine->threads, i))->item;
        if (thread->exited && thread->exit_time < time)
            remove_thread(machine, thread);
    }
    machine_add_mapped(machine, used);
    catalog_keep_only(&machine->catalog, used);
}
