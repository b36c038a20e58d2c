#include "analysis/diff/noise.h"

#include <assert.h>
#include <math.h>

#include "analysis/diff/spread.h"

// So that of hundreds of unchanged rows about one exceeds its sampling error.
#define STANDARD_ERRORS 3.0

// Only the events that were not sampled are uncertain: with a period of 1 the count is exact.
static double sampling_variance(const struct weights *weights, double value) {
    if (!weights->samples || weights->scaled <= weights->samples)
        return 0;
    double unsampled = 1 - (double)weights->samples / (double)weights->scaled;
    return value * value / (double)weights->samples * unsampled;
}

static struct run_sums with_latest(struct run_sums sums, const double_vec *run_totals) {
    if (sums.in_latest > 0) {
        double share = 100 * sums.in_latest / run_totals->items[sums.latest];
        sums.squares += sums.in_latest * sums.in_latest;
        sums.shares += share;
        sums.share_squares += share * share;
    }
    sums.in_latest = 0;
    return sums;
}

void noise_add(struct diff_amount *amount, const double_vec *run_totals,
               const struct run_part *part) {
    assert(part->run >= amount->runs.latest && part->run < run_totals->count);
    if (part->run != amount->runs.latest)
        amount->runs = with_latest(amount->runs, run_totals);
    amount->runs.latest = part->run;
    amount->runs.in_latest += part->value;
    double of_mean = part->value / (double)run_totals->count;
    weights_add(&amount->weights, &part->weights);
    amount->value += of_mean;
    if (!part->timed) {
        amount->sampled += of_mean;
        amount->variance += sampling_variance(&part->weights, of_mean);
    }
}

// What one sample adds to the row's value, or would have added if the row had one.
static double grain(const struct diff *diff, const struct diff_row *row, int side) {
    const struct diff_amount *known =
        row->sides[side].sampled > 0 ? &row->sides[side] : &diff->total.sides[side];
    return known->sampled > 0 ? known->variance / known->sampled : 0;
}

// A row that a coarse recording missed shows no variance there. So the variance is also worked out
// from the amount that both sides would have if nothing had changed, and the larger one counts.
static double variance_of_change(const struct diff *diff, const struct diff_row *row) {
    const struct diff_amount *old = &row->sides[SIDE_OLD], *new = &row->sides[SIDE_NEW];
    double if_unchanged =
        grain(diff, row, SIDE_NEW) * old->sampled + grain(diff, row, SIDE_OLD) * new->sampled;
    return fmax(old->variance + new->variance, if_unchanged);
}

static double variance_of_share_change(const struct diff *diff, const struct diff_row *row) {
    double variance = 0, share = 0;
    for (int side = 0; side < SIDES; side++) {
        const struct diff_amount *whole = &diff->total.sides[side];
        if (whole->value <= 0)
            continue;
        double spread = whole->variance / (whole->value * whole->value);
        variance += spread;
        // The side with more samples has more say in the share that both would have.
        share += spread * row->sides[SIDES - 1 - side].percent / 100;
    }
    share = variance > 0 ? share / variance : 0;
    return fmax(share * (1 - share), 0) * variance;
}

static void set_sampling_errors(const struct diff *diff, struct diff_row *row) {
    row->change.error = STANDARD_ERRORS * sqrt(variance_of_change(diff, row));
    row->share_change.error = STANDARD_ERRORS * 100 * sqrt(variance_of_share_change(diff, row));
}

static double risk_of(const struct diff *diff, const struct diff_row *row) {
    double size = row->sides[SIDE_OLD].value + row->sides[SIDE_NEW].value;
    double by_size = diff->sum_of_rows > 0 ? size / diff->sum_of_rows : 0;
    double of_rows = (by_size + 1 / (double)max_u64(diff->rows.count, 1)) / 2;
    // The total counts as much as half of all rows.
    return FALSE_ALARM_RISK / (double)max_u64(diff->options.looks, 1) *
           (row == &diff->total ? 1.0 / 3 : of_rows * 2 / 3);
}

// Runs can agree exactly, because samples are whole. So each run is taken to be uncertain by at
// least one sample, or by its sampling error if that is less.
static double least_error(const struct diff *diff, const struct diff_row *row, double risk) {
    double variance = 0;
    for (int side = 0; side < SIDES; side++)
        variance += pow(grain(diff, row, side), 2) * (double)diff_runs(diff, side);
    return student_t_critical(INFINITY, risk) * sqrt(fmin(variance, variance_of_change(diff, row)));
}

static void set_spread_errors(const struct diff *diff, struct diff_row *row) {
    struct spread values[SIDES], shares[SIDES];
    for (int side = 0; side < SIDES; side++) {
        struct run_sums sums = with_latest(row->sides[side].runs, &diff->run_totals[side]);
        size_t runs = diff_runs(diff, side);
        values[side] = spread_of_sums(runs, row->sides[side].value, sums.squares);
        shares[side] = spread_of_sums(runs, sums.shares / (double)runs, sums.share_squares);
    }
    double risk = risk_of(diff, row), least = least_error(diff, row, risk);
    double whole = fmax(diff->total.sides[SIDE_OLD].value, diff->total.sides[SIDE_NEW].value);
    row->change.error = fmax(spread_error(values[SIDE_OLD], values[SIDE_NEW], risk), least);
    row->share_change.error = fmax(spread_error(shares[SIDE_OLD], shares[SIDE_NEW], risk),
                                   whole > 0 ? 100 * least / whole : 0);
}

// Sums of doubles differ in their last digits even where every count is exact.
static bool exceeds_error(struct diff_change change) {
    return fabs(change.size) > change.error + 1e-6;
}

void noise_judge(const struct diff *diff, struct diff_row *row) {
    struct diff_amount *old = &row->sides[SIDE_OLD], *new = &row->sides[SIDE_NEW];
    for (int side = 0; side < SIDES; side++) {
        double whole = diff->total.sides[side].value;
        row->sides[side].percent = whole > 0 ? row->sides[side].value / whole * 100 : 0;
    }
    row->change.size = new->value - old->value;
    row->share_change.size = new->percent - old->percent;
    (diff_sees_spread(diff) ? set_spread_errors : set_sampling_errors)(diff, row);
    bool is_total = row == &diff->total;
    if (diff->options.measure == MEASURE_SHARE && !is_total)
        row->change = row->share_change;
    // Where the spread is known, a machine whose speed varies is in the error already.
    if (!exceeds_error(row->change))
        row->verdict = VERDICT_NOISE;
    else if (is_total || diff_sees_spread(diff) || exceeds_error(row->share_change))
        row->verdict = VERDICT_CHANGED;
    else
        row->verdict = VERDICT_WITH_TOTAL;
}
