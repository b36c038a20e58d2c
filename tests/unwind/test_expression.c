#include <dwarf.h>

#include "support/check.h"
#include "unwind/frame.h"

#define EVALUATE(...) evaluate((uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))
#define ASSERT_VALUE(wanted, ...)                                                                  \
    assert_recovered(EVALUATE(__VA_ARGS__), RECOVERED, (uint64_t)(wanted))
#define ASSERT_DAMAGED(...) assert_int_equal(EVALUATE(__VA_ARGS__).status, NOT_KNOWN)

enum {
    STACK = 0x7000,
    PC = 0x102b
};

static struct recovered evaluate(const uint8_t *code, size_t size) {
    const uint64_t words[] = {0x1122334455667788, 42};
    struct stack_memory memory = {(const uint8_t *)words, STACK, sizeof words, false};
    struct unwind_frame frame = {0};
    frame_set(&frame, 7, STACK);
    frame_set(&frame, 16, PC);
    struct recovery recovery = {.expression = code, .offset = (int32_t)size};
    return expression_evaluate(&recovery, &frame, &memory, NULL);
}

static void assert_recovered(struct recovered found, unsigned status, uint64_t value) {
    assert_int_equal(found.status, status);
    assert_int_equal(found.value, value);
}

static void the_rule_that_linkers_give_their_stubs(void **state) {
    (void)state;
    ASSERT_VALUE(STACK + 16, DW_OP_breg7, 8, DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and, DW_OP_lit11,
                 DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus);
}

static void reads_the_stack(void **state) {
    (void)state;
    ASSERT_VALUE(42, DW_OP_bregx, 7, 8, DW_OP_deref);
    ASSERT_VALUE(0x7788, DW_OP_breg7, 0, DW_OP_deref_size, 2);
    assert_recovered(EVALUATE(DW_OP_breg7, 16, DW_OP_deref), OUTSIDE_COPY, STACK + 16);
}

static void arithmetic_is_signed_where_dwarf_says(void **state) {
    (void)state;
    ASSERT_VALUE(-3, DW_OP_const1s, 0xf9, DW_OP_lit2, DW_OP_div);
    ASSERT_VALUE(-2, DW_OP_consts, 0x78, DW_OP_lit2, DW_OP_shra);
    ASSERT_VALUE(1, DW_OP_const2s, 0xff, 0xff, DW_OP_lit0, DW_OP_lt);
    ASSERT_VALUE(5, DW_OP_lit2, DW_OP_lit7, DW_OP_minus, DW_OP_abs);
    ASSERT_VALUE(INT64_MIN, DW_OP_lit1, DW_OP_const1u, 63, DW_OP_shl, DW_OP_lit1, DW_OP_neg,
                 DW_OP_div);
}

static void moves_values_and_branches(void **state) {
    (void)state;
    ASSERT_VALUE(2, DW_OP_lit1, DW_OP_lit2, DW_OP_lit3, DW_OP_rot);
    ASSERT_VALUE(3, DW_OP_lit1, DW_OP_lit2, DW_OP_lit3, DW_OP_rot, DW_OP_pick, 2);
    ASSERT_VALUE(1, DW_OP_lit1, DW_OP_lit2, DW_OP_swap);
    ASSERT_VALUE(5, DW_OP_lit5, DW_OP_lit1, DW_OP_bra, 1, 0, DW_OP_lit9);
    ASSERT_VALUE(9, DW_OP_lit5, DW_OP_lit0, DW_OP_bra, 1, 0, DW_OP_lit9);
}

static void damage_gives_no_value(void **state) {
    (void)state;
    ASSERT_DAMAGED(DW_OP_plus);
    ASSERT_DAMAGED(DW_OP_breg3, 0);
    ASSERT_DAMAGED(DW_OP_lit1, DW_OP_lit0, DW_OP_div);
    ASSERT_DAMAGED(DW_OP_const4u, 1);
    ASSERT_DAMAGED(DW_OP_lit1, DW_OP_skip, 0xfd, 0xff);
    ASSERT_DAMAGED(DW_OP_lit1, DW_OP_skip, 0xfc, 0xff);
    ASSERT_DAMAGED(DW_OP_lit1, DW_OP_skip, 9, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_rule_that_linkers_give_their_stubs),
        cmocka_unit_test(reads_the_stack),
        cmocka_unit_test(arithmetic_is_signed_where_dwarf_says),
        cmocka_unit_test(moves_values_and_branches),
        cmocka_unit_test(damage_gives_no_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
