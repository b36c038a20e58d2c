// The hot lines of source code, for `export --source`.
#pragma once

#include "view/json.h"
#include "view/page/model.h"

// Adds the member "source" to an open object: for each function that is not negligible, the lines
// that its stacks pass through, with a few around them. The profile must have NAME_LINES. Files
// that cannot be read get a note, and their lines have costs but no text.
void page_put_source(const struct page_model *model, const struct export_request *request,
                     struct json *json);
