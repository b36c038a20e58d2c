#include "base/containers/map.h"
#include "base/containers/string_pool.h"
#include "support/check.h"

struct pair {
    uint32_t key;
    uint32_t value;
};

static void a_map_agrees_with_an_array(void **state) {
    (void)state;
    enum {
        KEYS = 700
    };
    uint32_t model[KEYS] = {0};
    CLEANUP(map_deinit) struct map map = MAP_OF(struct pair, key);
    uint64_t seed = 1;
    for (uint32_t step = 1; step < 50000; step++) {
        uint32_t key = (uint32_t)(random_next(&seed) % KEYS);
        const struct pair *found = map_find(&map, &key);
        assert_int_equal(found ? found->value : 0, model[key]);
        if (random_next(&seed) % 2) {
            bool added;
            ((struct pair *)map_upsert(&map, &key, &added))->value = step;
            assert_int_equal(added, !model[key]);
            model[key] = step;
        } else {
            map_remove(&map, &key);
            model[key] = 0;
        }
    }
    size_t present = 0;
    for (size_t key = 0; key < KEYS; key++)
        present += model[key] != 0;
    assert_int_equal(map.count, present);
}

static void equal_strings_are_one(void **state) {
    (void)state;
    CLEANUP(string_pool_deinit) struct string_pool pool = {0};
    const char *first = string_pool_intern(&pool, "main");
    for (int i = 0; i < 5000; i++) {
        AUTO_FREE char *other = str_format("main%d", i);
        assert_int_equal(string_pool_number(&pool, other), i + 1);
    }
    assert_ptr_equal(string_pool_intern(&pool, "main"), first);
    assert_int_equal(string_pool_number_n(&pool, "main17", 4), 0);
    assert_true(string_pool_has(&pool, "main4999"));
    assert_false(string_pool_has(&pool, "mai"));
}

static void an_arena_gives_zeroed_aligned_memory_of_any_size(void **state) {
    (void)state;
    CLEANUP(arena_deinit) struct arena arena = {0};
    for (size_t size = 1; size < 5 << 20; size = size * 3 + 1) {
        uint8_t *bytes = arena_alloc(&arena, size);
        assert_int_equal((uintptr_t)bytes % 8, 0);
        assert_int_equal(bytes[0] | bytes[size - 1], 0);
        memset(bytes, 0xff, size);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_agrees_with_an_array),
        cmocka_unit_test(equal_strings_are_one),
        cmocka_unit_test(an_arena_gives_zeroed_aligned_memory_of_any_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
