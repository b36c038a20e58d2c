#include "binary/jit/code.h"
#include "support/check.h"

enum {
    SPAN = 300
};

static bool has_several_names(const struct jit_code *code, uint64_t address) {
    const char *first = NULL;
    VEC_EACH (symbol, &code->table.symbols) {
        if (address - symbol->start >= symbol->size)
            continue;
        if (first && strcmp(first, symbol->name) != 0)
            return true;
        first = symbol->name;
    }
    return false;
}

static void add_random_lines(struct jit_code *code, uint64_t *seed) {
    AUTO_OUTPUT struct output text = {0};
    for (uint64_t left = 1 + random_next(seed) % 12; left; left--) {
        uint64_t start = random_next(seed) % (SPAN - 60), size = random_next(seed) % 60;
        output_printf(&text, "%x %x f%d\n", (unsigned)start, (unsigned)size,
                      (int)(random_next(seed) % 3));
    }
    perf_map_parse(code, &text, &(size_t){0});
}

static void reused_addresses_are_those_with_several_names(void **state) {
    (void)state;
    size_t reused = 0;
    for (uint64_t round = 1; round <= 500; round++) {
        uint64_t seed = round;
        CLEANUP(jit_code_deinit) struct jit_code code = {0};
        for (int growth = 0; growth < 2; growth++) {
            add_random_lines(&code, &seed);
            perf_map_find_reused(&code);
            for (uint64_t address = 0; address < SPAN; address++) {
                bool expected = has_several_names(&code, address);
                assert_int_equal(ranges_find(&code.reused, address) != NULL, expected);
                reused += expected;
            }
        }
    }
    assert_in_range(reused, 500 * SPAN / 10, 500 * SPAN);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reused_addresses_are_those_with_several_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
