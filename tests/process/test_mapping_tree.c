#include <string.h>

#include "process/mapping_tree.h"
#include "support/check.h"

enum {
    ADDRESSES = 8192, // for trees of four levels
    TREES = 4
};

struct model {
    uint32_t version_at[ADDRESSES];
};

// Every mapping's offset is its start, so that of each part must be too.
static size_t assert_agrees(const struct mapping_tree *tree, const struct model *model) {
    uint64_t address = 0;
    size_t parts = 0;
    MAPPING_TREE_EACH (part, tree, 0, UINT64_MAX) {
        assert_true(address <= part->mapping.start && part->mapping.start < part->mapping.end);
        assert_int_equal(part->mapping.offset, part->mapping.start);
        for (; address < part->mapping.end; address++) {
            bool inside = address >= part->mapping.start;
            assert_int_equal(model->version_at[address], inside ? part->version : 0);
            assert_ptr_equal(mapping_tree_find(tree, address), inside ? &part->mapping : NULL);
        }
        parts++;
    }
    for (; address < ADDRESSES; address++)
        assert_int_equal(model->version_at[address], 0);
    return parts;
}

static void copies_go_their_own_ways(void **state) {
    (void)state;
    struct mapping_tree *trees[TREES] = {0};
    AUTO_FREE struct model *models = NEW_ARRAY(struct model, TREES);
    uint64_t seed = 3, most_parts = 0;
    for (uint32_t version = 1; version < 100000; version++) {
        size_t own = random_next(&seed) % TREES, other = random_next(&seed) % TREES;
        if (random_next(&seed) % 100 == 0) {
            struct mapping_tree *copy = mapping_tree_retain(trees[other]);
            mapping_tree_release(trees[own]);
            trees[own] = copy;
            memmove(&models[own], &models[other], sizeof *models);
        }
        uint64_t longest = version % 2999 == 0 ? ADDRESSES : version % 97 == 0 ? 200 : 5;
        uint64_t start = random_next(&seed) % ADDRESSES;
        uint64_t end = min_u64(start + random_next(&seed) % longest, ADDRESSES);
        mapping_tree_put(&trees[own], &(struct mapped_part){{start, end, start, NULL}, version});
        for (uint64_t address = start; address < end; address++)
            models[own].version_at[address] = version;
        for (size_t i = 0; i < TREES && (version % 997 == 0 || longest == ADDRESSES); i++)
            most_parts = max_u64(most_parts, assert_agrees(trees[i], &models[i]));
    }
    assert_true(most_parts > 2000);
    for (size_t i = 0; i < TREES; i++)
        mapping_tree_release(trees[i]);
}

static void a_mapping_may_reach_the_highest_address(void **state) {
    (void)state;
    struct mapping_tree *tree = NULL;
    mapping_tree_put(&tree, &(struct mapped_part){{0, UINT64_MAX, 0, NULL}, 1});
    mapping_tree_put(&tree, &(struct mapped_part){{10, 20, 0, NULL}, 2});
    assert_int_equal(mapping_tree_find(tree, UINT64_MAX - 1)->offset, 20);
    assert_null(mapping_tree_from(tree, UINT64_MAX));
    mapping_tree_release(tree);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_go_their_own_ways),
        cmocka_unit_test(a_mapping_may_reach_the_highest_address),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
