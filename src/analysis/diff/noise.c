#include "analysis/diff/noise.h"

#include <math.h>

// Only the events that were not sampled are uncertain: with a period of 1 the count is exact.
double noise_variance(const struct weights *weights, double value) {
    if (!weights->samples || weights->scaled <= weights->samples)
        return 0;
    double unsampled = 1 - (double)weights->samples / (double)weights->scaled;
    return value * value / (double)weights->samples * unsampled;
}

// What one sample weighs, or would have weighed if the row had one.
static double grain(const struct diff_amount *amount, const struct diff_amount *total) {
    const struct diff_amount *known = amount->value > 0 ? amount : total;
    return known->value > 0 ? known->variance / known->value : 0;
}

// A row that a coarse recording missed shows no variance there. So the variance is also worked out
// from the amount that both sides would have if nothing had changed, and the larger one counts.
static double variance_of_change(const struct diff_row *row, const struct diff_row *total) {
    const struct diff_amount *old = &row->sides[SIDE_OLD], *new = &row->sides[SIDE_NEW];
    double if_unchanged = old->value * grain(new, &total->sides[SIDE_NEW]) +
                          new->value *grain(old, &total->sides[SIDE_OLD]);
    return fmax(old->variance + new->variance, if_unchanged);
}

static double variance_of_share_change(const struct diff_row *row, const struct diff_row *total) {
    double variance = 0, share = 0;
    for (int side = 0; side < SIDES; side++) {
        const struct diff_amount *whole = &total->sides[side];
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

static bool exceeds_error(struct diff_change change) {
    return fabs(change.size) > change.error;
}

void noise_judge(struct diff_row *row, const struct diff_row *total, enum diff_measure measure) {
    for (int side = 0; side < SIDES; side++) {
        double whole = total->sides[side].value;
        row->sides[side].percent = whole > 0 ? row->sides[side].value / whole * 100 : 0;
    }
    row->share_change = (struct diff_change){
        row->sides[SIDE_NEW].percent - row->sides[SIDE_OLD].percent,
        DIFF_STANDARD_ERRORS * 100 * sqrt(variance_of_share_change(row, total))};
    row->change = (struct diff_change){row->sides[SIDE_NEW].value - row->sides[SIDE_OLD].value,
                                       DIFF_STANDARD_ERRORS * sqrt(variance_of_change(row, total))};
    if (measure == MEASURE_SHARE && row != total)
        row->change = row->share_change;
    if (!exceeds_error(row->change))
        row->verdict = VERDICT_NOISE;
    else if (row == total || exceeds_error(row->share_change))
        row->verdict = VERDICT_CHANGED;
    else
        row->verdict = VERDICT_WITH_TOTAL;
}
