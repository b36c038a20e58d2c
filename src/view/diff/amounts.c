#include "view/diff/amounts.h"

#include <math.h>
#include <stdio.h>

struct amount_unit unit_for_time(double largest_ns) {
    return largest_ns >= 1e10  ? (struct amount_unit){" s", 1e9, 3}
           : largest_ns >= 1e7 ? (struct amount_unit){" ms", 1e6, 1}
                               : (struct amount_unit){" us", 1e3, 1};
}

struct amount_unit unit_for_count(double largest) {
    return largest >= 1e10  ? (struct amount_unit){" G", 1e9, 3}
           : largest >= 1e7 ? (struct amount_unit){" M", 1e6, 1}
                            : (struct amount_unit){"", 1, 0};
}

struct amount_unit unit_for_bytes(double largest) {
    return (struct amount_unit){" MB", 1 << 20, largest >= 100 << 20 ? 1 : 2};
}

struct amount_unit unit_for_diff(const struct diff *diff) {
    double largest = fmax(diff->total.sides[SIDE_OLD].value, diff->total.sides[SIDE_NEW].value);
    return (diff->options.measure == MEASURE_TIME ? unit_for_time : unit_for_count)(largest);
}

struct amount_text amount_text(double value, struct amount_unit unit) {
    struct amount_text result;
    (void)snprintf(result.text, sizeof result.text, "%.*f%s", unit.decimals, value / unit.size,
                   unit.name);
    return result;
}

struct amount_text change_text(double value, struct amount_unit unit) {
    struct amount_text result;
    (void)snprintf(result.text, sizeof result.text, "%+.*f%s", unit.decimals, value / unit.size,
                   unit.name);
    return result;
}
