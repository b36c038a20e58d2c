#include <inttypes.h>

#include "base/containers/hash.h"
#include "base/output.h"
#include "binary/kernel/kallsyms_index.h"
#include "support/check.h"

#define TEXT UINT64_C(0xffffffff81000000)

enum {
    LINES = 6000
};

static struct bytes bytes_of(const struct output *text) {
    return (struct bytes){(const uint8_t *)text->data, text->size};
}

// With aliases, symbols that are not wanted, stretches of both, and a gap. Returns the last
// address.
static uint64_t write_list(struct output *text, const char *line_end) {
    output_printf(text, "0000000000000000 A fixed_percpu_data%s", line_end);
    uint64_t address = TEXT;
    for (uint64_t i = 0; i < LINES; i++) {
        uint64_t luck = hash_u64(i);
        char type = i / 150 == 7 ? 'a' : "tTtTWda"[luck % 7];
        output_printf(text, "%016" PRIx64 " %c f%0*" PRIu64 "%s", address, type,
                      (int)(luck >> 8 & 31), i, line_end);
        address += i == 4000 ? 32 << 20 : i / 100 == 20 ? 0 : (luck >> 16 & 3) * 16;
    }
    return address;
}

static void the_index_answers_as_the_whole_list_does(void **state) {
    (void)state;
    for (int windows = 0; windows <= 1; windows++) {
        AUTO_OUTPUT struct output text = {0};
        uint64_t last = write_list(&text, windows ? "\r\n" : "\n");
        size_t own_size = text.size;
        output_str(&text, "ffffffffc0002000 t late\t[two]\nffffffffc0001000 t early\t[one]\n");
        CLEANUP(kallsyms_deinit) struct kallsyms whole = {0};
        kallsyms_parse(&whole, bytes_of(&text), UINT64_MAX);
        const struct kallsyms_group *own = kallsyms_group(&whole, "");
        AUTO(kallsyms_index) *index = kallsyms_index_create(bytes_of(&text));
        assert_non_null(index);
        assert_ptr_equal(kallsyms_index_rest(index).data, text.data + own_size);

        for (uint64_t address = TEXT - 16; address < last + 20000; address += 16) {
            const struct symbol *expected = symbol_table_find(&own->table, address);
            const struct symbol *found =
                symbol_table_find(kallsyms_index_table(index, address), address);
            assert_string_equal(found ? found->name : "", expected ? expected->name : "");
            assert_int_equal(found ? found->size : 0, expected ? expected->size : 0);
        }
        const struct symbol *some = &own->table.symbols.items[3000];
        assert_int_equal(kallsyms_index_address(index, some->name), some->start);
        assert_int_equal(kallsyms_index_address(index, "late"), 0);
    }
}

static void a_list_out_of_order_or_with_hidden_addresses_gets_no_index(void **state) {
    (void)state;
    AUTO_OUTPUT struct output twice = {0}, hidden = {0};
    write_list(&twice, "\n");
    write_list(&twice, "\n");
    assert_null(kallsyms_index_create(bytes_of(&twice)));
    for (int i = 0; i < LINES; i++)
        output_printf(&hidden, "0000000000000000 T function%d\n", i);
    assert_null(kallsyms_index_create(bytes_of(&hidden)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_index_answers_as_the_whole_list_does),
        cmocka_unit_test(a_list_out_of_order_or_with_hidden_addresses_gets_no_index),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
