#include "record/source/perf/ring_plan.h"

#include <inttypes.h>
#include <linux/capability.h>
#include <unistd.h>

#include "events/open/refusal.h"

enum {
    USUAL_RING = 2 << 20,
    LARGEST_CHOSEN_RING = 16 << 20,
    SMALLEST_CHOSEN_RING = 512 << 10,
    SMALLEST_SIDE_BAND = 64 << 10,
    ALL_RINGS = 256 << 20,
    RING_FILLS_A_SECOND = 8,
    GUESSED_RATE = 10000, // of an event with a period

    FEW_COPIES = 32,    // in a ring: below this, waking when it is half full is too late
    FEWEST_COPIES = 16, // below this, default copies are shortened
    SHORTEST_COPY = 4096,
    EARLY_WAKING = 8 // at this fraction of the ring
};

uint64_t ring_allowance(const struct kernel *kernel, size_t cpus, uint64_t memlock) {
    struct privileges have = privileges_of(kernel);
    AUTO_FREE char *status = kernel_text(kernel, "/proc/self/status");
    bool may_lock =
        !have.user_namespace && status_field(status, "CapEff", 16, 0) >> CAP_IPC_LOCK & 1;
    if (may_lock || have.paranoid < 0 || memlock == UINT64_MAX)
        return UINT64_MAX;
    return ((uint64_t)kernel_setting(kernel, "perf_event_mlock_kb", 516) << 10) + memlock / cpus;
}

static uint64_t needed_size(const struct event_list *events) {
    uint64_t bytes_a_second = 0;
    VEC_EACH (spec, &events->specs) {
        const struct perf_event_attr *attr = &(*spec)->event.attr;
        bytes_a_second += attr->sample_stack_user * (attr->freq ? attr->sample_freq : GUESSED_RATE);
    }
    return bytes_a_second / RING_FILLS_A_SECOND;
}

static uint64_t wanted_size(const struct sampling_options *options, size_t cpus) {
    if (options->ring_size)
        return options->ring_size;
    uint64_t needed = needed_size(&options->events), size = USUAL_RING;
    while (size < needed && size < LARGEST_CHOSEN_RING)
        size *= 2;
    while (size * cpus > ALL_RINGS && size > SMALLEST_CHOSEN_RING)
        size /= 2;
    return size;
}

static uint64_t smallest_side_band(void) {
    return max_u64(SMALLEST_SIDE_BAND, (uint64_t)getpagesize());
}

// At the usual size, two rings of samples and two of these just fit an ordinary user's allowance.
static uint64_t side_band_beside(uint64_t samples) {
    return max_u64(max_u64(min_u64(samples / 4, 256 << 10), samples / 16), smallest_side_band());
}

// Each ring has a page of its own in front.
static uint64_t locked_bytes(uint64_t samples, uint64_t side_band) {
    return samples + side_band + 2 * (uint64_t)getpagesize();
}

static uint64_t mlock_kb_for(uint64_t samples) {
    return locked_bytes(samples, side_band_beside(samples)) >> 10;
}

bool ring_plan_shrink(struct ring_plan *plan) {
    if (!plan->needed_mlock_kb)
        plan->needed_mlock_kb = mlock_kb_for(plan->samples);
    if (plan->side_band > max_u64(smallest_side_band(), plan->samples / 16)) {
        plan->side_band /= 2;
        return true;
    }
    if (plan->samples <= plan->smallest)
        return false;
    plan->samples /= 2;
    plan->side_band = side_band_beside(plan->samples);
    return true;
}

static bool has_default_copy(const struct sampling_options *options,
                             const struct event_spec *spec) {
    return spec->event.attr.sample_stack_user && options->call_graph.mode != CALL_GRAPH_DWARF &&
           !options->call_graph.size && !spec->stack_size && !spec->call_graph;
}

// Returns the size that they had, or 0 if there are none.
static uint32_t set_default_copies(struct sampling_options *options, uint32_t size) {
    uint32_t before = 0;
    VEC_EACH (spec, &options->events.specs) {
        if (has_default_copy(options, *spec)) {
            before = (*spec)->event.attr.sample_stack_user;
            (*spec)->event.attr.sample_stack_user = size;
        }
    }
    return before;
}

// The kernel stops copying at the stack's end, so longer copies cost little but room in the ring.
static void lengthen_copies_if_roomy(struct sampling_options *options, size_t cpus,
                                     uint64_t allowance) {
    uint32_t usual = set_default_copies(options, LARGEST_STACK_COPY);
    uint64_t ring = wanted_size(options, cpus);
    if (ring < needed_size(&options->events) || ring < FEW_COPIES * (uint64_t)LARGEST_STACK_COPY ||
        locked_bytes(ring, side_band_beside(ring)) > allowance)
        set_default_copies(options, usual);
}

// Returns the size to which copies were shortened, or 0.
static uint32_t fit_events(struct sampling_options *options, uint64_t ring) {
    uint64_t copy = sampling_longest_copy(options);
    VEC_EACH (spec, &options->events.specs) {
        struct perf_event_attr *attr = &(*spec)->event.attr;
        if (ring < FEW_COPIES * copy) {
            attr->watermark = 1;
            attr->wakeup_watermark = (uint32_t)(ring / EARLY_WAKING);
        }
    }
    uint32_t shorter = (uint32_t)max_u64(ring / FEW_COPIES, SHORTEST_COPY);
    return ring < FEWEST_COPIES * copy && set_default_copies(options, shorter) ? shorter : 0;
}

struct error *ring_plan_make(struct sampling_options *options, size_t cpus, uint64_t allowance,
                             struct notes *notes, struct ring_plan *plan) {
    lengthen_copies_if_roomy(options, cpus, allowance);
    uint64_t copy = sampling_longest_copy(options);
    uint64_t wanted = wanted_size(options, cpus);
    *plan = (struct ring_plan){.samples = wanted,
                               .side_band = side_band_beside(wanted),
                               .smallest = (uint64_t)getpagesize()};
    while (plan->smallest <= copy)
        plan->smallest *= 2;
    if (wanted < plan->smallest)
        return error_new("-m leaves no room for one sample with its stack; give at least %" PRIu64
                         "K",
                         plan->smallest >> 10);
    while (locked_bytes(plan->samples, plan->side_band) > allowance && ring_plan_shrink(plan))
        continue;
    if (plan->samples == wanted)
        plan->needed_mlock_kb = locked_bytes(2 * wanted, smallest_side_band()) > allowance
                                    ? mlock_kb_for(2 * wanted)
                                    : 0;

    uint32_t shortened = fit_events(options, plan->samples);
    AUTO_FREE char *effect =
        shortened ? str_format(", so %u KB of each stack are copied instead of %" PRIu64,
                               shortened >> 10, copy >> 10)
                  : str_copy("");
    if (plan->samples < wanted && (options->ring_size || plan->samples < FEW_COPIES * copy))
        notes_add(notes,
                  "going on with smaller buffers: this user may lock only %" PRIu64 " KB for each "
                  "CPU's samples%s; run: sudo sysctl kernel.perf_event_mlock_kb=%" PRIu64,
                  plan->samples >> 10, effect, plan->needed_mlock_kb);
    else if (shortened)
        notes_add(notes, "-m gives a small ring buffer%s; --call-graph auto,BYTES sets that size",
                  effect);
    return NULL;
}
