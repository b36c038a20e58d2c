#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "view/json.h"
#include "view/sched/sched.h"

enum {
    TASK_WIDTH = 22,
    TABLE_WIDTH = 139
};

static void put_rule(struct output *out) {
    output_char(out, ' ');
    output_repeat(out, '-', TABLE_WIDTH);
    output_char(out, '\n');
}

static void put_start(const char *task, uint64_t run_ns, uint64_t switches, struct output *out) {
    output_str(out, "  ");
    output_text_padded(out, task, -TASK_WIDTH);
    output_printf(out, "|%11.3f ms |%9" PRIu64 " |", (double)run_ns / NS_PER_MS, switches);
}

static void put_moment(const char *label, uint64_t time, struct output *out) {
    output_printf(out, " %s: %5" PRIu64 ".%06" PRIu64 " s", label, time / NS_PER_SECOND,
                  time % NS_PER_SECOND / NS_PER_US);
}

void delay_rows_print(const delay_row_vec *rows, struct output *out) {
    uint64_t run_ns = 0, switches = 0;
    put_rule(out);
    output_str(out, "  Task                  |   Runtime ms  |  Count   | Avg delay ms    "
                    "| Max delay ms    | Max delay start           | Max delay end          |\n");
    put_rule(out);
    VEC_EACH (row, rows) {
        AUTO_FREE char *task = row->tasks > 1
                                   ? str_format("%s:(%" PRIu64 ")", row->comm, row->tasks)
                                   : str_format("%s:%d", row->comm, row->tid);
        put_start(task, row->run_ns, row->switches, out);
        output_printf(out, " avg:%8.3f ms | max:%8.3f ms |",
                      (double)delay_row_average(row) / NS_PER_MS,
                      (double)row->longest_ns / NS_PER_MS);
        put_moment("max start", row->longest_start, out);
        put_moment("| max end", row->longest_start + row->longest_ns, out);
        output_char(out, '\n');
        run_ns += row->run_ns;
        switches += row->switches;
    }
    put_rule(out);
    put_start("TOTAL:", run_ns, switches, out);
    output_char(out, '\n');
}

void delay_rows_print_json(const delay_row_vec *rows, struct output *out) {
    struct json json = {.out = out};
    json_object(&json, NULL);
    json_array(&json, "rows");
    VEC_EACH (row, rows) {
        json_object(&json, NULL);
        json_string(&json, "comm", row->comm);
        json_i64(&json, "tid", row->tid);
        json_u64(&json, "tasks", row->tasks);
        json_u64(&json, "runtime_ns", row->run_ns);
        json_u64(&json, "switches", row->switches);
        json_u64(&json, "avg_delay_ns", delay_row_average(row));
        json_u64(&json, "max_delay_ns", row->longest_ns);
        json_u64(&json, "max_delay_start_ns", row->longest_start);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
    json_finish(&json);
}
