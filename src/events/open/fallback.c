#include "events/open/fallback.h"

#include "events/syntax/modifiers.h"
#include <errno.h>
#include <time.h>

// In the order in which they are given up: the kernel's features go newest first.
enum concession {
    KERNEL_MODE,
    PRECISION_3,
    PRECISION_2,
    PRECISION_1,
    HARDWARE,
    GUESTS,
    HOST_ONLY,
    INHERITED_READ,
    LOST_COUNT,
    BUILD_IDS,
    WEIGHT_STRUCT,
    PAGE_SIZES,
    CGROUPS,
    BRANCH_INDEX,
    BPF_EVENTS,
    KERNEL_SYMBOLS,
    BRANCH_TRIMMING,
    SWITCHES,
    UNKNOWN_CLOCK,
    UNSAFE_CLOCK,
    CLOCK_CHOICE,
    MMAP2,
    INHERITED_GROUP_READ,
    CONCESSION_COUNT
};

static const struct {
    const char *note;     // what is lost, if anything that the user would see
    const char *obstacle; // if set, this is only tried in order to name the cause
} concessions[CONCESSION_COUNT] = {
    [HARDWARE] = {.note = "this machine has no hardware counters to sample cycles with, so the "
                          "event is cpu-clock"},
    [GUESTS] = {.note = "this CPU cannot count inside virtual machines, so guests are left out"},
    [INHERITED_READ] = {.note = "before Linux 6.12, samples with counter values cannot follow new "
                                "threads and children, so those are left out"},
    [LOST_COUNT] = {.note = "before Linux 6.0, samples lost at the very end cannot be counted"},
    [BUILD_IDS] = {.note = "before Linux 5.12, mappings have no build ids, so those are read from "
                           "the files"},
    [WEIGHT_STRUCT] = {.note = "before Linux 5.12, samples have one weight and no latencies"},
    [PAGE_SIZES] = {.obstacle =
                        "this kernel lacks page sizes in samples, which came with Linux 5.11"},
    [CGROUPS] = {.obstacle = "this kernel lacks cgroups in samples, which came with Linux 5.7"},
    [BRANCH_INDEX] = {.note = "before Linux 5.7, branch stacks have no hardware index"},
    [BPF_EVENTS] = {.note = "before Linux 5.1, BPF programs cannot be named"},
    [KERNEL_SYMBOLS] = {.note = "before Linux 5.1, BPF programs cannot be named"},
    [SWITCHES] = {.obstacle =
                      "this kernel lacks context-switch records, which came with Linux 4.3"},
    [UNKNOWN_CLOCK] = {.obstacle =
                           "the kernel cannot stamp samples with that clock; use -k monotonic, "
                           "monotonic_raw, realtime, boottime or tai"},
    [UNSAFE_CLOCK] = {.obstacle = "this event's samples may be taken in an NMI, where the kernel "
                                  "cannot safely read that clock; use -k monotonic or "
                                  "monotonic_raw, or -e cpu-clock"},
    [CLOCK_CHOICE] = {.obstacle = "this kernel lacks a choice of clock, which came with Linux 4.1"},
    [MMAP2] = {.note = "before Linux 3.16, mappings have no inode or protection"},
    [INHERITED_GROUP_READ] = {.note = "this kernel cannot read an inherited group at once, so its "
                                      "events are read one by one"}};

static bool may_help(enum concession concession, int errnum) {
    bool absent = errnum == ENOENT || errnum == ENXIO || errnum == ENODEV;
    switch (concession) {
    case KERNEL_MODE:
        return errnum == EACCES;
    case PRECISION_3:
    case PRECISION_2:
    case PRECISION_1:
        return absent || errnum == EINVAL || errnum == EOPNOTSUPP;
    case HARDWARE: // some virtual machines count but cannot interrupt
        return absent || errnum == EOPNOTSUPP;
    case GUESTS:
        return errnum == EOPNOTSUPP;
    default:
        return errnum == EINVAL || errnum == E2BIG;
    }
}

static bool is_unsafe_in_nmi(clockid_t clock) {
    return clock == CLOCK_REALTIME || clock == CLOCK_BOOTTIME || clock == CLOCK_TAI;
}

