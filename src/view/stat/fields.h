// One field of a line whose fields stand between a separator that the user chose.
#pragma once

#include "base/output.h"

// Quoted as in CSV if it holds the separator or a quote.
void field_print(struct output *out, const char *text, const char *separator);
// For a name that a program chose, which must not become a spreadsheet's formula either.
void field_print_name(struct output *out, const char *text, const char *separator);
