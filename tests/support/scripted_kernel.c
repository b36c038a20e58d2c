#include "support/scripted_kernel.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <sys/ioctl.h>
#include <time.h>

#include "base/text.h"
#include "events/pmu.h"

#define TRACEFS "/sys/kernel/tracing"

enum {
    FIRST_FD = 1 << 24 // far from any real descriptor
};

struct scripted_event *scripted_event(struct scripted *machine, int fd) {
    size_t index = (size_t)fd - FIRST_FD;
    if (index >= machine->events.count || machine->events.items[index].closed)
        abort();
    return &machine->events.items[index];
}

static bool is_hardware(const struct perf_event_attr *attr) {
    return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
           attr->type == PERF_TYPE_RAW || attr->type == SCRIPTED_ATOM_TYPE;
}

// The first release that accepts the attr.
static int release_needed(const struct perf_event_attr *attr) {
    if (attr->inherit && attr->sample_type & PERF_SAMPLE_READ)
        return RELEASE(6, 12);
    if (attr->read_format & PERF_FORMAT_LOST)
        return RELEASE(6, 0);
    if (attr->build_id || attr->sample_type & PERF_SAMPLE_WEIGHT_STRUCT)
        return RELEASE(5, 12);
    if (attr->sample_type & PERF_SAMPLE_DATA_PAGE_SIZE)
        return RELEASE(5, 11);
    if (attr->ksymbol || attr->bpf_event)
        return RELEASE(5, 1);
    if (attr->context_switch)
        return RELEASE(4, 3);
    if (attr->use_clockid)
        return RELEASE(4, 1);
    return attr->mmap2 ? RELEASE(3, 16) : 0;
}

static int check_privilege(const struct scripted *machine, const struct perf_event_attr *attr,
                           pid_t tid) {
    if (machine->paranoid > 2 && !machine->sys_admin)
        return EACCES;
    if (machine->perfmon)
        return 0;
    if ((machine->paranoid > 1 && !attr->exclude_kernel) || (machine->paranoid > 0 && tid < 0) ||
        tid == SCRIPTED_FOREIGN_PID)
        return EACCES;
    bool raw = attr->type == PERF_TYPE_TRACEPOINT && attr->sample_type & PERF_SAMPLE_RAW;
    return raw && machine->paranoid > -1 ? EPERM : 0;
}

static int check_hardware(const struct scripted *machine, const struct perf_event_attr *attr,
                          int cpu, int group_fd) {
    uint32_t config = (uint32_t)attr->config;
    if (machine->cpu == SCRIPTED_NO_COUNTERS ||
        (attr->type == PERF_TYPE_HARDWARE && config == PERF_COUNT_HW_STALLED_CYCLES_BACKEND))
        return ENOENT;
    bool atom = attr->type == SCRIPTED_ATOM_TYPE || attr->config >> 32 == SCRIPTED_ATOM_TYPE;
    if (machine->cpu == SCRIPTED_HYBRID && cpu >= 0 && atom != (cpu >= 2))
        return ENOENT;
    if (machine->cpu == SCRIPTED_BIG_LITTLE && attr->config >> 32 &&
        (machine->release < RELEASE(6, 6) || (cpu >= 0 && atom != (cpu >= 2))))
        return ENOENT;
    if (attr->use_clockid && attr->clockid != CLOCK_MONOTONIC &&
        attr->clockid != CLOCK_MONOTONIC_RAW)
        return EINVAL;
    if (attr->precise_ip > machine->precision)
        return EOPNOTSUPP;
    unsigned taken = 1;
    VEC_EACH (other, &machine->events)
        taken += group_fd >= 0 && !other->closed && other->group_fd == group_fd;
    return group_fd >= 0 && taken >= machine->counters ? EINVAL : 0;
}

static int open_event(void *context, const struct perf_event_attr *attr, pid_t tid, int cpu,
                      int group_fd, unsigned long flags) {
    struct scripted *machine = context;
    int errnum = machine->blocked;
    if (!errnum && (flags >> 4 || machine->release < release_needed(attr)))
        errnum = EINVAL;
    if (!errnum && machine->on_open)
        errnum = machine->on_open(machine, attr, tid);
    if (!errnum)
        errnum = check_privilege(machine, attr, tid);
    if (!errnum && is_hardware(attr))
        errnum = check_hardware(machine, attr, cpu, group_fd);
    if (errnum)
        return -errnum;
    vec_push(&machine->events, (struct scripted_event){.attr = *attr,
                                                       .tid = tid,
                                                       .cpu = cpu,
                                                       .group_fd = group_fd,
                                                       .enabled = !attr->disabled});
    return FIRST_FD + (int)machine->events.count - 1;
}

