#include "analysis/diff/comparison.h"

#include <math.h>

#include "analysis/diff/noise.h"
#include "analysis/diff/spread.h"
#include "base/clock.h"

enum {
    FIRST_LOOK = 5,
    FINE_PERCENT = 1, // an error that needs no more runs
    // The kernel keeps resident sizes in per-CPU counters, which it adds up in batches of 32 pages.
    MEMORY_RESOLUTION = 128 << 10
};

void comparison_deinit(struct comparison *comparison) {
    vec_free(&comparison->measures);
}

static size_t look_after(size_t rounds) {
    return rounds + (rounds + 1) / 2;
}

unsigned comparison_looks(const struct comparison *comparison) {
    unsigned looks = 1;
    for (size_t rounds = FIRST_LOOK; rounds < comparison->most_rounds; rounds = look_after(rounds))
        looks++;
    return looks;
}

bool comparison_is_at_look(const struct comparison *comparison) {
    size_t rounds = FIRST_LOOK;
    while (rounds < comparison->rounds)
        rounds = look_after(rounds);
    return rounds == comparison->rounds;
}

static void add_usage_measures(struct comparison *comparison) {
    static const struct compared_measure measures[COMPARED_EVENTS] = {
        {"wall_ns", "Wall time", QUANTITY_TIME, .resolution = NS_PER_US},
        {"cpu_ns", "CPU time", QUANTITY_TIME, .resolution = NS_PER_US},
        {"peak_rss_bytes", "Peak memory", QUANTITY_BYTES, .resolution = MEMORY_RESOLUTION}};
    for (size_t i = 0; i < COUNT_OF(measures); i++)
        vec_push(&comparison->measures, measures[i]);
}

static struct compared_measure *measure_of_event(struct comparison *comparison,
                                                 const struct event_spec *spec) {
    const char *name = spec->event.name;
    VEC_EACH (measure, &comparison->measures)
        if (measure->name == name)
            return measure;
    struct compared_measure measure = {name, name, QUANTITY_COUNT, .resolution = 1};
    if (spec->tool || event_is_clock(&spec->event))
        measure.quantity = spec->tool == TOOL_PEAK_MEMORY ? QUANTITY_BYTES : QUANTITY_TIME;
    vec_push(&comparison->measures, measure);
    return vec_last(&comparison->measures);
}

static void add_run(struct comparison *comparison, int side, const struct totals *run) {
    struct compared_measure *measures = comparison->measures.items;
    average_add(&measures[COMPARED_WALL].sides[side], (double)run->last.elapsed_ns);
    average_add(&measures[COMPARED_CPU].sides[side],
                (double)(run->last.user_ns + run->last.system_ns));
    average_add(&measures[COMPARED_MEMORY].sides[side], (double)run->last.peak_bytes);
    MAP_EACH (struct count, count, &run->rows) {
        if (!count->value.count)
            continue;
        struct compared_measure *measure = measure_of_event(comparison, count->spec);
        measure->multiplexed |= count_share(count) < 1;
        average_add(&measure->sides[side], count->value.mean);
    }
}

// Runs can agree exactly just because values move in steps, so half a step is the least spread.
static struct spread spread_of(const struct compared_measure *measure, int side) {
    const struct average *values = &measure->sides[side];
    return (struct spread){values->count, fmax(values->squares / (double)(values->count - 1),
                                               pow(measure->resolution / 2, 2))};
}

static void judge(struct compared_measure *measure, double risk) {
    const struct average *old = &measure->sides[SIDE_OLD], *new = &measure->sides[SIDE_NEW];
    measure->change = (struct diff_change){new->mean - old->mean, INFINITY};
    if (old->count > 1 && new->count > 1)
        measure->change.error =
            spread_error(spread_of(measure, SIDE_OLD), spread_of(measure, SIDE_NEW), risk);
    measure->verdict =
        fabs(measure->change.size) > measure->change.error ? VERDICT_CHANGED : VERDICT_NOISE;
}

void comparison_add_round(struct comparison *comparison, const struct totals runs[SIDES]) {
    if (!comparison->rounds++)
        add_usage_measures(comparison);
    for (int side = 0; side < SIDES; side++)
        add_run(comparison, side, &runs[side]);
    double shares = (double)(comparison_looks(comparison) * comparison->measures.count);
    VEC_EACH (measure, &comparison->measures)
        judge(measure, FALSE_ALARM_RISK / shares);
}

static bool is_clear(const struct compared_measure *measure, double fail_above) {
    double change = compared_percent(measure, measure->change.size);
    double error = compared_percent(measure, measure->change.error);
    if (!isnan(fail_above))
        return fabs(change - fail_above) > error;
    return error <= fmax(FINE_PERCENT, fabs(change) / 2);
}

// A command that mostly waits has too little CPU time for a change in it to matter.
static bool cpu_matters(const struct comparison *comparison) {
    const struct compared_measure *wall = &comparison->measures.items[COMPARED_WALL];
    const struct compared_measure *cpu = &comparison->measures.items[COMPARED_CPU];
    return !isnan(comparison->fail_above) ||
           compared_percent(wall, fabs(cpu->change.size) + cpu->change.error) > FINE_PERCENT;
}

bool comparison_times_are_clear(const struct comparison *comparison) {
    const struct compared_measure *measures = comparison->measures.items;
    return is_clear(&measures[COMPARED_WALL], comparison->fail_above) &&
           (is_clear(&measures[COMPARED_CPU], comparison->fail_above) || !cpu_matters(comparison));
}

bool comparison_is_explained(const struct comparison *comparison, const struct diff *diff) {
    const struct compared_measure *cpu = &comparison->measures.items[COMPARED_CPU];
    double explained = 0;
    VEC_EACH (row, &diff->rows)
        if (row->verdict == VERDICT_CHANGED && (row->change.size > 0) == (cpu->change.size > 0))
            explained += fabs(row->change.size);
    return cpu->verdict == VERDICT_NOISE || !cpu_matters(comparison) ||
           explained >= fabs(cpu->change.size) / 2;
}

const struct compared_measure *comparison_failure(const struct comparison *comparison) {
    for (size_t i = COMPARED_WALL; i <= COMPARED_CPU; i++) {
        const struct compared_measure *measure = &comparison->measures.items[i];
        if (compared_percent(measure, measure->change.size - measure->change.error) >
            comparison->fail_above)
            return measure;
    }
    return NULL;
}
