#include <inttypes.h>

#include "base/clock.h"
#include "view/json.h"
#include "view/trace/trace.h"

static void put_row(const struct syscall_totals *row, struct output *out) {
    output_printf(out, "%-24s %10" PRIu64 " %8" PRIu64 " %12.3f %12.3f\n", row->name, row->calls,
                  row->errors, (double)row->total_ns / NS_PER_MS, (double)row->max_ns / NS_PER_MS);
}

void syscall_totals_print(const syscall_totals_vec *totals, uint64_t lost, struct output *out) {
    struct syscall_totals sum = {.name = "total"};
    output_printf(out, "\n%-24s %10s %8s %12s %12s\n", "syscall", "calls", "errors", "total (ms)",
                  "longest (ms)");
    VEC_EACH (row, totals) {
        put_row(row, out);
        sum.calls += row->calls;
        sum.errors += row->errors;
        sum.total_ns += row->total_ns;
        sum.max_ns = max_u64(sum.max_ns, row->max_ns);
    }
    put_row(&sum, out);
    if (lost)
        output_printf(out, "\nThe counts are too low: %" PRIu64 " entries and returns were lost.\n",
                      lost);
}

void syscall_totals_print_json(const syscall_totals_vec *totals, uint64_t lost,
                               struct output *out) {
    struct json json = {.out = out};
    json_object(&json, NULL);
    json_u64(&json, "lost", lost);
    json_array(&json, "syscalls");
    VEC_EACH (row, totals) {
        json_object(&json, NULL);
        json_string(&json, "name", row->name);
        json_u64(&json, "calls", row->calls);
        json_u64(&json, "errors", row->errors);
        json_u64(&json, "total_ns", row->total_ns);
        json_u64(&json, "max_ns", row->max_ns);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
    json_finish(&json);
}
