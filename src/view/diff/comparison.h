// The result of `assay compare` as text, as Markdown and as JSON.
#pragma once

#include "analysis/diff/comparison.h"
#include "view/diff/print.h"

// `diff` is that of the commands' recordings.
void comparison_print(const struct comparison *comparison, const struct diff *diff,
                      const struct diff_style *style, struct output *out);
void comparison_print_json(const struct comparison *comparison, const struct diff *diff,
                           const struct diff_style *style, struct output *out);
