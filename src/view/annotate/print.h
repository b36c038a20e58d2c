// An annotation as text and as JSON.
#pragma once

#include "view/annotate/listing.h"
#include "view/json.h"

// What the columns of a listing hold.
struct annotation_measure {
    enum {
        SHOW_PERCENT,
        SHOW_SAMPLES,
        SHOW_PERIOD
    } unit;
    bool of_event; // a percentage is of the whole event, and not of the function
    bool of_hits;  // a percentage compares numbers of samples, and not their periods
};

struct annotation_style {
    struct listing_options listing;
    struct annotation_measure measure;
    bool colour, no_remarks;
};

// `function` is the whole of which a local percentage is taken.
static inline double measure_percent(const struct annotation_measure *measure,
                                     const struct annotation *annotation,
                                     const struct weights *part, const struct weights *function) {
    const struct weights *whole = measure->of_event ? &annotation->event_total : function;
    if (!measure->of_hits)
        return weights_percent(part, whole);
    return whole->samples ? 100.0 * (double)part->samples / (double)whole->samples : 0;
}

void annotation_print(const struct annotation *annotation, const struct annotation_style *style,
                      struct output *out);
// perf's layout, which other programs parse: "PERCENT : ADDRESS: INSTRUCTION" for every
// instruction, and no calls. The annotations are of one function, and each gives a column for its
// event.
void annotation_print_columns(struct annotation *const *annotations, size_t count,
                              const struct annotation_style *style, struct output *out);
// One element of an array.
void annotation_json(const struct annotation *annotation, struct json *json);
