#include "record/source/perf/waits.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "record/sampling.h"

static void add_threads(const struct kernel *kernel, pid_t pid, thread_vec *threads) {
    AUTO_NAMES struct string_pool tasks = {0};
    kernel_list(kernel, &tasks, "/proc/%d/task", pid);
    VEC_EACH (task, &tasks.strings)
        vec_push(threads, (struct target_thread){pid, (pid_t)strtol(*task, NULL, 10)});
}

static void add_family(const struct kernel *kernel, pid_t pid, thread_vec *threads) {
    add_threads(kernel, pid, threads);
    for (size_t i = 0; i < threads->count; i++) {
        struct target_thread parent = threads->items[i];
        AUTO_FREE char *list =
            kernel_text(kernel, "/proc/%d/task/%d/children", parent.pid, parent.tid);
        AUTO_VEC string_vec children = list ? str_split(list, " ") : (string_vec){0};
        VEC_EACH (child, &children)
            add_threads(kernel, (pid_t)strtol(*child, NULL, 10), threads);
    }
}

static void list_watched(const struct target *target, const struct counters *counters,
                         bool inherits, thread_vec *threads) {
    if (inherits && target->kind == TARGET_COMMAND)
        add_family(target->kernel, (pid_t)target->ids.items[0], threads);
    else if (inherits && target->kind == TARGET_PROCESSES)
        target_threads(target, threads);
    else
        VEC_EACH (thread, &counters->threads)
            vec_push(threads, *thread);
}

static bool is_asleep(const struct kernel *kernel, struct target_thread thread) {
    // PID (NAME) STATE, where the name may hold anything.
    AUTO_FREE char *stat = kernel_text(kernel, "/proc/%d/task/%d/stat", thread.pid, thread.tid);
    const char *state = stat ? strrchr(stat, ')') : NULL;
    return state && state[1] && state[2] && strchr("SDTtI", state[2]);
}

// /proc/PID/syscall ends in the stack pointer and the address at which the thread will go on.
static bool find_resting_place(const struct kernel *kernel, pid_t tid, uint64_t *sp, uint64_t *pc) {
    AUTO_FREE char *call = kernel_text(kernel, "/proc/%d/syscall", tid);
    AUTO_VEC string_vec words = call ? str_split(call, " ") : (string_vec){0};
    return words.count >= 3 && parse_u64(words.items[words.count - 2], sp) &&
           parse_u64(words.items[words.count - 1], pc) && *pc;
}

static void set_register(uint64_t *values, uint64_t mask, const char *name, uint64_t value) {
    uint64_t bit = 0;
    if (!error_discard(registers_parse(name, &bit)) && (mask & bit))
        values[__builtin_popcountll(mask & (bit - 1))] = value;
}

static uint64_t abi_of(pid_t tid) {
    AUTO_FREE char *path = str_format("/proc/%d/exe", tid);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    uint8_t ident[EI_NIDENT] = {0};
    bool is_32_bit = read(fd, ident, sizeof ident) == sizeof ident && ident[EI_CLASS] == ELFCLASS32;
    return is_32_bit ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64;
}

// Stands in for the sample that the kernel would have taken, but with only two registers known.
static void add_resting_stack(const struct kernel *kernel, const struct stamp *stamp,
                              struct output *out) {
    const struct perf_event_attr *attr = stamp->attr;
    const struct record_trailer *who = &stamp->trailer;
    uint64_t sp, pc, registers[64] = {0};
    if (!attr->sample_stack_user || !find_resting_place(kernel, who->tid, &sp, &pc))
        return;
    AUTO_FREE uint8_t *stack = NEW_ARRAY(uint8_t, attr->sample_stack_user);
    ssize_t size = process_vm_readv(who->tid, &(struct iovec){stack, attr->sample_stack_user}, 1,
                                    &(struct iovec){(void *)sp, attr->sample_stack_user}, 1, 0);
    if (size <= 0)
        return;
    bool is_x86 = header_machine(&(struct header){0}) == EM_X86_64;
    set_register(registers, attr->sample_regs_user, "sp", sp);
    set_register(registers, attr->sample_regs_user, is_x86 ? "ip" : "pc", pc);
    struct sample sample = {.head = {.ip = pc,
                                     .time = stamp->time,
                                     .id = who->id,
                                     .stream_id = who->id,
                                     .period = 1,
                                     .pid = who->pid,
                                     .tid = who->tid},
                            .user_registers = {.abi = abi_of(who->tid),
                                               .mask = attr->sample_regs_user,
                                               .values = (const uint8_t *)registers},
                            .stack = stack,
                            .stack_size =
                                min_u64(round_up((uint64_t)size + 1, 8), attr->sample_stack_user),
                            .stack_valid = (uint64_t)size};
    encode_sample(out, attr, PERF_RECORD_MISC_USER, &sample);
}

void waits_under_way(const struct target *target, const struct counters *counters,
                     const struct event *event, uint64_t time, bool ends, struct output *out) {
    AUTO_VEC thread_vec threads = {0};
    list_watched(target, counters, event->attr.inherit, &threads);
    uint64_t id = event->ids.items[0];
    VEC_EACH (thread, &threads) {
        struct stamp stamp = {
            .attr = &event->attr,
            .time = time,
            .trailer = {.pid = thread->pid, .tid = thread->tid, .id = id, .stream_id = id}};
        if (!ends && !is_asleep(target->kernel, *thread))
            continue;
        if (!ends)
            add_resting_stack(target->kernel, &stamp, out);
        encode_switch(out, &stamp, &(struct switch_record){.out = !ends}, false);
    }
}
