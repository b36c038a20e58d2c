#include "record/sampling.h"

#include <time.h>

#include "events/open/refusal.h"
#include "events/syntax/parser.h"
#include "perfdata/attr.h"
#include "record/source/perf/scheduler_events.h"
#include "unwind/unwind.h"

enum {
    DEFAULT_FREQUENCY = 4000,
    AUTO_FREQUENCY = 999, // not 1000, which would keep step with the kernel's tick
    AUTO_COPY = 32768,
    DWARF_COPY = 8192,
    BELOW_ANY_MAPPING = 88 // bytes: less than an MMAP2 record, and more than a FORK
};

static uint16_t host_machine(void) {
    return header_machine(&(struct header){0});
}

static bool counts_occurrences(const struct perf_event_attr *attr) {
    return attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT;
}

static void set_rate(struct event_spec *spec, const struct sampling_options *options,
                     const struct kernel *kernel, enum call_graph_mode mode) {
    struct perf_event_attr *attr = &spec->event.attr;
    if (options->no_samples && !spec->own_period) {
        attr->freq = 0;
        attr->sample_period = 0;
    }
    if (spec->own_period || options->no_samples)
        return;
    bool chosen = options->frequency || options->period;
    if (options->period || (!chosen && counts_occurrences(attr))) {
        attr->freq = 0;
        attr->sample_period = chosen ? options->period : 1;
        return;
    }
    uint64_t usual = mode == CALL_GRAPH_AUTO ? AUTO_FREQUENCY : DEFAULT_FREQUENCY;
    uint64_t most = (uint64_t)kernel_setting(kernel, "perf_event_max_sample_rate", INT32_MAX);
    attr->freq = 1;
    attr->sample_freq = options->frequency == FREQUENCY_MAX ? most
                        : chosen                            ? options->frequency
                                                            : min_u64(usual, most);
}

static struct error *set_call_graph(struct perf_event_attr *attr, struct call_graph call_graph,
                                    const struct sampling_options *options) {
    if (call_graph.mode == CALL_GRAPH_NONE)
        return NULL;
    attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
    attr->exclude_callchain_kernel = options->user_callchains;
    attr->exclude_callchain_user = options->kernel_callchains;
    if (call_graph.mode == CALL_GRAPH_FP && !attr->sample_max_stack)
        attr->sample_max_stack = (uint16_t)call_graph.size;
    if (call_graph.mode == CALL_GRAPH_FP || options->kernel_callchains)
        return NULL;
    if (call_graph.mode == CALL_GRAPH_LBR) {
        if (options->branches)
            return error_new(
                "--call-graph lbr cannot go with -b or -j: the CPU has one set of branch records");
        attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
        attr->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
                                   PERF_SAMPLE_BRANCH_NO_CYCLES | PERF_SAMPLE_BRANCH_NO_FLAGS;
        return NULL;
    }
    uint16_t machine = host_machine();
    if (!unwind_supports(machine))
        return error_new("stacks cannot be unwound on this architecture; use --call-graph fp");
    bool is_auto = call_graph.mode == CALL_GRAPH_AUTO;
    uint64_t size = call_graph.size ? call_graph.size : is_auto ? AUTO_COPY : DWARF_COPY;
    attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    if (is_auto && options->user_registers)
        return error_new("-g does not store the user registers, which it only unwinds with; to "
                         "keep them, use --call-graph dwarf");
    // Other unwinders may ask a dwarf recording for any register.
    uint64_t registers = unwind_register_mask(machine);
    if (!is_auto)
        TRY(registers_parse("", &registers));
    attr->sample_regs_user = registers;
    attr->sample_stack_user = (uint32_t)round_up(min_u64(size, LARGEST_STACK_COPY), 8);
    // The kernel's frame-pointer chain carries on where a copy ends. perf would show both.
    attr->exclude_callchain_user = !is_auto;
    return NULL;
}

