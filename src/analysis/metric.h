// Formulas over the scaled counts of events, such as ipc=instructions/cycles.
#pragma once

#include "stream/stream.h"

enum {
    // With fewer, the sampling error of a count is above 18%.
    METRIC_LEAST_SAMPLES = 30
};

struct metric {
    char *name, *formula;
    VEC(struct metric_step) steps; // operands before their operator
    u32_vec events;                // that the steps name
};

typedef VEC(struct metric) metric_vec;

void metrics_deinit(metric_vec *metrics);

// Adds "NAME=FORMULA": numbers, events, + - * / and brackets. Events are numbered as in `names`.
// One that is named without its PMU or modifiers stands for the sum of all that match.
MUST_USE struct error *metrics_add(metric_vec *metrics, const char *text, const string_vec *names);
// Adds instructions per cycle and the miss rates whose events are there, unless their names are.
void metrics_add_usual(metric_vec *metrics, const string_vec *names);

bool metric_uses(const struct metric *metric, uint32_t event);

struct metric_value {
    double value;     // NaN or infinite after a division by zero
    bool few_samples; // of one of its events
};

// `weights` has an item for each of the names.
struct metric_value metric_evaluate(const struct metric *metric, const struct weights *weights);
