#include "record/source/perf/sampler.h"

#include <errno.h>
#include <inttypes.h>

#include "events/open/refusal.h"
#include "events/tracepoints.h"
#include "perfdata/attr.h"
#include "record/source/source.h"
#include "target/host.h"

// Mappings matter wherever and in whichever cgroup they were made.
static struct error *open_tracker(struct sampler *sampler, const struct sampling_options *options,
                                  const struct target *target) {
    AUTO_VEC u32_vec cpus = {0};
    TRY(cpus_online(target->kernel, &cpus));
    struct target everywhere = *target;
    everywhere.cpus = cpus;
    everywhere.chose_cpus = false;
    everywhere.cgroups.count = 0;
    sampling_add_tracker(options, target, &sampler->tracker_list);
    return counters_open(&sampler->tracker_list, &everywhere,
                         (struct counters_options){.per_cpu = true}, sampler->notes,
                         &sampler->tracker);
}

// At a switch between a task and a child that inherited all of its events, the kernel swaps their
// events, and the count of whoever then exits with the original goes unreported. One event that is
// not inherited prevents the swap.
static struct error *open_anchor(struct sampler *sampler, const struct target *target) {
    struct event_spec *spec =
        event_list_add(&sampler->anchor_list, "dummy:u", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
    spec->event.attr.exclude_kernel = spec->event.attr.exclude_hv = 1;
    return counters_open(&sampler->anchor_list, target, (struct counters_options){0},
                         sampler->notes, &sampler->anchor);
}

static void take_over_tracking(struct perf_event_attr *attr,
                               const struct perf_event_attr *tracker) {
    attr->mmap = tracker->mmap;
    attr->mmap2 = tracker->mmap2;
    attr->mmap_data = tracker->mmap_data;
    attr->build_id = tracker->build_id;
    attr->comm = tracker->comm;
    attr->comm_exec = tracker->comm_exec;
    attr->task = tracker->task;
    attr->ksymbol = tracker->ksymbol;
    attr->namespaces = tracker->namespaces;
    attr->cgroup = tracker->cgroup;
}

static void describe_events(struct sampler *sampler, const struct target *target) {
    struct header *header = &sampler->header;
    const struct event_list *list = sampler->counters->list;
    VEC_EACH (spec, &list->specs) {
        struct perf_event_attr attr = (*spec)->event.attr;
        if (!header->events.count)
            take_over_tracking(&attr, &sampler->tracker_list.specs.items[0]->event.attr);
        header_add_event(header, &attr, (*spec)->event.name)->cpu_wide = (*spec)->event.cpu_wide;
    }
    VEC_EACH (spec, &list->specs) {
        const struct event *event = &(*spec)->event;
        if (event->group_size > 1)
            header_set_group(header, event->index, event->group_size, event->group_name);
    }
    VEC_EACH (counter, &sampler->counters->all) {
        struct id_place place = {.id = counter->id, .cpu = counter->cpu, .tid = counter->tid};
        while (place.ring < target->cpus.count &&
               (int32_t)target->cpus.items[place.ring] < place.cpu)
            place.ring++;
        header_add_id(header, header->events.items[counter->event], counter->id);
        vec_push(&header->id_places, place);
    }
    // With one event, records carry no id unless the user asked for it.
    if (header->events.items[0]->attr.sample_type & PERF_SAMPLE_IDENTIFIER)
        VEC_EACH (counter, &sampler->tracker->all)
            header_add_id(header, header->events.items[0], counter->id);
    if (target->kind == TARGET_CPUS)
        header->cpus_recorded = (uint32_t)target->cpus.count;
}

static struct error *describe_tracepoints(struct sampler *sampler) {
    AUTO_OUTPUT struct output formats = {0};
    TRY(tracing_data_write(sampler->counters->kernel, sampler->counters->list, &formats));
    sampler->header.tracing_data.size = formats.size;
    if (formats.size)
        sampler->header.tracing_data.bytes = (uint8_t *)output_take(&formats);
    return NULL;
}

// A precise sample's address is captured by the CPU, and its stack by a later interrupt.
static void warn_of_precision(const struct sampler *sampler) {
    VEC_EACH (event, &sampler->header.events)
        if ((*event)->attr.precise_ip && (*event)->attr.sample_stack_user &&
            event_spec_is_hardware(sampler->counters->list->specs.items[(*event)->index]))
            notes_add(sampler->notes,
                      "%s takes precise samples, whose address can be from an earlier moment than "
                      "the copied stack, so some stacks may be wrong; leave out :p or :P",
                      (*event)->name);
}

struct error *sampler_open(struct sampler *sampler, struct sampling_options *options,
                           const struct target *target, struct notes *notes) {
    sampler->notes = notes;
    struct counters_options how = {.per_cpu = true, .strict_frequency = options->strict_frequency};
    TRY(counters_open(&options->events, target, how, notes, &sampler->counters));
    TRY(open_tracker(sampler, options, target));
    if (options->counts_by_thread && target->kind != TARGET_CPUS)
        TRY(open_anchor(sampler, target));
    describe_events(sampler, target);
    VEC_EACH (event, &sampler->header.events)
        if (!(*event)->ids.count)
            return error_new("%s cannot be counted on any of the chosen CPUs", (*event)->name);
    warn_of_precision(sampler);
    source_describe_clock(&sampler->header);
    host_describe(target->kernel, &sampler->header);
    return describe_tracepoints(sampler);
}

void sampler_deinit(struct sampler *sampler) {
    counters_destroy(sampler->anchor);
    event_list_deinit(&sampler->anchor_list);
    counters_destroy(sampler->tracker);
    counters_destroy(sampler->counters);
    event_list_deinit(&sampler->tracker_list);
    header_deinit(&sampler->header);
}

static int map_both(const struct sampler *sampler, const struct ring_plan *plan, ring_vec *samples,
                    ring_vec *side_band) {
    int errnum = rings_map(side_band, sampler->tracker, plan->side_band);
    if (!errnum)
        errnum = rings_map(samples, sampler->counters, plan->samples);
    if (errnum)
        rings_unmap(side_band);
    return errnum;
}

// A JIT may stamp its code with the CPU's counter, which this turns into the kernel's own clock.
static void describe_cycles(struct header *header, const struct perf_event_mmap_page *page) {
    if (page->cap_user_time_zero && !header->events.items[0]->attr.use_clockid)
        header->cycles_to_time = (struct time_conversion){.known = true,
                                                          .shift = page->time_shift,
                                                          .mult = page->time_mult,
                                                          .zero = page->time_zero};
}

struct error *sampler_map(struct sampler *sampler, struct ring_plan *plan, ring_vec *samples,
                          ring_vec *side_band) {
    uint64_t planned = plan->samples;
    AUTO_FREE char *why = NULL;
    for (int errnum; (errnum = map_both(sampler, plan, samples, side_band));) {
        struct error *refusal = refusal_of_ring(sampler->counters->kernel,
                                                sampler->header.cpus_online, plan->samples, errnum);
        if ((errnum != EPERM && errnum != ENOMEM) || !ring_plan_shrink(plan))
            return refusal;
        why = why ? why : str_copy(refusal->message);
        error_free(refusal);
    }
    if (plan->samples < planned / 2)
        notes_add(sampler->notes, "going on with smaller buffers, of %" PRIu64 " KB: %s",
                  plan->samples >> 10, why);
    if (samples->count)
        describe_cycles(&sampler->header, samples->items[0].control);
    TRY(rings_connect(side_band, sampler->tracker));
    return rings_connect(samples, sampler->counters);
}
