// The part of building an annotation that finds where its jumps and calls lead.
#pragma once

#include "analysis/annotation/annotation.h"

// Fills in each instruction's `is_target`, `target_index` and `target_name`.
void annotation_link_targets(struct annotation *annotation, struct module *module);