static void set_reading(struct event_spec *spec, const struct event_spec *leader,
                        const struct sampling_options *options) {
    struct perf_event_attr *attr = &spec->event.attr;
    bool alone = leader->event.group_size <= 1;
    attr->read_format = PERF_FORMAT_ID | READ_FORMAT_LOST | READ_FORMAT_TIMES;
    if (!leader->sample_read && !spec->sample_read && !options->read_counters)
        return;
    attr->sample_type |= PERF_SAMPLE_READ;
    // Outside the group format, a task's times grow by those of each child that has exited.
    if (alone || leader->sample_read)
        attr->read_format |= PERF_FORMAT_GROUP;
    if (leader->sample_read && spec != leader) {
        attr->freq = 0;
        attr->sample_period = 0;
    }
}

bool sampling_follows_children(const struct sampling_options *options,
                               const struct target *target) {
    return !options->no_inherit && (options->inherit || target->kind != TARGET_THREADS);
}

// What all events share, so that one rule finds the time and the owner of any record.
static uint64_t common_fields(const struct sampling_options *options, const struct target *target) {
    uint64_t fields = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | options->fields;
    if (options->events.specs.count > 1)
        fields |= PERF_SAMPLE_IDENTIFIER;
    if (target->kind == TARGET_CPUS || options->switch_events || options->off_cpu)
        fields |= PERF_SAMPLE_CPU;
    if (options->read_counters)
        fields |= PERF_SAMPLE_CPU | PERF_SAMPLE_RAW;
    VEC_EACH (spec, &options->events.specs)
        if ((*spec)->event.attr.type == PERF_TYPE_TRACEPOINT)
            fields |= PERF_SAMPLE_CPU;
    return fields;
}

static void set_common(struct event_spec *spec, const struct sampling_options *options,
                       const struct target *target) {
    struct perf_event_attr *attr = &spec->event.attr;
    int32_t clock = options->chose_clock ? options->clock : CLOCK_MONOTONIC;
    attr->sample_id_all = 1;
    attr->use_clockid = clock >= 0;
    attr->clockid = clock >= 0 ? clock : 0;
    attr->inherit = spec->inherit == INHERIT_DEFAULT ? sampling_follows_children(options, target)
                                                     : spec->inherit == INHERIT_YES;
    attr->enable_on_exec = target->kind == TARGET_COMMAND && !options->paused &&
                           spec->event.group_leader == spec->event.index;
}

// What makes sense for what the user asked to sample, but not for the event behind --off-cpu.
static void set_details(struct event_spec *spec, const struct sampling_options *options) {
    struct perf_event_attr *attr = &spec->event.attr;
    if (attr->type == PERF_TYPE_TRACEPOINT)
        attr->sample_type |= PERF_SAMPLE_RAW;
    // With the period in its samples, a software event would ignore a fixed one.
    if (attr->freq || (counts_occurrences(attr) && attr->sample_period == 1))
        attr->sample_type |= PERF_SAMPLE_PERIOD;
    if (options->branches) {
        attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
        attr->branch_sample_type = options->branches;
    }
    attr->inherit_stat = options->counts_by_thread;
    attr->sample_regs_user = options->user_registers;
    attr->sample_regs_intr = options->interrupt_registers;
    attr->sample_type |= (options->user_registers ? PERF_SAMPLE_REGS_USER : 0U) |
                         (options->interrupt_registers ? PERF_SAMPLE_REGS_INTR : 0U);
    if (options->all_user || options->all_kernel) {
        attr->exclude_kernel = options->all_user;
        attr->exclude_user = options->all_kernel;
        spec->chose_privilege = true;
    }
}

