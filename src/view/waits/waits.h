// What `assay waits` prints, as text or as JSON.
#pragma once

#include "analysis/waits/critical_path.h"
#include "analysis/waits/wait_rows.h"

struct waits_view {
    const struct history *history;
    wait_row_vec rows;
    bool shows_longest, shows_path; // text has these in place of the rows
    single_wait_vec longest;
    path_step_vec path;
    bool everything; // text is not cut to a screen
};

void waits_print_text(const struct waits_view *view, struct output *out);
void waits_print_json(const struct waits_view *view, struct output *out);

// The text's parts.
void wait_table_print(const struct waits_view *view, struct output *out);
void critical_path_print(const struct waits_view *view, struct output *out);
