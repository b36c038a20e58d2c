#include "base/output.h"
#include "binary/kernel/kallsyms_index.h"
#include "support/symbol_checks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// Only a long list in order gets an index, so the input goes into the middle of one.
static void search_around(const uint8_t *data, size_t size) {
    const uint64_t start = UINT64_C(0xffffffff81000000), lines = 2400;
    AUTO_OUTPUT struct output text = {0};
    for (uint64_t i = 0; i < lines; i++) {
        output_hex(&text, start + 16 * i, 0);
        output_str(&text, " T some_function\n");
        output_bytes(&text, data, i == lines / 2 ? size : 0);
    }
    AUTO(kallsyms_index) *index =
        kallsyms_index_create((struct bytes){(uint8_t *)text.data, text.size});
    for (uint64_t i = lines / 2 - 100; index && i < lines / 2 + 100; i += 20)
        symbol_table_find(kallsyms_index_table(index, start + 16 * i), start + 16 * i);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    search_around(data, size);
    CLEANUP(kallsyms_deinit) struct kallsyms kallsyms = {0};
    kallsyms_parse(&kallsyms, (struct bytes){data, size}, UINT64_MAX);
    VEC_EACH (group, &kallsyms.groups) {
        check_symbol_table(&group->table);
        if (kallsyms_group(&kallsyms, group->name) != group ||
            !kallsyms_address(group, group->table.symbols.items[0].name))
            abort();
    }
    return 0;
}
