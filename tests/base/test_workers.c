#include <stdatomic.h>
#include <unistd.h>

#include "base/threads/parallel_print.h"
#include "base/threads/shared_set.h"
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

static void waiting_for_one_task_does_not_run_a_longer_one(void **state) {
    (void)state;
    AUTO(workers) *workers = workers_create(1);
    atomic_int slow_runs = 0, urgent_runs = 0;
    struct task slow = {.run = count_run, .context = &slow_runs, .length = TASK_LONG};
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

struct order {
    int started[3], count;
};

struct numbered_task {
    struct task task;
    struct order *order;
    int number;
};

static void note_start(void *context, size_t worker) {
    (void)worker;
    const struct numbered_task *task = context;
    task->order->started[task->order->count++] = task->number;
}

static void tasks_start_in_their_order_unless_one_jumps_the_queue(void **state) {
    (void)state;
    AUTO(workers) *workers = workers_create(1);
    struct order order = {0};
    struct numbered_task tasks[3];
    for (int i = 0; i < 3; i++) {
        tasks[i] =
            (struct numbered_task){{note_start, &tasks[i], .jumps_queue = i == 2}, &order, i};
        workers_start(workers, &tasks[i].task);
    }
    workers_wait(workers, &tasks[1].task);
    assert_memory_equal(order.started, ((int[]){2, 0, 1}), sizeof order.started);
}

struct meeting {
    pthread_barrier_t all_here;
    atomic_uint workers_seen;
};

static void meet(void *context, size_t index, size_t worker) {
    (void)index;
    struct meeting *meeting = context;
    meeting->workers_seen |= 1U << worker;
    pthread_barrier_wait(&meeting->all_here);
}

// It would hang if a task woke no thread, whether those are new, watching or asleep.
static void every_idle_thread_is_woken_for_a_task(void **state) {
    (void)state;
    AUTO(workers) *workers = workers_create(8);
    for (unsigned round = 0; round < 100; round++) {
        struct meeting meeting = {0};
        pthread_barrier_init(&meeting.all_here, NULL, 8);
        workers_for(workers, 8, meet, &meeting);
        assert_int_equal(meeting.workers_seen, 0xff);
        pthread_barrier_destroy(&meeting.all_here);
        usleep(round % 10 * 50);
    }
}

static void print_number(void *context, size_t index, struct output *text) {
    (void)context;
    output_repeat(text, '.', index % 7 * 1000);
    output_decimal(text, index, 0);
}

static void parts_are_printed_in_their_order(void **state) {
    (void)state;
    AUTO_OUTPUT struct output expected = {0};
    for (size_t i = 0; i < 100; i++)
        print_number(NULL, i, &expected);
    for (size_t jobs = 1; jobs <= 64; jobs *= 4) {
        AUTO(workers) *workers = workers_create(jobs);
        AUTO_OUTPUT struct output text = {0};
        parallel_print(workers, 100, print_number, NULL, &text);
        assert_string_equal(output_string(&text), output_string(&expected));
    }
}

struct naming {
    struct shared_set texts;
    const char *found[SIDE * SIDE];
};

static void name_some(void *context, size_t start, size_t end, size_t worker) {
    (void)worker;
    struct naming *naming = context;
    for (size_t i = start; i < end; i++) {
        AUTO_FREE char *text = str_format("%zu", i % SIDE);
        naming->found[i] = shared_set_intern(&naming->texts, text);
    }
}

static void workers_share_one_copy_of_a_text(void **state) {
    (void)state;
    AUTO(workers) *workers = workers_create(4);
    AUTO_FREE struct naming *naming = NEW(struct naming);
    workers_for_slices(workers, SIDE * SIDE, 7, name_some, naming);
    for (size_t i = 0; i < SIDE * SIDE; i++) {
        assert_ptr_equal(naming->found[i], naming->found[i % SIDE]);
        assert_int_equal(strtoul(naming->found[i], NULL, 10), i % SIDE);
    }
    shared_set_deinit(&naming->texts);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nested_loops_visit_each_index_once),
        cmocka_unit_test(tasks_start_in_their_order_unless_one_jumps_the_queue),
        cmocka_unit_test(every_idle_thread_is_woken_for_a_task),
        cmocka_unit_test(parts_are_printed_in_their_order),
        cmocka_unit_test(workers_share_one_copy_of_a_text),
        cmocka_unit_test(waiting_for_one_task_does_not_run_a_longer_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
