// What the HTML page and the SVG need from the command line.
#pragma once

#include "analysis/diff/diff.h"
#include "view/export/export.h"

// The text of the filters is kept in `storage`.
struct caption caption_of(const struct profile *profile, struct output *storage);

// Both profiles must have STACKS_FULL.
MUST_USE struct error *page_save_diff(const struct diff *diff, const char *path);