// A thread leaves the CPU inside the kernel, so only those who may profile it get samples there.
static void add_off_cpu_event(struct event_list *events, bool has_stacks, struct notes *notes) {
    struct event_spec *spec =
        event_list_add(events, has_stacks ? "context-switches" : "dummy:u", PERF_TYPE_SOFTWARE,
                       has_stacks ? PERF_COUNT_SW_CONTEXT_SWITCHES : PERF_COUNT_SW_DUMMY);
    struct perf_event_attr *attr = &spec->event.attr;
    attr->config1 = OFF_CPU_MARK;
    attr->context_switch = 1;
    attr->sample_period = 1;
    attr->exclude_kernel = attr->exclude_hv = !has_stacks;
    spec->own_period = spec->chose_privilege = true;
    if (!has_stacks)
        notes_add(notes, "waits are timed but have no stacks: the kernel gives those only to users "
                         "who may profile it; run as root, or: sudo sysctl "
                         "kernel.perf_event_paranoid=1");
}

static struct error *add_triggers(struct sampling_options *options, const struct kernel *kernel) {
    struct event_list *events = &options->events;
    options->first_trigger = (uint32_t)events->specs.count;
    TRY(error_wrap(event_list_parse(events, kernel, options->trigger_events),
                   "--switch-output-event"));
    options->trigger_count = (uint32_t)events->specs.count - options->first_trigger;
    for (size_t i = options->first_trigger; i < events->specs.count; i++) {
        struct event_spec *spec = events->specs.items[i];
        if (!spec->own_period)
            spec->event.attr.sample_period = 1;
        spec->own_period = true;
    }
    return NULL;
}

static struct error *call_graph_of(const struct event_spec *spec,
                                   const struct sampling_options *options,
                                   struct call_graph *call_graph) {
    *call_graph = options->call_graph;
    if (options->off_cpu && call_graph->mode == CALL_GRAPH_NONE)
        call_graph->mode = CALL_GRAPH_AUTO;
    if (event_marks_off_cpu(&spec->event) && call_graph->mode == CALL_GRAPH_LBR)
        call_graph->mode = CALL_GRAPH_AUTO;
    // A waker may be any process of the machine, whose stack memory must not reach the file.
    if (event_marks_wakeups(&spec->event) && call_graph->mode != CALL_GRAPH_AUTO)
        *call_graph = (struct call_graph){
            .mode = call_graph->mode == CALL_GRAPH_LBR ? CALL_GRAPH_AUTO : CALL_GRAPH_FP};
    if (event_is_dummy(&spec->event))
        call_graph->mode = CALL_GRAPH_NONE;
    if (spec->call_graph)
        TRY(error_wrap(call_graph_parse(spec->call_graph, call_graph), "%s", spec->event.name));
    if (spec->stack_size && call_graph->mode != CALL_GRAPH_FP)
        call_graph->size = spec->stack_size;
    return NULL;
}

static struct error *check_options(const struct sampling_options *options) {
    if (options->frequency && options->period)
        return error_new("-F and -c both say when to take a sample; give one of them");
    if (options->no_samples && (options->frequency || options->period))
        return error_new("-n takes no samples, so it cannot go with -F or -c");
    if (options->all_user && options->all_kernel)
        return error_new("--all-user and --all-kernel exclude each other");
    if (options->user_callchains && options->kernel_callchains)
        return error_new("--user-callchains and --kernel-callchains exclude each other");
    return NULL;
}

