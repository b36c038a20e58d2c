#include <string.h>

#include "process/space.h"
#include "support/check.h"

enum {
    ADDRESSES = 256,
    SPACES = 6
};

// The naive model: what lies at each address.
struct model {
    struct {
        const struct module *module;
        uint64_t offset;
        uint32_t version;
    } at[ADDRESSES];
};

static void assert_agrees(const struct space *space, const struct model *model) {
    for (uint64_t address = 0; address < ADDRESSES; address++) {
        const struct mapping *mapping = space_find(space, address);
        assert_ptr_equal(mapping ? mapping->module : NULL, model->at[address].module);
        bool is_code = mapping && mapping->module->identity.kind != MODULE_NAMELESS;
        assert_ptr_equal(space_find_code(space, address), is_code ? mapping : NULL);
        if (mapping)
            assert_int_equal(address - mapping->start + mapping->offset, model->at[address].offset);
    }
    AUTO_VEC u32_vec versions = {0};
    space_list_versions(space, &versions);
    size_t parts = 0;
    for (uint64_t address = 0; address < ADDRESSES; address++)
        parts += model->at[address].version &&
                 (!address || model->at[address - 1].version != model->at[address].version);
    assert_int_equal(versions.count, parts);

    CLEANUP(map_deinit) struct map modules = MODULE_SET;
    space_add_modules(space, &modules);
    for (uint64_t address = 0; address < ADDRESSES; address++)
        assert_true(!model->at[address].module || map_find(&modules, &model->at[address].module));
}

static void mapping_and_copying_agree_with_a_naive_model(void **state) {
    (void)state;
    struct module modules[5] = {{.identity.kind = MODULE_FILE}, {.identity.kind = MODULE_JIT_MAP}};
    for (size_t i = 2; i < COUNT_OF(modules); i++)
        modules[i].identity.kind = MODULE_NAMELESS;
    struct space *spaces[SPACES] = {0};
    AUTO_FREE struct model *models = NEW_ARRAY(struct model, SPACES);
    uint64_t seed = 2;
    for (uint32_t version = 1; version < 6000; version++) {
        size_t own = random_next(&seed) % SPACES, other = random_next(&seed) % SPACES;
        if (random_next(&seed) % 8 == 0) {
            struct space *copy =
                version > 4000 ? space_fork(&spaces[other]) : space_retain(spaces[other]);
            space_release(spaces[own]);
            spaces[own] = copy;
            memmove(&models[own], &models[other], sizeof *models);
            continue;
        }
        uint64_t start = random_next(&seed) % ADDRESSES;
        uint64_t length = random_next(&seed) % (version % 16 ? 8 : 100);
        struct mapping mapping = {start, min_u64(start + length, ADDRESSES),
                                  random_next(&seed) % 1000,
                                  &modules[version % 200 < 20 ? 0 : 1 + version % 4]};
        space_map(&spaces[own], &mapping, version);
        assert_int_equal(space_version(spaces[own]), version);
        for (uint64_t address = start; address < mapping.end; address++) {
            models[own].at[address].module = mapping.module;
            models[own].at[address].version = version;
            models[own].at[address].offset = mapping.offset + address - start;
        }
        for (size_t i = 0; i < SPACES; i++)
            assert_agrees(spaces[i], &models[i]);
    }
    for (size_t i = 0; i < SPACES; i++)
        space_release(spaces[i]);
}

static void old_nameless_mappings_outlast_any_number_of_new_ones(void **state) {
    (void)state;
    struct module data = {.identity.kind = MODULE_NAMELESS};
    struct space *space = NULL, *halfway = NULL;
    for (uint32_t i = 0; i < 3000; i++) {
        space_map(&space, &(struct mapping){i, i + 2, 10 * (uint64_t)i, &data}, i + 1);
        halfway = i == 1500 ? space_fork(&space) : halfway;
    }
    for (uint64_t i = 0; i < 3000; i++) {
        assert_int_equal(space_find(space, i)->offset, 10 * i);
        assert_true((space_find(halfway, i) != NULL) == (i < 1502));
    }
    space_release(halfway);
    space_release(space);
}

static void jit_code_covers_anonymous_memory_but_no_file(void **state) {
    (void)state;
    struct module file = {.identity.kind = MODULE_FILE},
                  anonymous = {.identity.kind = MODULE_JIT_MAP};
    struct module dump = {.identity.kind = MODULE_JIT_DUMP};
    struct space *space = NULL;
    space_map_jit(&space, &(struct mapping){10, 30, 0, &dump}, 1);
    space_map(&space, &(struct mapping){0, 20, 0, &anonymous}, 2);
    space_map(&space, &(struct mapping){20, 40, 0, &file}, 3);
    assert_ptr_equal(space_find(space, 5)->module, &anonymous);
    assert_ptr_equal(space_find(space, 15)->module, &dump);
    assert_ptr_equal(space_find(space, 25)->module, &file);

    struct space *before = space_retain(space);
    space_forget_jit(&space, 4);
    assert_ptr_equal(space_find(space, 15)->module, &anonymous);
    assert_ptr_equal(space_find(before, 15)->module, &dump);
    space_release(before);
    space_release(space);
}

static void only_changes_to_files_give_a_new_files_version(void **state) {
    (void)state;
    struct module file = {.identity.kind = MODULE_FILE}, heap = {.identity.kind = MODULE_NAMELESS};
    uint64_t seed = 5;
    for (int trial = 0; trial < 100; trial++) {
        struct space *space = NULL;
        bool is_file[ADDRESSES] = {0};
        for (uint32_t version = 1; version < 40; version++) {
            uint64_t start = random_next(&seed) % (ADDRESSES - 32);
            struct mapping mapping = {start, start + 1 + random_next(&seed) % 32, 0,
                                      random_next(&seed) % 6 ? &heap : &file};
            bool changes = mapping.module == &file;
            for (uint64_t address = start; address < mapping.end; address++) {
                changes |= is_file[address];
                is_file[address] = mapping.module == &file;
            }
            struct space *before = version % 2 ? space_retain(space) : NULL;
            uint32_t expected = changes ? version : space_files_version(space);
            space_map(&space, &mapping, version);
            assert_int_equal(space_files_version(space), expected);
            space_release(before);
        }
        space_release(space);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mapping_and_copying_agree_with_a_naive_model),
        cmocka_unit_test(only_changes_to_files_give_a_new_files_version),
        cmocka_unit_test(old_nameless_mappings_outlast_any_number_of_new_ones),
        cmocka_unit_test(jit_code_covers_anonymous_memory_but_no_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
