// One HTML file that shows a profile or a comparison, offline. Its source is in web/.
#pragma once

#include "analysis/diff/diff.h"
#include "view/export/export.h"

// The profile must be BY_PID and BY_TID, and have a timeline.
void page_write(const struct export_request *request, struct output *out);

// A differential flame graph. Both profiles must have STACKS_FULL.
void page_write_diff(const struct diff *diff, const struct caption *caption, struct output *out);
