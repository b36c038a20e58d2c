// Times and counts as text, in a unit that suits the largest of them, so that digits line up.
#pragma once

#include "analysis/diff/diff.h"

struct amount_unit {
    const char *name; // with the space before it
    double size;
    int decimals;
};

struct amount_unit unit_for_time(double largest_ns);
struct amount_unit unit_for_count(double largest);
struct amount_unit unit_for_bytes(double largest);
// For the values of the rows and the total.
struct amount_unit unit_for_diff(const struct diff *diff);

struct amount_text {
    char text[48];
};

struct amount_text amount_text(double value, struct amount_unit unit);
// With its sign.
struct amount_text change_text(double value, struct amount_unit unit);
