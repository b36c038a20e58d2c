#include "record/source/ptrace/ptrace_source.h"

#include "perfdata/polled.h"
#include "record/source/ptrace/tracer.h"
#include "record/source/ptrace/transcribe.h"
#include "target/host.h"
#include "unwind/unwind.h"

enum {
    LARGEST_KEPT_COPY = LARGEST_STACK_COPY - 1024, // leaves room for a sample's other fields
    DEFAULT_KEPT_COPY = 8192
};

#define SERVED_FIELDS                                                                              \
    ((uint64_t)(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |            \
                PERF_SAMPLE_PERIOD | PERF_SAMPLE_IDENTIFIER))

struct ptrace_source {
    struct sample_source base;
    struct header header;
    struct tracer *tracer;
    struct transcriber *transcriber;
};

static struct ptrace_source *ptrace_source_of(struct sample_source *source) {
    return (struct ptrace_source *)source;
}

static struct error *check_events(const struct event_list *events) {
    VEC_EACH (each, &events->specs) {
        const struct event_spec *spec = *each;
        if ((!event_is_clock(&spec->event) && !event_spec_is_cycles(spec)) ||
            spec->event.attr.exclude_user)
            return error_new("ptrace cannot sample %s, only cpu-clock", spec->event.name);
        if (spec->event.index && spec->position != events->specs.items[0]->position)
            return error_new("ptrace can sample only one event");
    }
    return NULL;
}

static const char *unserved_option(const struct sampling_options *sampling) {
    if (sampling->branches || sampling->call_graph.mode == CALL_GRAPH_LBR)
        return "branch records";
    if (sampling->all_kernel || sampling->kernel_callchains)
        return "the kernel";
    if (sampling->interrupt_registers || sampling->user_registers)
        return "registers, except with --call-graph dwarf";
    if (sampling->read_counters)
        return "counter values";
    if (sampling->switch_events || sampling->trigger_events)
        return sampling->switch_events ? "context switches" : "the events of --switch-output-event";
    return sampling->fields & ~SERVED_FIELDS ? "data addresses, weights or raw data" : NULL;
}

static struct error *check_setup(const struct source_setup *setup) {
    enum target_kind kind = setup->target->kind;
    if (kind == TARGET_CPUS || kind == TARGET_USER)
        return error_new("ptrace stops each thread that it samples, so it needs a command, -p PID "
                         "or -t TID");
    const char *unserved = unserved_option(setup->sampling);
    if (unserved)
        return error_new("ptrace cannot record %s", unserved);
    return check_events(&setup->sampling->events);
}

// Terms such as cpu-clock/freq=99/ win over the options.
static struct error *take_event_terms(struct sampling_options *sampling) {
    if (sampling->frequency && sampling->period)
        return error_new("-F and -c both say when to take a sample; give one of them");
    if (!sampling->events.specs.count)
        return NULL;
    const struct event_spec *spec = sampling->events.specs.items[0];
    if (spec->own_period) {
        sampling->frequency = spec->event.attr.freq ? spec->event.attr.sample_freq : 0;
        sampling->period = spec->event.attr.freq ? 0 : spec->event.attr.sample_period;
    }
    return spec->call_graph ? call_graph_parse(spec->call_graph, &sampling->call_graph) : NULL;
}

static void set_stacks(struct perf_event_attr *attr, const struct sampling_options *sampling) {
    struct call_graph call_graph = sampling->call_graph;
    if (call_graph.mode == CALL_GRAPH_NONE && !sampling->off_cpu)
        return;
    attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
    attr->exclude_callchain_kernel = 1;
    attr->sample_stack_user = LARGEST_STACK_COPY; // see event_is_unwound
    if (call_graph.mode != CALL_GRAPH_DWARF)
        return;
    attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attr->sample_regs_user = unwind_register_mask(header_machine(&(struct header){0}));
    attr->sample_stack_user =
        (uint32_t)round_up(min_u64(call_graph.size ?: DEFAULT_KEPT_COPY, LARGEST_KEPT_COPY), 8);
    attr->exclude_callchain_user = 1;
    attr->mmap_data = 1; // perf's unwinder finds where a binary starts from these
}