static int control(void *context, int fd, unsigned long request, const void *argument) {
    struct scripted_event *event = scripted_event(context, fd);
    if (request == PERF_EVENT_IOC_ID)
        *(uint64_t *)argument = (uint64_t)fd;
    else if (request == PERF_EVENT_IOC_SET_FILTER)
        event->filter = argument;
    else
        event->enabled = request == PERF_EVENT_IOC_ENABLE;
    return event->filter && strstr(event->filter, "nonsense") ? -EINVAL : 0;
}

static ssize_t read_event(void *context, int fd, void *buffer, size_t size) {
    const struct scripted_event *event = scripted_event(context, fd);
    uint64_t words[3] = {event->reading.value};
    size_t count = 1;
    if (event->attr.read_format & PERF_FORMAT_TOTAL_TIME_ENABLED)
        words[count++] = event->reading.enabled;
    if (event->attr.read_format & PERF_FORMAT_TOTAL_TIME_RUNNING)
        words[count++] = event->reading.running;
    if (size < count * sizeof *words)
        return -ENOSPC;
    memcpy(buffer, words, count * sizeof *words);
    return (ssize_t)(count * sizeof *words);
}

static void close_event(void *context, int fd) {
    scripted_event(context, fd)->closed = true;
}

static int read_file(void *context, const char *path, struct output *contents) {
    const struct scripted *machine = context;
    VEC_EACH (file, &machine->files) {
        if (!str_equal(file->path, path))
            continue;
        output_printf(contents, "%s\n", file->text);
        return -file->errnum;
    }
    return -ENOENT;
}

static int list_folder(void *context, const char *path, struct string_pool *names) {
    const struct scripted *machine = context;
    size_t length = strlen(path);
    VEC_EACH (file, &machine->files) {
        if (!str_starts(file->path, path) || file->path[length] != '/')
            continue;
        const char *name = file->path + length + 1;
        string_pool_number_n(names, name, strcspn(name, "/"));
    }
    return names->strings.count ? 0 : -ENOENT;
}

static int refuse_mounting(void *context, const char *type) {
    (void)context;
    (void)type;
    return -EPERM;
}

struct scripted_file *scripted_write(struct scripted *machine, const char *path, const char *text) {
    VEC_EACH (file, &machine->files) {
        if (!str_equal(file->path, path))
            continue;
        free(file->text);
        file->text = str_copy(text);
        return file;
    }
    vec_push(&machine->files, (struct scripted_file){str_copy(path), str_copy(text), 0});
    return vec_last(&machine->files);
}

// Each line is a file's name and, after a space, its text.
static void write_files(struct scripted *machine, const char *folder, const char *lines) {
    AUTO_FREE char *copy = str_copy(lines);
    for (char *rest = copy, *text; (text = strsep(&rest, "\n"));) {
        AUTO_FREE char *path = str_format("%s/%s", folder, strsep(&text, " "));
        scripted_write(machine, path, text);
    }
}

void scripted_become(struct scripted *machine, int paranoid, uint64_t capabilities) {
    machine->paranoid = paranoid;
    machine->sys_admin = capabilities >> CAP_SYS_ADMIN & 1;
    machine->perfmon = machine->sys_admin || capabilities >> CAP_PERFMON & 1;
    AUTO_FREE char *level = str_format("%d", paranoid);
    AUTO_FREE char *status =
        str_format("Name:\tassay\nUid:\t1000\nCapEff:\t%016" PRIx64 "\nSeccomp:\t0", capabilities);
    scripted_write(machine, "/proc/sys/kernel/perf_event_paranoid", level);
    scripted_write(machine, "/proc/self/status", status);
}

