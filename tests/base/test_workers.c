#include <stdatomic.h>

#include "base/threads/workers.h"
#include "support/check.h"

enum {
    SIDE = 60
};

struct grid {
    struct workers *workers;
    int cells[SIDE][SIDE];
};

static void visit_cell(void *row, size_t index, size_t worker) {
    (void)worker;
    ((int *)row)[index]++;
}

static void visit_row(void *context, size_t index, size_t worker) {
    (void)worker;
    struct grid *grid = context;
    workers_for(grid->workers, SIDE, visit_cell, grid->cells[index]);
}

static void nested_loops_visit_each_index_once(void **state) {
    (void)state;
    for (size_t jobs = 1; jobs <= 8; jobs *= 2) {
        AUTO(workers) *workers = workers_create(jobs);
        struct grid grid = {.workers = workers};
        workers_for(workers, SIDE, visit_row, &grid);
        for (size_t i = 0; i < SIDE * SIDE; i++)
            assert_int_equal(grid.cells[i / SIDE][i % SIDE], 1);
    }
}

static void count_run(void *runs, size_t worker) {
    (void)worker;
    ++*(atomic_int *)runs;
}

static void waiting_for_one_task_does_not_run_a_background_one(void **state) {
    (void)state;
    AUTO(workers) *workers = workers_create(1);
    atomic_int slow_runs = 0, urgent_runs = 0;
    struct task slow = {.run = count_run, .context = &slow_runs, .background = true};
    struct task urgent = {.run = count_run, .context = &urgent_runs};
    workers_start(workers, &slow);
    for (int round = 1; round <= 2; round++) {
        workers_start(workers, &urgent);
        workers_wait(workers, &urgent);
        assert_int_equal(urgent_runs, round);
    }
    assert_int_equal(slow_runs, 0);
    workers_wait(workers, &slow);
    assert_int_equal(slow_runs, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nested_loops_visit_each_index_once),
        cmocka_unit_test(waiting_for_one_task_does_not_run_a_background_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
