#include "base/containers/map.h"
#include "base/containers/sort.h"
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

static int compare_numbers_downward(const void *left, const void *right, void *context) {
    (void)context;
    return compare_u64(((const struct keyed *)right)->number, ((const struct keyed *)left)->number);
}

static void sorting_by_keys_is_stable_and_ties_can_be_ordered(void **state) {
    (void)state;
    uint64_t seed = 7;
    for (int trial = 0; trial < 64; trial++) {
        struct keyed items[300];
        uint64_t varying = random_next(&seed) % 16 << trial | UINT64_C(0x101) << trial / 2, sum = 0;
        for (size_t i = 0; i < COUNT_OF(items); i++) {
            items[i] = (struct keyed){hash_u64(random_next(&seed)) & varying, {.number = i}};
            sum += items[i].key * (i + 1);
        }
        for (int downward = 0; downward < 2; downward++) {
            if (downward)
                sort_ties(items, COUNT_OF(items), compare_numbers_downward, NULL);
            else
                sort_keyed(items, COUNT_OF(items));
            uint64_t left = sum - items->key * (items->number + 1);
            for (const struct keyed *item = items + 1; item < items + COUNT_OF(items); item++) {
                assert_true(
                    item[-1].key < item->key ||
                    (item[-1].key == item->key && (item[-1].number > item->number) == downward));
                left -= item->key * (item->number + 1);
            }
            assert_int_equal(left, 0);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_agrees_with_an_array),
        cmocka_unit_test(sorting_by_keys_is_stable_and_ties_can_be_ordered),
        cmocka_unit_test(equal_strings_are_one),
        cmocka_unit_test(an_arena_gives_zeroed_aligned_memory_of_any_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