void ptrace_add_events(struct header *header, const struct sampling_options *sampling,
                       uint64_t interval_ns) {
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof attr,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .config2 = POLLED_MARK,
        .freq = 1,
        .sample_freq = max_u64((NS_PER_SECOND + interval_ns / 2) / interval_ns, 1),
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD |
                       (sampling->fields & SERVED_FIELDS) |
                       (sampling->off_cpu ? PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_CPU : 0U),
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid =
            sampling->chose_clock && sampling->clock >= 0 ? sampling->clock : CLOCK_MONOTONIC};
    set_stacks(&attr, sampling);
    struct perf_event_attr waits = attr;
    attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = 1;
    header_add_id(header, header_add_event(header, &attr, "cpu-clock"), 1);
    if (!sampling->off_cpu)
        return;
    waits.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
    waits.config1 = OFF_CPU_MARK;
    waits.context_switch = 1;
    waits.freq = 0;
    waits.sample_period = 1;
    waits.sample_type &= ~(uint64_t)PERF_SAMPLE_PERIOD;
    header_add_id(header, header_add_event(header, &waits, "context-switches"), 2);
}

static struct error *start(struct sample_source *source) {
    return tracer_start(ptrace_source_of(source)->tracer);
}

static struct error *enable(struct sample_source *source, const struct event *event, bool on) {
    tracer_enable(ptrace_source_of(source)->tracer, !event || !event->index, !event || event->index,
                  on);
    return NULL;
}

static void stop(struct sample_source *source) {
    tracer_stop(ptrace_source_of(source)->tracer);
}

static void finish(struct sample_source *source) {
    source->losses = tracer_finish(ptrace_source_of(source)->tracer);
}

static void destroy(struct sample_source *source) {
    struct ptrace_source *own = ptrace_source_of(source);
    transcriber_destroy(own->transcriber);
    tracer_destroy(own->tracer);
    header_deinit(&own->header);
    free(own);
}

static void filter(struct sample_source *source, struct block *block) {
    if (block_is_journal(block))
        transcribe(ptrace_source_of(source)->transcriber, block);
}

struct error *ptrace_source_open(const struct source_setup *setup, struct sample_source **source) {
    static const struct source_methods methods = {.start = start,
                                                  .enable = enable,
                                                  .stop = stop,
                                                  .finish = finish,
                                                  .destroy = destroy,
                                                  .filter = filter};
    struct sampling_options *sampling = setup->sampling;
    TRY(take_event_terms(sampling));
    TRY(check_setup(setup));
    target_note_children(setup->target, setup->notes);
    struct ptrace_source *own = NEW(struct ptrace_source);
    struct header *header = &own->header;
    uint64_t interval = tracer_interval(sampling, setup->notes);
    ptrace_add_events(header, sampling, interval);
    host_describe(setup->target->kernel, header);
    source_describe_clock(header);

    const struct event *sampled = header->events.items[0];
    bool unwinds = event_is_unwound(sampled);
    struct tracer_options options = {
        .watcher = {.interval_ns = interval,
                    .stack_bytes = unwinds ? PTRACE_LARGEST_STACK : sampled->attr.sample_stack_user,
                    .reads_python = unwinds && !sampling->no_runtime_flags,
                    .records_queueing = true,
                    .adapts_rate = !sampling->frequency && !sampling->period},
        .sampled = sampled,
        .waits = sampling->off_cpu ? header->events.items[1] : NULL};
    own->base = (struct sample_source){.methods = &methods, .header = header};
    own->tracer = tracer_create(setup, &options);
    own->transcriber = transcriber_create(header, setup->held);
    *source = &own->base;
    return NULL;
}
