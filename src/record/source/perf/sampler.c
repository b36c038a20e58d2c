#include "record/source/perf/sampler.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"
#include "events/open/refusal.h"
#include "events/tracepoints.h"
#include "perfdata/attr.h"
#include "target/host.h"

enum {
    USUAL_RING = 2 << 20,
    LARGEST_CHOSEN_RING = 16 << 20,
    SMALLEST_CHOSEN_RING = 512 << 10,
    ALL_RINGS = 256 << 20,
    RING_FILLS_A_SECOND = 8,
    GUESSED_RATE = 10000 // of an event with a period
};

#define MULTIPLEXED_BELOW 0.95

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

static void describe_clock(struct header *header) {
    const struct perf_event_attr *attr = &header->events.items[0]->attr;
    struct timespec resolution;
    if (!attr->use_clockid || clock_getres(attr->clockid, &resolution) < 0)
        return;
    header->clock_id = (uint32_t)attr->clockid;
    header->clock_resolution_ns = (uint64_t)resolution.tv_nsec;
    header->wall_clock_ns = clock_ns(CLOCK_REALTIME);
    header->sample_clock_ns = clock_ns(attr->clockid);
}

static struct error *describe_tracepoints(struct sampler *sampler) {
    AUTO_OUTPUT struct output formats = {0};
    TRY(tracing_data_write(sampler->counters->kernel, sampler->counters->list, &formats));
    sampler->header.tracing_data.size = formats.size;
    if (formats.size)
        sampler->header.tracing_data.bytes = (uint8_t *)output_take(&formats);
    return NULL;
}

struct error *sampler_open(struct sampler *sampler, struct sampling_options *options,
                           const struct target *target, struct notes *notes) {
    sampler->notes = notes;
    struct counters_options how = {.per_cpu = true, .strict_frequency = options->strict_frequency};
    TRY(counters_open(&options->events, target, how, notes, &sampler->counters));
    TRY(open_tracker(sampler, options, target));
    describe_events(sampler, target);
    VEC_EACH (event, &sampler->header.events)
        if (!(*event)->ids.count)
            return error_new("%s cannot be counted on any of the chosen CPUs", (*event)->name);
    describe_clock(&sampler->header);
    host_describe(target->kernel, &sampler->header);
    return describe_tracepoints(sampler);
}

void sampler_deinit(struct sampler *sampler) {
    counters_destroy(sampler->tracker);
    counters_destroy(sampler->counters);
    event_list_deinit(&sampler->tracker_list);
    header_deinit(&sampler->header);
}

static uint64_t wanted_ring_size(const struct header *header) {
    uint64_t bytes_a_second = 0, size = USUAL_RING;
    VEC_EACH (event, &header->events) {
        const struct perf_event_attr *attr = &(*event)->attr;
        bytes_a_second += attr->sample_stack_user * (attr->freq ? attr->sample_freq : GUESSED_RATE);
    }
    while (size < bytes_a_second / RING_FILLS_A_SECOND && size < LARGEST_CHOSEN_RING)
        size *= 2;
    while (size * header->cpus_online > ALL_RINGS && size > SMALLEST_CHOSEN_RING)
        size /= 2;
    return size;
}

static uint64_t smallest_ring_size(const struct header *header) {
    uint64_t size = (uint64_t)getpagesize();
    VEC_EACH (event, &header->events)
        while (size <= (*event)->attr.sample_stack_user)
            size *= 2;
    return size;
}

// At the usual size, two rings of samples and two of these just fit an ordinary user's allowance.
static uint64_t side_band_ring_size(uint64_t sample_ring_size) {
    uint64_t size = max_u64(min_u64(sample_ring_size / 4, 256 << 10), sample_ring_size / 16);
    return max_u64(size, max_u64(64 << 10, (uint64_t)getpagesize()));
}

static int map_both(const struct sampler *sampler, uint64_t size, ring_vec *samples,
                    ring_vec *side_band) {
    int errnum = rings_map(side_band, sampler->tracker, side_band_ring_size(size));
    if (!errnum)
        errnum = rings_map(samples, sampler->counters, size);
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

struct error *sampler_map(struct sampler *sampler, uint64_t chosen_size, ring_vec *samples,
                          ring_vec *side_band) {
    const struct kernel *kernel = sampler->counters->kernel;
    uint64_t smallest = smallest_ring_size(&sampler->header);
    uint64_t size = chosen_size ? chosen_size : wanted_ring_size(&sampler->header);
    size_t cpus = sampler->header.cpus_online;
    if (size < smallest)
        return error_new("-m leaves no room for one sample with its stack; give at least %" PRIu64
                         "K",
                         smallest >> 10);
    for (int errnum; (errnum = map_both(sampler, size, samples, side_band)); size /= 2) {
        if (size == smallest || (errnum != EPERM && errnum != ENOMEM))
            return refusal_of_ring(kernel, cpus, size, errnum);
        if (size != chosen_size)
            continue;
        struct error *refusal = refusal_of_ring(kernel, cpus, size, errnum);
        notes_add(sampler->notes, "going on with smaller buffers: %s", refusal->message);
        error_free(refusal);
    }
    if (samples->count)
        describe_cycles(&sampler->header, samples->items[0].control);
    TRY(rings_connect(side_band, sampler->tracker));
    return rings_connect(samples, sampler->counters);
}

uint64_t counters_lost(const struct counters *counters) {
    uint64_t lost = 0;
    VEC_EACH (counter, &counters->all) {
        struct reading reading;
        if (!error_discard(counter_read(counters, counter, &reading)))
            lost += reading.lost;
    }
    return lost;
}

// A task's counter on one CPU is enabled while the task runs on any, so that time counts once.
static double share_counted(const struct counters *counters, uint32_t event) {
    uint64_t running = 0, enabled = 0, of_thread = 0;
    int32_t tid = -1;
    VEC_EACH (counter, &counters->all) {
        struct reading reading;
        if (counter->event != event || error_discard(counter_read(counters, counter, &reading)))
            continue;
        if (counter->tid != tid || tid < 0) {
            enabled += of_thread;
            of_thread = 0;
        }
        tid = counter->tid;
        of_thread = max_u64(of_thread, reading.enabled);
        running += reading.running;
    }
    enabled += of_thread;
    return enabled ? (double)running / (double)enabled : 1;
}

void counters_note_multiplexing(const struct counters *counters, struct notes *notes) {
    VEC_EACH (each, &counters->list->specs) {
        const struct event_spec *spec = *each;
        uint32_t type = spec->event.attr.type;
        // On a hybrid CPU, a task that ran on the other kind of core looks the same.
        bool can_tell = spec->event.cpu_wide || !spec->cpus.count;
        if (!can_tell || type == PERF_TYPE_SOFTWARE || type == PERF_TYPE_TRACEPOINT)
            continue;
        double share = share_counted(counters, spec->event.index);
        if (share < MULTIPLEXED_BELOW)
            notes_add(notes,
                      "%s was multiplexed: it counted %.0f%% of the time, so its totals are too "
                      "low; record with -R to have them scaled",
                      spec->event.name, 100 * share);
    }
}
