#include "base/threads/workers.h"
#include "support/check.h"
#include "unwind/known_rules.h"

enum {
    RULES = 7,
    ADDRESSES = 40000
};

struct race {
    struct known_rules known;
    pthread_mutex_t lock;
    struct unwind_rule rules[RULES];
    atomic_size_t wrong;
};

// Each task goes through all addresses, from a start of its own.
static void find_or_add(void *context, size_t task, size_t worker) {
    (void)worker;
    struct race *race = context;
    for (uint64_t i = 0; i < ADDRESSES; i++) {
        uint64_t address = (i + task * 100) % ADDRESSES;
        const struct unwind_rule *right = &race->rules[address % RULES];
        if (!known_rules_find(&race->known, address)) {
            HOLD_LOCK(&race->lock);
            known_rules_add(&race->known, address, right);
        }
        race->wrong += known_rules_find(&race->known, address) != right;
    }
}

static void rules_are_found_while_the_table_grows(void **state) {
    (void)state;
    AUTO(workers) *workers = workers_create(4);
    struct race race = {.lock = PTHREAD_MUTEX_INITIALIZER};
    workers_for(workers, 4, find_or_add, &race);
    assert_int_equal(race.wrong, 0);
    assert_int_equal(race.known.count, ADDRESSES);
    assert_null(known_rules_find(&race.known, ADDRESSES));
    known_rules_deinit(&race.known);
}

static void a_full_table_keeps_what_it_has(void **state) {
    (void)state;
    struct known_rules known = {.count = 0};
    struct unwind_rule rule = {0};
    for (uint64_t address = 0; address < 1000000; address++)
        known_rules_add(&known, address, &rule);
    assert_ptr_equal(known_rules_find(&known, 0), &rule);
    assert_null(known_rules_find(&known, 999999));
    known_rules_deinit(&known);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rules_are_found_while_the_table_grows),
        cmocka_unit_test(a_full_table_keeps_what_it_has),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