static void concede_feature(enum concession concession, struct perf_event_attr *attr) {
    switch (concession) {
    case INHERITED_READ:
        if (attr->sample_type & PERF_SAMPLE_READ)
            attr->inherit = false;
        break;
    case LOST_COUNT:
        attr->read_format &= ~(uint64_t)PERF_FORMAT_LOST;
        break;
    case BUILD_IDS:
        attr->build_id = false;
        break;
    case WEIGHT_STRUCT:
        if (attr->sample_type & PERF_SAMPLE_WEIGHT_STRUCT)
            attr->sample_type ^= PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_WEIGHT;
        break;
    case PAGE_SIZES:
        attr->sample_type &= ~(uint64_t)(PERF_SAMPLE_CODE_PAGE_SIZE | PERF_SAMPLE_DATA_PAGE_SIZE);
        break;
    case CGROUPS:
        attr->sample_type &= ~(uint64_t)PERF_SAMPLE_CGROUP;
        attr->cgroup = false;
        break;
    case BRANCH_INDEX:
        attr->branch_sample_type &= ~(uint64_t)PERF_SAMPLE_BRANCH_HW_INDEX;
        break;
    case BPF_EVENTS:
        attr->bpf_event = false;
        break;
    case KERNEL_SYMBOLS:
        attr->ksymbol = false;
        break;
    case BRANCH_TRIMMING:
        attr->branch_sample_type &=
            ~(uint64_t)(PERF_SAMPLE_BRANCH_NO_FLAGS | PERF_SAMPLE_BRANCH_NO_CYCLES);
        break;
    case SWITCHES:
        attr->context_switch = false;
        break;
    case UNKNOWN_CLOCK:
    case UNSAFE_CLOCK:
        if (attr->use_clockid && attr->clockid != CLOCK_MONOTONIC_RAW &&
            is_unsafe_in_nmi(attr->clockid) == (concession == UNSAFE_CLOCK))
            attr->clockid = CLOCK_MONOTONIC;
        break;
    case CLOCK_CHOICE:
        attr->use_clockid = false;
        attr->clockid = 0;
        break;
    case MMAP2:
        attr->mmap |= attr->mmap2;
        attr->mmap2 = attr->comm_exec = false;
        break;
    default:
        if (attr->inherit)
            attr->read_format &= ~(uint64_t)PERF_FORMAT_GROUP;
    }
}

// What the user asked for by name is never given up, except that cycles may become cpu-clock.
static void concede(enum concession concession, const struct event_spec *spec,
                    struct perf_event_attr *attr) {
    switch (concession) {
    case KERNEL_MODE:
        if (!spec->chose_privilege && !attr->exclude_kernel)
            attr->exclude_kernel = attr->exclude_hv = true;
        break;
    case PRECISION_3:
    case PRECISION_2:
    case PRECISION_1:
        if (spec->most_precise)
            attr->precise_ip = min_u64(attr->precise_ip, PRECISION_1 - concession) & 3;
        break;
    case HARDWARE:
        if (spec->or_cpu_clock && !(attr->sample_type & PERF_SAMPLE_BRANCH_STACK)) {
            attr->type = PERF_TYPE_SOFTWARE;
            attr->config = PERF_COUNT_SW_CPU_CLOCK;
            attr->precise_ip = 0;
        }
        break;
    case GUESTS:
    case HOST_ONLY:
        if (!spec->chose_guest)
            attr->exclude_guest = concession == GUESTS;
        break;
    default:
        concede_feature(concession, attr);
    }
}

static struct perf_event_attr attr_with(const struct event_spec *spec, uint32_t conceded) {
    struct perf_event_attr attr = spec->event.attr;
    for (enum concession concession = 0; concession < CONCESSION_COUNT; concession++)
        if (conceded >> concession & 1)
            concede(concession, spec, &attr);
    return attr;
}

