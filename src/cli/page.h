// Writes the HTML page, for the commands that offer one.
#pragma once

#include "analysis/diff/diff.h"

// Both profiles must have STACKS_FULL.
MUST_USE struct error *page_save_diff(const struct diff *diff, const char *path);
