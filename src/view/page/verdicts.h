// The change, error and verdict of everything that the page of a comparison can show.
//
// The page does no statistics. Each row, frame and call is a set of samples, which is judged here
// by the code that judges the terminal's rows, and stored under a key that web/compare.js looks up:
//
//     all                       every sample
//     total FUNCTION            the stacks that hold it
//     self RULE FUNCTION        those that count for it: by symbol (0) or by innermost frame (1)
//     call CALLER CALLEE
//     frame NODE                a frame of the top-down graph
//     inverted RULE NODE DEPTH  one of the inverted graph, by the lowest node that a stack starts
//     at
//
// A frame is left out if it has the same samples as its parent. Frames and calls are also left out
// if they are too small to matter, which keeps the page of a large comparison small.
#pragma once

#include "view/json.h"
#include "view/page/model.h"

// Adds the member "verdicts" to an open object. The model's rows must not have been merged yet.
void page_put_verdicts(const struct page_model *model, const struct diff *diff, struct json *json);
