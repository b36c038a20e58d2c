// The map is read in two pieces, as one is while it grows.
#include "binary/jit/code.h"
#include "support/symbol_checks.h"

static size_t parse(struct jit_code *code, const uint8_t *data, size_t size) {
    AUTO_OUTPUT struct output text = {0};
    output_bytes(&text, data, size);
    size_t bad_lines = 0, done = perf_map_parse(code, &text, &bad_lines);
    symbol_table_index_latest(&code->table);
    check_symbol_table(&code->table);
    perf_map_find_reused(code);
    VEC_EACH (range, &code->reused)
        if (!symbol_table_find(&code->table, range->end - 1))
            abort();
    return done;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    CLEANUP(jit_code_deinit) struct jit_code code = {0};
    size_t done = parse(&code, data, size / 2);
    parse(&code, data + done, size - done);
    return 0;
}