// Adds the first concession that may cure the error and changes anything.
static bool concede_more(const struct event_spec *spec, int errnum, uint32_t *conceded) {
    struct perf_event_attr before = attr_with(spec, *conceded);
    for (enum concession concession = 0; concession < CONCESSION_COUNT; concession++) {
        struct perf_event_attr after = attr_with(spec, *conceded | 1U << concession);
        if (may_help(concession, errnum) && memcmp(&before, &after, sizeof after) != 0) {
            *conceded |= 1U << concession;
            return true;
        }
    }
    return false;
}

int open_placed(const struct kernel *kernel, const struct perf_event_attr *attr,
                struct placement place) {
    return kernel->open_event(kernel->context, attr, place.tid, place.cpu, place.group_fd,
                              PERF_FLAG_FD_CLOEXEC | (place.cgroup ? PERF_FLAG_PID_CGROUP : 0));
}

static struct first_opening attempt(const struct kernel *kernel, const struct event_spec *spec,
                                    struct placement place, uint32_t conceded) {
    struct first_opening opening = {.attr = attr_with(spec, conceded)};
    opening.fd = open_placed(kernel, &opening.attr, place);
    return opening;
}

// EINVAL does not say what was wrong, so some of what was given up on the way was innocent.
// Going backwards wins precision back one step at a time.
static uint32_t only_needed(const struct kernel *kernel, const struct event_spec *spec,
                            struct placement place, uint32_t conceded) {
    for (uint32_t bit = 1U << CONCESSION_COUNT; bit; bit >>= 1) {
        int fd = conceded & bit ? attempt(kernel, spec, place, conceded & ~bit).fd : -1;
        if (fd >= 0) {
            kernel->close(kernel->context, fd);
            conceded &= ~bit;
        }
    }
    return conceded;
}

// A name from the term name= stays.
static void rename_to_cpu_clock(struct event_spec *spec) {
    if (!strstr(spec->event.name, "cycles"))
        return;
    free(spec->event.name);
    spec->event.name = spec->pmu ? str_format("%s/cpu-clock/", spec->pmu) : str_copy("cpu-clock");
    const struct perf_event_attr *attr = &spec->event.attr;
    if (spec->chose_privilege && attr->exclude_user != attr->exclude_kernel)
        event_spec_name_modifiers(spec, attr->exclude_user ? "k" : "u");
}

static void adopt(struct event_spec *spec, uint32_t conceded, struct notes *notes) {
    spec->event.attr = attr_with(spec, conceded);
    for (enum concession concession = 0; concession < CONCESSION_COUNT; concession++)
        if (conceded >> concession & 1 && concessions[concession].note)
            notes_add(notes, "%s", concessions[concession].note);
    if (conceded >> HARDWARE & 1) {
        rename_to_cpu_clock(spec);
        spec->core = false;
    }
    const struct perf_event_attr *attr = &spec->event.attr;
    if (conceded >> KERNEL_MODE & 1 &&
        !(attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY)) {
        spec->user_only = true;
        event_spec_name_modifiers(spec, "u");
    }
}

struct first_opening open_with_fallbacks(const struct kernel *kernel, struct event_spec *spec,
                                         struct placement place, struct notes *notes) {
    uint32_t conceded = 0;
    struct first_opening opening = attempt(kernel, spec, place, conceded);
    while (opening.fd < 0 && concede_more(spec, -opening.fd, &conceded))
        opening = attempt(kernel, spec, place, conceded);
    // Many PMUs cannot tell the kernel from the user; then the lack of privilege is the cause.
    if (opening.fd == -EINVAL && conceded >> KERNEL_MODE & 1 && spec->pmu && !spec->core)
        return (struct first_opening){.fd = -EACCES, .attr = spec->event.attr};
    if (opening.fd >= 0 && conceded & (conceded - 1)) {
        kernel->close(kernel->context, opening.fd);
        conceded = only_needed(kernel, spec, place, conceded);
        opening = attempt(kernel, spec, place, conceded);
    }
    if (opening.fd < 0)
        return opening;
    for (enum concession concession = 0; concession < CONCESSION_COUNT; concession++) {
        if (conceded >> concession & 1 && concessions[concession].obstacle) {
            kernel->close(kernel->context, opening.fd);
            return (struct first_opening){-EINVAL, opening.attr, concessions[concession].obstacle};
        }
    }
    adopt(spec, conceded, notes);
    return opening;
}
