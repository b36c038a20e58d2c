// What the page's timeline knows of threads: their family tree, and the critical path.
#pragma once

#include "view/json.h"
#include "view/page/model.h"

// Adds the members "threads" and "criticalPath" to an open object. The model gains the threads that
// have no samples, but are ancestors of those that have or lie on the path.
void page_put_threads(struct page_model *model, const struct export_request *request,
                      struct json *json);
