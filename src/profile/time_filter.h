// The spans of --time.
#pragma once

#include "base/containers/vec.h"
#include "base/error.h"

struct time_span {
    uint64_t first, last; // both included
    double from, to;      // as shares of the recording, if it was given in percent
    bool in_percent;
};

typedef VEC(struct time_span) time_span_vec;

// "START,STOP" in seconds, either of which may be left out, several with spaces between them; or
// "10%/2,0%-5%,20%".
MUST_USE struct error *time_spans_parse(const char *text, time_span_vec *spans);
// Gives those in percent their times.
void time_spans_fit(time_span_vec *spans, uint64_t first_sample, uint64_t last_sample);
