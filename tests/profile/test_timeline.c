#include "base/clock.h"
#include "profile/timeline.h"
#include "support/check.h"

static struct timeline_weights sum_of(const struct timeline *timeline, uint32_t entry) {
    struct timeline_weights sum = {0};
    MAP_EACH (struct timeline_cell, cell, &timeline->cells) {
        if (cell->key.entry != entry)
            continue;
        sum.samples += cell->weights.samples;
        sum.scaled += cell->weights.scaled;
        sum.time_ns += cell->weights.time_ns;
    }
    return sum;
}

static void entries_add_up_however_often_steps_merge(void **state) {
    (void)state;
    enum {
        ENTRIES = 7,
        SAMPLES = 200000
    };
    AUTO(timeline) *timeline = timeline_create();
    struct timeline_weights wanted[ENTRIES] = {0};
    uint64_t seed = 1, time = 12345678901;
    for (int i = 0; i < SAMPLES; i++) {
        uint32_t entry = (uint32_t)(random_next(&seed) % ENTRIES);
        struct timeline_weights weights = {1, random_next(&seed) % 1000,
                                           random_next(&seed) % (9 * NS_PER_MS)};
        timeline_add(timeline, 0, entry, time += random_next(&seed) % NS_PER_MS, entry % 2,
                     weights);
        wanted[entry].samples++;
        wanted[entry].scaled += weights.scaled;
        wanted[entry].time_ns += weights.time_ns;
    }
    assert_in_range(timeline_step_count(timeline), 1000, 5000);
    assert_in_range(timeline->cells.count, 1, ENTRIES * timeline_step_count(timeline));
    for (uint32_t entry = 0; entry < ENTRIES; entry++) {
        struct timeline_weights sum = sum_of(timeline, entry);
        assert_memory_equal(&sum, &wanted[entry], sizeof sum);
    }
    timeline_renumber(timeline, (const uint32_t[ENTRIES]){[3] = 1});
    assert_int_equal(sum_of(timeline, 0).time_ns, wanted[3].time_ns);
    assert_int_equal(sum_of(timeline, 3).samples, 0);
}

static void no_step_holds_more_of_a_wait_than_its_length(void **state) {
    (void)state;
    AUTO(timeline) *timeline = timeline_create();
    const uint64_t length = 1500 * NS_PER_MS + 77;
    timeline_add(timeline, 0, 0, NS_PER_SECOND + 333, true,
                 (struct timeline_weights){1, length, length});
    timeline_add(timeline, 0, 1, 100 * NS_PER_SECOND, false, (struct timeline_weights){1, 1, 1});
    assert_int_equal(timeline->step_ns, 50 * NS_PER_MS);
    MAP_EACH (struct timeline_cell, cell, &timeline->cells)
        assert_in_range(cell->weights.time_ns, 1, (cell->key.more_steps + 1) * timeline->step_ns);
    assert_int_equal(sum_of(timeline, 0).time_ns, length);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(entries_add_up_however_often_steps_merge),
        cmocka_unit_test(no_step_holds_more_of_a_wait_than_its_length)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
