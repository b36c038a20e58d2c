#include "events/open/refusal.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/text.h"
#include "events/pmu.h"

struct privileges privileges_of(const struct kernel *kernel) {
    AUTO_FREE char *status = kernel_text(kernel, "/proc/self/status");
    AUTO_FREE char *uid_map = kernel_text(kernel, "/proc/self/uid_map");
    bool user_namespace = uid_map && !strstr(uid_map, " 4294967295");
    uint64_t capabilities = user_namespace ? 0 : status_field(status, "CapEff", 16, 0);
    bool sys_admin = capabilities >> CAP_SYS_ADMIN & 1;
    return (struct privileges){.paranoid = kernel_setting(kernel, "perf_event_paranoid", 2),
                               .perfmon = sys_admin || capabilities >> CAP_PERFMON & 1,
                               .sys_admin = sys_admin,
                               .sys_ptrace = capabilities >> CAP_SYS_PTRACE & 1,
                               .seccomp = status_field(status, "Seccomp", 10, 0) != 0,
                               .user_namespace = user_namespace};
}

static struct error *paranoid(struct privileges have, const char *denied, int needed) {
    return error_new("kernel.perf_event_paranoid is %" PRId64 ", which denies %s to %s; run%s: "
                     "sudo sysctl kernel.perf_event_paranoid=%d",
                     have.paranoid, denied,
                     have.user_namespace ? "all users of a user namespace" : "ordinary users",
                     have.user_namespace ? " on the host" : "", needed);
}

static struct error *security_module(void) {
    return error_new("a security module (SELinux, AppArmor or lockdown) denies it; to see which, "
                     "run: sudo dmesg | grep -iE 'denied|lockdown'");
}

struct error *refusal_of_kernel_mode(const struct kernel *kernel) {
    struct privileges have = privileges_of(kernel);
    return have.paranoid > 1 && !have.perfmon ? paranoid(have, "kernel mode", 1)
                                              : security_module();
}

static int probe(const struct kernel *kernel, unsigned long flags) {
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .size = PERF_ATTR_SIZE_VER0,
                                   .config = PERF_COUNT_SW_CPU_CLOCK,
                                   .disabled = true,
                                   .exclude_kernel = true};
    int fd = kernel->open_event(kernel->context, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC | flags);
    if (fd >= 0)
        kernel->close(kernel->context, fd);
    return fd < 0 ? -fd : 0;
}

// The kernel looks at the flags before anything else, so another answer is not the kernel's.
static bool call_reaches_kernel(const struct kernel *kernel) {
    return probe(kernel, 1UL << 30) == EINVAL;
}

static struct error *no_system_call(struct privileges have) {
    if (have.seccomp)
        return error_new("a seccomp filter blocks perf_event_open, as containers do by default; "
                         "start the container with: docker run --cap-add PERFMON");
    return error_new("this kernel, sandbox or emulator has no perf_event_open; use a kernel built "
                     "with CONFIG_PERF_EVENTS");
}

static struct error *foreign_task(const struct kernel *kernel, pid_t tid) {
    AUTO_FREE char *own = kernel_text(kernel, "/proc/self/status");
    AUTO_FREE char *other = kernel_text(kernel, "/proc/%d/status", tid);
    bool same_user = status_field(own, "Uid", 10, 0) == status_field(other, "Uid", 10, 0);
    return error_new("thread %d %s; run assay with sudo", tid,
                     same_user ? "has privileges of its own, or forbids being traced"
                               : "belongs to another user");
}

static struct error *not_permitted(const struct kernel *kernel, const struct event_spec *spec,
                                   pid_t tid, int errnum) {
    const struct perf_event_attr *attr = &spec->event.attr;
    struct privileges have = privileges_of(kernel);
    bool kernel_mode = !attr->exclude_kernel || attr->sample_type & PERF_SAMPLE_PHYS_ADDR ||
                       attr->branch_sample_type & PERF_SAMPLE_BRANCH_KERNEL;
    bool raw = attr->type == PERF_TYPE_TRACEPOINT && attr->sample_type & PERF_SAMPLE_RAW;
    if (probe(kernel, 0)) {
        if (have.paranoid < 3 || have.sys_admin)
            return security_module();
        int needed = tid < 0 ? 0 : 2 - (kernel_mode && spec->chose_privilege);
        return paranoid(have, "all profiling", raw ? -1 : needed);
    }
    if (spec->pmu && str_ends(spec->pmu, "probe") && !have.sys_admin)
        return error_new("probes need CAP_SYS_ADMIN; run assay with sudo");
    if (have.perfmon)
        return security_module();
    if (raw && have.paranoid > -1 && (errnum == EPERM || tid < 0))
        return paranoid(have, "the data of tracepoints", -1);
    if (tid < 0 && have.paranoid > 0)
        return paranoid(have, "watching whole CPUs", 0);
    if (kernel_mode && have.paranoid > 1)
        return paranoid(have, "kernel mode", 1);
    if (attr->namespaces || (attr->type == PERF_TYPE_BREAKPOINT && attr->bp_addr >> 63))
        return error_new("only a privileged user may ask for that; run assay with sudo");
    return tid > 0 && errnum == EACCES ? foreign_task(kernel, tid) : security_module();
}

struct error *refusal_of_hardware(const struct kernel *kernel) {
    if (machine_has_counters(kernel))
        return error_new("this CPU does not have that event; see 'assay list'");
    AUTO_FREE char *cpu = kernel_text(kernel, "/proc/cpuinfo");
    if (cpu && strstr(cpu, " hypervisor"))
        return error_new("this virtual machine has no hardware counters; use cpu-clock, or have "
                         "the host pass them through (qemu -cpu host)");
    return error_new("the kernel found no hardware counters; use -e cpu-clock");
}

