// The part of building an annotation that deals with source lines.
#pragma once

#include "analysis/annotation/annotation.h"

// Fills in `files`, `lines` and each instruction's `line` from the instructions' frames.
void annotation_add_lines(struct annotation *annotation, const struct module *module,
                          const struct source_search *search);

// A remark that was made before is dropped.
PRINTF_LIKE(2, 3) void annotation_remark(struct annotation *annotation, const char *format, ...);
