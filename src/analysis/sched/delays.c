#include "analysis/sched/delays.h"

#include "base/text.h"

struct row_of_name {
    const char *comm;
    size_t row;
};

static void add_task(struct delay_row *row, const struct sched_task *task, bool has_charges) {
    row->tasks++;
    row->run_ns += has_charges ? task->charged_ns : task->run_ns;
    row->switches += task->switches_in;
    row->delays += task->delays;
    row->delay_ns += task->delay_ns;
    if (task->longest_delay_ns > row->longest_ns) {
        row->longest_ns = task->longest_delay_ns;
        row->longest_start = task->longest_delay_start;
    }
}

static int compare_rows(const void *left, const void *right) {
    const struct delay_row *a = left, *b = right;
    for (size_t i = 0; i < COUNT_OF(a->order); i++)
        if (a->order[i] != b->order[i])
            return compare_u64(b->order[i], a->order[i]);
    return (a->tid > b->tid) - (a->tid < b->tid);
}

static struct error *sort_rows(delay_row_vec *rows, const char *sort) {
    static const char *const keys[] = {"avg", "max", "switch", "runtime", "pid"};
    AUTO_FREE char *list = str_copy(sort);
    AUTO_VEC string_vec words = str_split(list, ", ");
    for (size_t place = 0; place < words.count; place++) {
        struct suggestion nearest = {.typed = words.items[place]};
        size_t key = 0;
        for (; key < COUNT_OF(keys) && !str_equal(keys[key], nearest.typed); key++)
            suggestion_offer(&nearest, keys[key]);
        if (key == COUNT_OF(keys))
            return suggestion_error(&nearest, "sort key", "use avg, max, switch, runtime or pid");
        VEC_EACH (row, rows) {
            uint64_t values[] = {delay_row_average(row), row->longest_ns, row->switches,
                                 row->run_ns, (uint32_t)row->tid};
            if (place < COUNT_OF(row->order))
                row->order[place] = values[key];
        }
    }
    vec_sort(rows, compare_rows);
    return NULL;
}

struct error *delay_rows_of(const struct schedule *schedule, bool by_task, const char *sort,
                            delay_row_vec *rows) {
    CLEANUP(map_deinit) struct map names = MAP_OF(struct row_of_name, comm);
    VEC_EACH (each, &schedule->tasks) {
        const struct sched_task *task = *each;
        if (!task->switches_in && !task->runs && !task->charged_ns)
            continue;
        bool added;
        struct row_of_name *named = map_upsert(&names, &task->comm, &added);
        if (added || by_task) {
            named->row = rows->count;
            vec_push(rows, (struct delay_row){.comm = task->comm, .tid = task->tid});
        }
        add_task(&rows->items[named->row], task, schedule->has_charges);
    }
    return sort_rows(rows, sort);
}