struct error *sampling_configure(struct sampling_options *options, const struct target *target,
                                 struct notes *notes, bool *unwinds) {
    struct event_list *events = &options->events;
    struct privileges privileges = privileges_of(target->kernel);
    bool sees_kernel = privileges.paranoid <= 1 || privileges.perfmon || privileges.sys_admin;
    TRY(check_options(options));
    bool by_default = !events->specs.count;
    if (by_default)
        TRY(event_list_add_default(events, target->kernel, notes));
    if (options->trigger_events)
        TRY(add_triggers(options, target->kernel));
    if (options->off_cpu && sees_kernel && !options->no_wakers)
        add_wakeup_event(events, target->kernel);
    if (options->off_cpu)
        add_off_cpu_event(events, sees_kernel, notes);
    else if (options->switch_events)
        events->specs.items[0]->event.attr.context_switch = 1;

    uint64_t fields = common_fields(options, target);
    bool keeps_copies = false;
    *unwinds = false;
    VEC_EACH (each, &events->specs) {
        struct event_spec *spec = *each;
        struct perf_event_attr *attr = &spec->event.attr;
        struct call_graph call_graph;
        TRY(call_graph_of(spec, options, &call_graph));
        set_common(spec, options, target);
        if (event_marks_off_cpu(&spec->event) || event_marks_wakeups(&spec->event)) {
            attr->sample_type = PERF_SAMPLE_IP | (fields & TRAILER_FIELDS) |
                                (event_marks_wakeups(&spec->event) ? PERF_SAMPLE_RAW : 0U);
            attr->read_format = PERF_FORMAT_ID | READ_FORMAT_LOST;
        } else {
            attr->sample_type |= fields;
            set_rate(spec, options, target->kernel, call_graph.mode);
            set_details(spec, options);
            set_reading(spec, events->specs.items[spec->event.group_leader], options);
        }
        TRY(set_call_graph(attr, call_graph, options));
        // Linux 7.3 refuses even an event of user mode that does not renounce the kernel's frames.
        attr->exclude_callchain_kernel |= !sees_kernel && call_graph.mode != CALL_GRAPH_NONE;
        // A precise address would be from another moment than the copy, and mislead the unwinder.
        if (attr->sample_stack_user && by_default) {
            attr->precise_ip = 0;
            spec->most_precise = false;
        }
        if (attr->sample_stack_user)
            *(call_graph.mode == CALL_GRAPH_AUTO ? unwinds : &keeps_copies) = true;
    }
    if (*unwinds && keeps_copies)
        return error_new("one recording cannot have call graphs of both kinds auto and dwarf");
    return NULL;
}

void sampling_add_tracker(const struct sampling_options *options, const struct target *target,
                          struct event_list *trackers) {
    struct event_spec *spec =
        event_list_add(trackers, "dummy:u", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
    struct perf_event_attr *attr = &spec->event.attr;
    set_common(spec, options, target);
    attr->enable_on_exec = target->kind == TARGET_COMMAND;
    const struct perf_event_attr *first = &options->events.specs.items[0]->event.attr;
    attr->sample_type = first->sample_type & TRAILER_FIELDS;
    attr->use_clockid = first->use_clockid;
    attr->clockid = first->clockid;
    attr->sample_period = 1;
    attr->read_format = READ_FORMAT_LOST | READ_FORMAT_TIMES;
    // Each new mapping wakes the recorder, which opens the file before it can be deleted.
    attr->watermark = 1;
    attr->wakeup_watermark = BELOW_ANY_MAPPING;
    attr->exclude_kernel = attr->exclude_hv = 1;
    attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 1;
    attr->build_id = !options->no_build_ids && !options->no_ids_in_mappings;
    attr->namespaces = options->namespaces;
    attr->cgroup = (first->sample_type & PERF_SAMPLE_CGROUP) != 0;
    // perf's unwinder finds where a binary starts from its mappings of data.
    attr->mmap_data = options->data_mappings || options->call_graph.mode == CALL_GRAPH_DWARF;
    spec->chose_privilege = true;
    VEC_EACH (each, &options->events.specs) {
        const struct perf_event_attr *sampled = &(*each)->event.attr;
        attr->inherit |= sampled->inherit;
        attr->mmap_data |= (sampled->sample_type & PERF_SAMPLE_ADDR) != 0;
        attr->ksymbol |= !sampled->exclude_kernel && !options->no_bpf_events;
    }
}

uint64_t sampling_longest_copy(const struct sampling_options *options) {
    uint64_t longest = 0;
    VEC_EACH (spec, &options->events.specs)
        longest = max_u64(longest, (*spec)->event.attr.sample_stack_user);
    return longest;
}
