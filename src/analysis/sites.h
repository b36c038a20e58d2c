// What frames say under the sort keys that are of one frame, such as dso and sym. Those that say
// the same have the same site. Sites are numbered in the order of first use, though not without
// gaps.
#pragma once

#include "analysis/rows.h"
#include "base/containers/map.h"

#define NO_SITE UINT32_MAX // the filters leave the frame out

struct sites;

struct sites *sites_create(const struct profile *profile, const struct sort_keys *keys);
void sites_destroy(struct sites *sites);

// Sites depend on lines, so functions alone do not tell them.
bool sites_need_lines(const struct sites *sites);
// Unless lines are needed: the site of each function, which is the lowest id of those that have it.
// The caller frees the array.
uint32_t *sites_of_functions(struct sites *sites);
// If they are. For one thread at a time; it ignores the filters.
uint32_t sites_of_frame(struct sites *sites, const struct frame *frame);

// One text for each such key, in their order. They live as long as `sites`.
const char *const *sites_texts(const struct sites *sites, uint32_t site);
const char *sites_module_text(struct sites *sites, const struct module *module);
