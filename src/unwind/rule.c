#include "unwind/rule.h"

#include <dwarf.h>

#include "unwind/architecture.h"

static bool has_frame_record(const struct unwind_rule *rule,
                             const struct architecture *architecture) {
    const struct recovery *fp = &rule->registers[architecture->fp];
    if (fp->kind == RECOVER_AT_EXPRESSION) // gcc's frames that realign the stack
        return fp->offset == 2 && fp->expression[0] == DW_OP_breg0 + architecture->fp &&
               !fp->expression[1];
    if (fp->kind != RECOVER_AT_CFA || rule->return_address.kind != RECOVER_AT_CFA ||
        rule->return_address.offset - (int64_t)fp->offset != architecture->word_size)
        return false;
    // On aarch64, gcc describes such frames by the stack pointer all the same.
    return has_link_register(architecture) ||
           (rule->cfa.source == architecture->fp && rule->cfa.offset + (int64_t)fp->offset == 0);
}

void rule_finish(struct unwind_rule *rule, const struct architecture *architecture) {
    rule->has_frame_record |= has_frame_record(rule, architecture);
    bool all_at_cfa = true;
    for (unsigned number = 0; number < UNWIND_REGISTERS; number++) {
        uint16_t kind = rule->registers[number].kind;
        if (kind != RECOVER_SAME) {
            rule->changed |= UINT64_C(1) << number;
            all_at_cfa &= kind == RECOVER_AT_CFA && number != architecture->sp;
        }
    }
    if (rule->kind != RULE_GENERAL)
        return;
    if (rule->return_address.kind == RECOVER_UNDEFINED) {
        rule->kind = RULE_OUTERMOST;
        return;
    }
    if (all_at_cfa && rule->return_address.kind == RECOVER_AT_CFA &&
        rule->cfa.kind == RECOVER_REGISTER &&
        (rule->cfa.source == architecture->sp || rule->cfa.source == architecture->fp)) {
        rule->kind = RULE_PLAIN;
        rule->cfa_from_fp = rule->cfa.source == architecture->fp;
        rule->cfa_offset = rule->cfa.offset;
        rule->return_offset = rule->return_address.offset;
        rule->fp_offset = rule->registers[architecture->fp].offset;
    }
}
