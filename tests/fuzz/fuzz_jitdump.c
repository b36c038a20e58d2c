// Reading the file in two pieces, as while it grows, must give what reading it whole does.
#include "binary/jit/code.h"
#include "support/symbol_checks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    CLEANUP(jit_code_deinit) struct jit_code whole = {0};
    CLEANUP(jit_code_deinit) struct jit_code pieces = {0};
    bool damaged = false;
    jitdump_parse(&whole, (struct bytes){data, size}, &damaged);
    size_t done = jitdump_parse(&pieces, (struct bytes){data, size / 2}, &damaged);
    jitdump_parse(&pieces, (struct bytes){data + done, size - done}, &damaged);
    if (whole.loads.count != pieces.loads.count || whole.lines.count != pieces.lines.count)
        abort();

    symbol_table_index_latest(&whole.table);
    check_symbol_table(&whole.table);
    VEC_EACH (load, &whole.loads) {
        const struct symbol *symbol = symbol_table_find(&whole.table, load->offset);
        if (!symbol || symbol->size != load->size)
            abort();
        const struct jit_line *line = jit_code_line(&whole, symbol, load->offset + load->size - 1);
        if (line && !line->file)
            abort();
    }
    return 0;
}