static struct error *too_many_files(void) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    return error_new("each event needs a file for each thread and CPU, and the limit on open files "
                     "is %llu; run: sudo prlimit --pid $$ --nofile=1048576",
                     (unsigned long long)limit.rlim_cur);
}

static struct error *not_accepted(const struct kernel *kernel, const struct event_spec *spec,
                                  int errnum) {
    const struct perf_event_attr *attr = &spec->event.attr;
    if (event_spec_is_hardware(spec) && !machine_has_counters(kernel))
        return refusal_of_hardware(kernel);
    if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
        return error_new("this event or CPU cannot record such branches; leave out -b, -j and lbr");
    if (attr->type == PERF_TYPE_BREAKPOINT)
        return error_new("the CPU cannot watch that; the length must be 1, 2, 4 or 8 and divide "
                         "the address, and x86 cannot watch reads alone (use :rw)");
    if (attr->precise_ip)
        return error_new("the CPU cannot sample it so precisely; use :P for the best that it can");
    if (spec->pmu && !spec->core && attr->sample_period)
        return error_new("the PMU %s can only count, not sample; use 'assay stat'", spec->pmu);
    if (spec->pmu && !spec->core && (attr->exclude_kernel || attr->exclude_user))
        return error_new("the PMU %s cannot tell user from kernel; leave out :u and :k", spec->pmu);
    if (errnum == EOPNOTSUPP && attr->sample_period)
        return error_new("this machine can count it but not sample it; use -e cpu-clock");
    if (errnum != EINVAL && errnum != E2BIG)
        return error_new("this machine does not have that event; see 'assay list'");
    return error_new("the kernel does not accept this event with these options; see 'assay list'");
}

struct error *refusal_cause(const struct kernel *kernel, const struct event_spec *spec, pid_t tid,
                            int errnum) {
    if (errnum != ESRCH && errnum != EMFILE && !call_reaches_kernel(kernel))
        return no_system_call(privileges_of(kernel));
    switch (errnum) {
    case EACCES:
    case EPERM:
        return not_permitted(kernel, spec, tid, errnum);
    case EMFILE:
        return too_many_files();
    case ENFILE:
        return error_new("the system is out of files; run: sudo sysctl fs.file-max=10000000");
    case ESRCH:
        return error_new("thread %d has ended", tid);
    case EBUSY:
        return error_new("another program has the counters to itself; stop that one first");
    case ENOSPC:
        return error_new("the CPU has no more breakpoints (most have 4); use fewer");
    case EOVERFLOW:
        return error_new("the kernel limits the depth of stacks; run: "
                         "sudo sysctl kernel.perf_event_max_stack=%u",
                         spec->event.attr.sample_max_stack);
    case ENOENT:
    case ENXIO:
    case ENODEV:
    case EOPNOTSUPP:
    case EINVAL:
    case E2BIG:
        return not_accepted(kernel, spec, errnum);
    default:
        return error_new("%s", strerror(errnum));
    }
}

struct error *refusal_of_event(const struct kernel *kernel, const struct event_spec *spec,
                               pid_t tid, int errnum) {
    struct error *error = refusal_cause(kernel, spec, tid, errnum);
    error->errnum = errnum;
    return error_wrap(error, "cannot open %s", spec->event.name);
}

struct error *refusal_of_everything(const struct kernel *kernel) {
    int errnum = probe(kernel, 0);
    return errnum ? refusal_cause(kernel, &(struct event_spec){0}, 0, errnum) : NULL;
}

struct error *refusal_of_ring(const struct kernel *kernel, size_t count, size_t bytes, int errnum) {
    size_t kb = (bytes + (size_t)getpagesize()) / 1024;
    if (errnum != EPERM)
        return error_system(errnum, "cannot map %zu buffers of %zu KB (-m sets their size)", count,
                            bytes / 1024);
    AUTO_VEC u32_vec cpus = {0};
    error_discard(cpus_online(kernel, &cpus));
    size_t cpu_count = max_u64(cpus.count, 1);
    // Other recordings of this user may hold all of the present allowance.
    int64_t allowed = kernel_setting(kernel, "perf_event_mlock_kb", 0);
    struct error *error = error_new(
        "cannot lock %zu buffers of %zu KB in memory: all of a user's recordings share %" PRId64
        " KB for each CPU, and then 'ulimit -l'; run: sudo sysctl kernel.perf_event_mlock_kb=%zu",
        count, bytes / 1024, allowed, (size_t)allowed + (count * kb + cpu_count - 1) / cpu_count);
    error->errnum = errnum;
    return error;
}

// The kernel's own rule, which is cheaper than reading the symbols to see.
struct error *refusal_of_kernel_symbols(const struct kernel *kernel) {
    struct privileges have = privileges_of(kernel);
    AUTO_FREE char *status = kernel_text(kernel, "/proc/self/status");
    bool syslog = !have.user_namespace && status_field(status, "CapEff", 16, 0) >> CAP_SYSLOG & 1;
    int64_t restriction = kernel_setting(kernel, "kptr_restrict", 0);
    if (restriction == 0 ? have.paranoid <= 1 || syslog : restriction == 1 && syslog)
        return NULL;
    if (restriction == 0)
        return paranoid(have, "the kernel's addresses", 1);
    return error_new("kernel.kptr_restrict is %" PRId64 ", which hides the kernel's addresses; "
                     "run: sudo sysctl kernel.kptr_restrict=0%s",
                     restriction,
                     have.paranoid > 1 && !syslog ? " kernel.perf_event_paranoid=1" : "");
}
