// The rows of waits on one screen. Each thread name gets its turn, so that a pool of idle threads,
// with its huge totals, cannot push the others off it.
#include "base/containers/map.h"
#include "base/text.h"
#include "view/short_name.h"
#include "view/waits/waits.h"
#include "view/waits/words.h"

enum {
    MOST_ROWS = 18,
    MOST_CALLERS = 3,
    FUNCTION_WIDTH = 56,
    WIDEST_NAME = 16
};

struct name_rows {
    const char *comm;
    uint64_t total;
    size_t count, shown;
};

static int compare_totals(const void *left, const void *right) {
    const struct name_rows *a = left, *b = right;
    return a->total != b->total ? compare_u64(b->total, a->total) : strcmp(a->comm, b->comm);
}

static void put_function(const struct wait_row *row, bool whole, struct output *out) {
    AUTO_OUTPUT struct output text = {0};
    AUTO_FREE char *name = short_name(row->function ? row->function->label : "-");
    output_str(&text, name);
    for (uint32_t i = 0; i < row->callers.depth && i < MOST_CALLERS; i++) {
        const struct function *caller = call_chain_at(row->callers, i);
        if (caller->kind == FUNCTION_MARKER || function_is_runtime(caller))
            break;
        AUTO_FREE char *caller_name = short_name(caller->label);
        if (!whole && text.size + strlen(caller_name) + strlen(" < ") > FUNCTION_WIDTH)
            break;
        output_printf(&text, " < %s", caller_name);
    }
    output_cut(out, output_string(&text), whole ? SIZE_MAX : FUNCTION_WIDTH);
}

static void put_row(const struct wait_row *row, const char *name, int name_width, bool whole,
                    struct output *out) {
    output_text_padded(out, name, -name_width);
    output_printf(out, "  %-10s ", wait_reason_name(row->reason));
    output_grouped(out, row->count, 9);
    output_printf(out, " %8s %8s %8s %8s  ", duration_text(row->total).text,
                  duration_text(row->median).text, duration_text(row->p99).text,
                  duration_text(row->longest).text);
    put_function(row, whole, out);
    output_char(out, '\n');
}

void wait_table_print(const struct waits_view *view, struct output *out) {
    CLEANUP(map_deinit) struct map by_name = MAP_OF(struct name_rows, comm);
    size_t name_width = strlen("Threads");
    uint64_t count = 0;
    VEC_EACH (row, &view->rows) {
        struct name_rows *name = map_upsert(&by_name, &row->comm, NULL);
        name->total += row->total;
        name->count++;
        count += row->count;
    }
    if (!count) {
        output_str(out, "No waits were found.\n");
        return;
    }
    AUTO_FREE struct name_rows *names = mem_copy(by_name.items, by_name.count * sizeof *names);
    qsort(names, by_name.count, sizeof *names, compare_totals);
    size_t wanted = view->everything ? view->rows.count : min_u64(view->rows.count, MOST_ROWS);
    for (size_t i = 0, shown = 0; shown < wanted; i = (i + 1) % by_name.count) {
        if (names[i].shown == names[i].count)
            continue;
        names[i].shown++;
        shown++;
        name_width = max_u64(name_width, min_u64(text_width(names[i].comm), WIDEST_NAME));
    }

    output_grouped(out, count, 0);
    output_printf(out, " %s in %s\n\n%-*s  %-10s %9s %8s %8s %8s %8s  Function < its callers\n",
                  count == 1 ? "wait" : "waits", duration_text(view->history->duration).text,
                  (int)name_width, "Threads", "Kind", "Count", "Total", "Median", "p99", "Max");
    for (const struct name_rows *name = names; name < names + by_name.count; name++) {
        size_t shown = 0;
        for (const struct wait_row *row = view->rows.items; shown < name->shown; row++)
            if (row->comm == name->comm)
                put_row(row, shown++ ? "" : row->comm, (int)name_width, view->everything, out);
    }
    if (wanted < view->rows.count)
        output_printf(out, "\n%zu more rows are left out; --all shows them.\n",
                      view->rows.count - wanted);
}