static void add_pmus(struct scripted *machine) {
    static const char core[] = "format/event config:0-7,32-35\n"
                               "format/umask config:8-15\n"
                               "format/edge config:18\n"
                               "format/ldlat config1:0-15\n"
                               "events/mem-loads event=0xcd,umask=0x1,ldlat=3\n"
                               "events/stalled-cycles-frontend event=0x0e";
    write_files(machine, PMU_FOLDER, "software/type 1\ntracepoint/type 2\nbreakpoint/type 5");
    if (machine->cpu == SCRIPTED_NO_COUNTERS) {
        scripted_write(machine, "/proc/cpuinfo", "flags\t\t: fpu hypervisor");
    } else if (machine->cpu == SCRIPTED_BIG_LITTLE) {
        write_files(machine, PMU_FOLDER,
                    "armv8_cortex_a76/type 9\narmv8_cortex_a76/cpus 0-1\n"
                    "armv8_cortex_a55/type 10\narmv8_cortex_a55/cpus 2-3");
    } else if (machine->cpu == SCRIPTED_HYBRID) {
        write_files(machine, PMU_FOLDER "/cpu_core", core);
        write_files(machine, PMU_FOLDER "/cpu_atom", core);
        write_files(machine, PMU_FOLDER,
                    "cpu_core/type 4\ncpu_core/cpus 0-1\ncpu_atom/type 10\ncpu_atom/cpus 2-3\n"
                    "cpu_core/events/slots event=0x00,umask=0x4");
    } else {
        static const char memory[] = "cpumask 0,2\nformat/event config:0-7\n"
                                     "events/reads event=0x4\nevents/rank event=?";
        write_files(machine, PMU_FOLDER "/cpu", core);
        write_files(machine, PMU_FOLDER "/uncore_imc_0", memory);
        write_files(machine, PMU_FOLDER "/uncore_imc_1", memory);
        write_files(machine, PMU_FOLDER,
                    "cpu/type 4\nuncore_imc_0/type 20\nuncore_imc_1/type 21\npower/type 22\n"
                    "power/cpumask 0,2\npower/format/event config:0-7\n"
                    "power/events/energy-pkg event=0x02\npower/events/energy-pkg.scale 2.5e-10\n"
                    "power/events/energy-pkg.unit Joules");
    }
}

static void add_files(struct scripted *machine) {
    write_files(machine, "/sys/devices/system/cpu",
                "online 0-3\n"
                "cpu0/topology/physical_package_id 0\ncpu1/topology/physical_package_id 0\n"
                "cpu2/topology/physical_package_id 1\ncpu3/topology/physical_package_id 1\n"
                "cpu2/node1/cpulist 2-3\ncpu3/node1/cpulist 2-3");
    write_files(
        machine, "/proc",
        "sys/kernel/perf_event_max_sample_rate 10000\nsys/kernel/perf_event_mlock_kb 516\n"
        "self/mounts nodev " TRACEFS " tracefs rw 0 0\n"
        "100/comm app\n101/comm =worker,\"1\"\n100/task/100/comm app\n100/task/101/comm app\n"
        "200/task/200/comm other");
    scripted_write(machine, "/proc/100/status", "Name:\tapp\nTgid:\t100\nUid:\t1000");
    scripted_write(machine, "/proc/200/status", "Name:\tother\nTgid:\t200\nUid:\t0");
    write_files(machine, TRACEFS "/events",
                "header_page page\nheader_event event\nsched/enable 0\n"
                "sched/sched_switch/id 300\nsched/sched_wakeup/id 301\nirq/softirq_entry/id 302\n"
                "sched/sched_switch/format \tfield:int common_pid;\tfield:pid_t next_pid;");
    add_pmus(machine);
}

struct scripted *scripted_create(enum scripted_cpu cpu) {
    struct scripted *machine = NEW(struct scripted);
    *machine = (struct scripted){.kernel = {.open_event = open_event,
                                            .control = control,
                                            .read = read_event,
                                            .close = close_event,
                                            .read_file = read_file,
                                            .list_folder = list_folder,
                                            .mount_privately = refuse_mounting,
                                            .context = machine},
                                 .cpu = cpu,
                                 .release = RELEASE(6, 12),
                                 .precision = 2,
                                 .counters = 3};
    scripted_become(machine, 2, UINT64_MAX);
    add_files(machine);
    return machine;
}

void scripted_destroy(struct scripted *machine) {
    if (!machine)
        return;
    VEC_EACH (event, &machine->events)
        if (!event->closed)
            abort();
    VEC_EACH (file, &machine->files) {
        free(file->path);
        free(file->text);
    }
    vec_free(&machine->files);
    vec_free(&machine->events);
    free(machine);
}
