#include "binary/kernel/kallsyms.h"
#include "support/symbol_checks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct output text = {0};
    output_bytes(&text, data, size);
    CLEANUP(kallsyms_deinit) struct kallsyms kallsyms = {0};
    kallsyms_parse(&kallsyms, &text);
    VEC_EACH (group, &kallsyms.groups) {
        check_symbol_table(&group->table);
        if (kallsyms_group(&kallsyms, group->name) != group ||
            !kallsyms_address(group, group->table.symbols.items[0].name))
            abort();
    }
    return 0;
}
