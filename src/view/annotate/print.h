// An annotation as text and as JSON.
#pragma once

#include "view/annotate/listing.h"
#include "view/json.h"

struct annotation_style {
    struct listing_options listing;
    bool colour, no_remarks;
};

void annotation_print(const struct annotation *annotation, const struct annotation_style *style,
                      struct output *out);
// perf's layout, which other programs parse: "PERCENT : ADDRESS: INSTRUCTION" for every
// instruction, and no calls. The annotations are of one function, and each gives a column for its
// event.
void annotation_print_columns(struct annotation *const *annotations, size_t count,
                              const struct annotation_style *style, struct output *out);
// One element of an array.
void annotation_json(const struct annotation *annotation, struct json *json);
