// The records other than samples, as `perf script --show-*-events` prints them.
#pragma once

#include "base/output.h"
#include "perfdata/record.h"

// "PERF_RECORD_COMM exec: sleep:12/12", with its newline.
void record_text_print(const struct record *record, struct output *out);
