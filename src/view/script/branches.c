#include "view/script/branches.h"

#include "view/script/fields.h"

enum {
    WORDS_IN_BRANCH = 3, // from, to, flags
    SPECULATION_SHIFT = 24,
    EXTENDED_TYPE_SHIFT = 26
};

static uint64_t flags_of(const struct sample *sample, uint64_t index) {
    return load_u64(sample->branches + ((index + 1) * WORDS_IN_BRANCH - 1) * sizeof(uint64_t));
}

const char *branch_type_name(const struct sample *sample, uint64_t index) {
    static const char *const types[] = {"",         "COND", "UNCOND",  "IND",    "CALL",
                                        "IND_CALL", "RET",  "SYSCALL", "SYSRET", "COND_CALL",
                                        "COND_RET", "ERET", "IRQ",     "SERROR", "NO_TX"};
    static const char *const extended[] = {"FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1",
                                           "ARCH_2",     "ARCH_3",     "ARCH_4",     "ARCH_5"};
    uint8_t type = sample_branch(sample, index).type;
    if (type < COUNT_OF(types))
        return types[type];
    uint64_t further = flags_of(sample, index) >> EXTENDED_TYPE_SHIFT & 15;
    return further < COUNT_OF(extended) ? extended[further] : "";
}

static void put_end(const struct frame_printer *printer, struct stream *stream,
                    const struct stream_item *item, uint64_t address, struct output *out) {
    uint32_t id = stream_locate(stream, item, address);
    if (printer->style.fields & FIELD_BRANCHES) {
        output_str(out, "0x");
        output_hex(out, address, 0);
    } else if (printer->style.fields & FIELD_BRANCH_SYMBOLS) {
        frames_print_symbol(printer, id, true, out);
    } else {
        const struct location *location = stacks_location(printer->stacks, id);
        const struct module_identity *module = &location->module->identity;
        output_str(out, "0x");
        output_hex(out,
                   location->offset - (module->kind == MODULE_KERNEL ? module->anchor_address : 0),
                   0);
    }
    frames_print_module(printer, id, out);
}

void branches_print(const struct frame_printer *printer, struct stream *stream,
                    const struct stream_item *item, const struct sample *sample,
                    struct output *out) {
    static const char *const speculation[] = {"-", "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH",
                                              "SPEC_CORRECT_PATH"};
    bool numbers =
        printer->style.fields & FIELD_BRANCHES || !(printer->style.fields & FIELD_BRANCH_SYMBOLS);
    for (uint64_t i = 0; i < sample->branch_count; i++) {
        struct branch branch = sample_branch(sample, i);
        output_str(out, numbers ? " " : "");
        put_end(printer, stream, item, branch.from, out);
        output_char(out, '/');
        put_end(printer, stream, item, branch.to, out);
        output_printf(out, "/%c/%c/%c/%u/%s/%s ",
                      branch.predicted      ? 'P'
                      : branch.mispredicted ? 'M'
                                            : '-',
                      branch.in_transaction ? 'X' : '-', branch.aborted ? 'A' : '-', branch.cycles,
                      branch_type_name(sample, i),
                      speculation[flags_of(sample, i) >> SPECULATION_SHIFT & 3]);
    }
}
