#include "binary/symbols/symbols.h"
#include "support/check.h"

enum {
    SPAN = 4000
};

// Functions of all sizes, some within others, with aliases and labels.
static void add_random_symbols(struct symbol_table *table, uint64_t base, uint64_t seed) {
    static const char *const names[] = {"f", "_f", "long_f", "__f", ""};
    uint64_t count = 1 + random_next(&seed) % 400, longest = 1 + random_next(&seed) % 40;
    for (uint64_t i = 0; i < count; i++) {
        bool is_label = random_next(&seed) % 4 == 0, is_wide = random_next(&seed) % 200 == 0;
        uint64_t start = random_next(&seed) % (SPAN / 4) * 4;
        uint64_t size = 1 + random_next(&seed) % (is_wide ? SPAN / 4 : longest);
        vec_push(&table->symbols, (struct symbol){.name = names[random_next(&seed) % 5],
                                                  .start = base + start,
                                                  .size = is_label ? SPAN - start : size,
                                                  .size_is_guessed = is_label,
                                                  .rank = is_label ? 0 : RANK_SIZED});
    }
}

static size_t position_of(const struct symbol_table *table, const struct symbol *symbol) {
    return symbol ? (size_t)(symbol - table->symbols.items) : SIZE_MAX;
}

// A symbol far above the others leaves them all in one bucket, and so in one piece.
static void pieces_answer_as_the_whole_table_would(void **state) {
    (void)state;
    size_t named = 0;
    for (uint64_t seed = 1; seed <= 300; seed++) {
        CLEANUP(symbol_table_deinit) struct symbol_table cut = {0};
        CLEANUP(symbol_table_deinit) struct symbol_table whole = {0};
        const uint64_t base = seed << 20, far = UINT64_MAX / 2;
        add_random_symbols(&cut, base, seed);
        add_random_symbols(&whole, base, seed);
        vec_push(&whole.symbols, (struct symbol){.name = "far", .start = far, .size = 1});
        symbol_table_index(&cut);
        symbol_table_index(&whole);
        for (uint64_t address = base + 2 * SPAN; address >= base - 2; address--) {
            struct range same = {.end = far}, expected_same = {.end = far};
            const struct symbol *found = symbol_table_narrow(&cut, address, &same);
            const struct symbol *expected = symbol_table_narrow(&whole, address, &expected_same);
            assert_int_equal(position_of(&cut, found), position_of(&whole, expected));
            assert_int_equal(same.start, expected_same.start);
            assert_int_equal(same.end, expected_same.end);
            if (!found)
                continue;
            assert_int_equal(found->size, expected->size);
            assert_int_equal(found->next_alias, expected->next_alias);
            named++;
        }
    }
    assert_true(named > 100000);
}

static const char *name_at(const struct symbol_table *table, uint64_t address) {
    const struct symbol *symbol = symbol_table_find(table, address);
    return symbol ? symbol->name : "nothing";
}

static void the_innermost_symbol_wins_under_its_best_name(void **state) {
    (void)state;
    const struct symbol symbols[] = {
        {"last", UINT64_MAX - 8, 100, .rank = RANK_SIZED},
        {"__outer", 100, 100, .rank = RANK_SIZED},
        {"outer", 100, 100, .rank = RANK_SIZED},
        {"label", 110, 900, .size_is_guessed = true},
        {"inner", 150, 10, .rank = RANK_SIZED},
        {"assembly", 300, 900, .size_is_guessed = true},
        {"", 400, 10, .rank = RANK_SIZED},
    };
    CLEANUP(symbol_table_deinit) struct symbol_table table = {0};
    for (size_t i = 0; i < COUNT_OF(symbols); i++)
        vec_push(&table.symbols, symbols[i]);
    symbol_table_index(&table);
    assert_string_equal(name_at(&table, 99), "nothing");
    assert_string_equal(name_at(&table, 120), "outer");
    assert_string_equal(name_at(&table, 155), "inner");
    assert_string_equal(name_at(&table, 160), "outer");
    assert_string_equal(name_at(&table, 399), "assembly");
    assert_string_equal(name_at(&table, 400), "nothing");
    assert_string_equal(name_at(&table, 410), "nothing");
    assert_string_equal(name_at(&table, UINT64_MAX - 1), "last");
    assert_string_equal(name_at(&table, UINT64_MAX), "nothing");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_answer_as_the_whole_table_would),
        cmocka_unit_test(the_innermost_symbol_wins_under_its_best_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
