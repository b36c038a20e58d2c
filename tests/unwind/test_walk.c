// The walk, over small arrays that pose as stacks and rules that are written out.
#include <elf.h>

#include "support/check.h"
#include "unwind/architecture.h"

#define STACK UINT64_C(0x7ffc00001008) // as after a call
#define SLOT(index) (STACK + UINT64_C(8) * (index))
#define WORDS(...)                                                                                 \
    .words = (uint64_t[]){__VA_ARGS__}, .word_count = COUNT_OF(((uint64_t[]){__VA_ARGS__}))
#define CHAIN(...)                                                                                 \
    .chain = (uint64_t[]){__VA_ARGS__}, .chain_length = COUNT_OF(((uint64_t[]){__VA_ARGS__}))
#define ASSERT_WALK(sample, end, ...)                                                              \
    assert_walk(sample, end, (uint64_t[]){__VA_ARGS__}, COUNT_OF(((uint64_t[]){__VA_ARGS__})))

enum {
    RBX = 3,
    X29 = 29,
    NOT_AFTER_CALL = 0x77 // in each function
};

// Each function is 0x100 bytes long, and has one rule throughout.
enum function {
    START = 0x1000,
    LEAF = 0x1100,       // has pushed nothing
    PLAIN = 0x1200,      // has a frame of 32 bytes
    FRAMED = 0x1300,     // keeps a frame pointer
    SAVES_RBX = 0x1400,  // has pushed it
    USES_RBX = 0x1500,   // keeps its CFA there
    TRAMPOLINE = 0x1600, // the stack holds the interrupted sp and pc
    SCHEDULER = 0x1700,
    NO_RULES = 0x1800,
    NO_BINARY = 0x1900,
    UNMAPPED = 0x1a00
};

#define RULE_COUNT ((NO_RULES - START) >> 8)

struct sample {
    uint16_t machine; // x86-64 if 0
    uint64_t pc, fp, rbx, link;
    const uint64_t *words;
    size_t word_count;
    const uint64_t *chain;
    size_t chain_length;
    bool whole_stack;
};

static struct unwind_rule *rule_of(struct unwind_rule *rules, uint64_t address) {
    return &rules[(address - START) >> 8];
}

static void make_rules(const struct architecture *architecture, struct unwind_rule *rules) {
    for (size_t i = 0; i < RULE_COUNT; i++)
        rule_at_entry(architecture, &rules[i]);
    rule_of(rules, START)->return_address.kind = RECOVER_UNDEFINED;
    rule_of(rules, SCHEDULER)->kind = RULE_LEAVES_STACK;
    struct unwind_rule *plain = rule_of(rules, PLAIN), *framed = rule_of(rules, FRAMED);
    plain->cfa.offset = 32;
    plain->return_address = framed->return_address = recovery_at_cfa(-8);
    framed->cfa = recovery_from_register(architecture->fp, 16);
    framed->registers[architecture->fp] = recovery_at_cfa(-16);
    if (has_link_register(architecture)) { // the frame record is at the bottom
        plain->registers[X29] = recovery_at_cfa(-32);
        plain->return_address = recovery_at_cfa(-24);
    }
    rule_of(rules, SAVES_RBX)->cfa.offset = 16;
    rule_of(rules, SAVES_RBX)->registers[RBX] = recovery_at_cfa(-16);
    rule_of(rules, USES_RBX)->cfa = recovery_from_register(RBX, 8);
    struct unwind_rule *signal = rule_of(rules, TRAMPOLINE);
    *signal = (struct unwind_rule){.kind = RULE_SIGNAL,
                                   .cfa = recovery_from_register(architecture->sp, 0),
                                   .return_address = recovery_at_cfa(8)};
    signal->registers[architecture->sp] = recovery_at_cfa(0);
    for (size_t i = 0; i < RULE_COUNT; i++)
        rule_finish(&rules[i], architecture);
}

static const struct unwind_rule *find(void *rules, uint64_t address, enum stack_end *why_not) {
    if (address >= START && address < NO_RULES)
        return rule_of(rules, address);
    *why_not = address < START || address >= UNMAPPED ? STACK_NO_MAPPING
               : address < NO_BINARY                  ? STACK_NO_RULES
                                                      : STACK_BINARY_MISSING;
    return NULL;
}

static const struct unwind_rule *derive(void *rules, uint64_t address, bool is_return,
                                        enum rule_basis basis) {
    (void)rules, (void)address, (void)is_return, (void)basis;
    return NULL;
}

static enum return_site site(void *rules, uint64_t address) {
    (void)rules;
    return address <= START || address > UNMAPPED ? SITE_NO_CODE
           : address > NO_RULES                   ? SITE_UNREADABLE
           : address % 0x100 == NOT_AFTER_CALL    ? SITE_NO_CALL
                                                  : SITE_DIRECT_CALL;
}

static enum stack_end walk(struct sample sample, unwound_frame_vec *frames) {
    uint16_t machine = sample.machine ? sample.machine : EM_X86_64;
    struct unwind_rule rules[RULE_COUNT];
    make_rules(architecture_of(machine), rules);
    uint64_t x86[] = {sample.rbx, sample.fp, STACK, sample.pc};
    uint64_t arm[] = {sample.fp, sample.link, STACK, sample.pc};
    struct stack_copy copy = {
        .machine = machine,
        .register_mask = machine == EM_X86_64 ? 1 << 1 | 7 << 6 : UINT64_C(15) << X29,
        .registers = (const uint8_t *)(machine == EM_X86_64 ? x86 : arm),
        .bytes = (const uint8_t *)sample.words,
        .size = 8 * sample.word_count,
        .whole_stack = sample.whole_stack,
        .chain = (const uint8_t *)sample.chain,
        .chain_length = sample.chain_length,
    };
    return unwind_stack(&copy, (struct rule_source){find, derive, site, rules}, frames);
}

static void assert_walk(const struct sample *sample, enum stack_end end, const uint64_t *addresses,
                        size_t count) {
    AUTO_VEC unwound_frame_vec frames = {0};
    assert_int_equal(walk(*sample, &frames), end);
    assert_int_equal(frames.count, count);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(frames.items[i].address, addresses[i]);
}

static void follows_rules_to_the_first_function(void **state) {
    (void)state;
    struct sample sample = {
        .pc = LEAF, .fp = SLOT(7), WORDS(PLAIN + 1, 9, 9, 9, FRAMED + 1, 9, 9, 0, START + 1)};
    ASSERT_WALK(&sample, STACK_COMPLETE, LEAF, PLAIN + 1, FRAMED + 1, START + 1);
}

static void a_return_address_belongs_to_the_call_before_it(void **state) {
    (void)state;
    struct sample sample = {.pc = LEAF, WORDS(PLAIN + 0x100, 9, 9, 9, START + 0x100)};
    ASSERT_WALK(&sample, STACK_COMPLETE, LEAF, PLAIN + 0x100, START + 0x100);
}

static void restores_a_register_that_a_later_rule_needs(void **state) {
    (void)state;
    struct sample sample = {.pc = SAVES_RBX,
                            .rbx = 0xbad,
                            WORDS(SLOT(8), PLAIN + 1, 9, 9, 9, USES_RBX + 1, 9, 9, START + 1)};
    ASSERT_WALK(&sample, STACK_COMPLETE, SAVES_RBX, PLAIN + 1, USES_RBX + 1, START + 1);
}

static void remembers_that_register_through_a_deep_stack(void **state) {
    (void)state;
    enum {
        DEPTH = 1000
    };
    uint64_t words[DEPTH + 3] = {SLOT(DEPTH + 2)};
    for (size_t i = 1; i <= DEPTH; i++)
        words[i] = LEAF + 1;
    words[DEPTH + 1] = USES_RBX + 1;
    words[DEPTH + 2] = START + 1;
    AUTO_VEC unwound_frame_vec frames = {0};
    struct sample sample = {.pc = SAVES_RBX, .words = words, .word_count = COUNT_OF(words)};
    assert_int_equal(walk(sample, &frames), STACK_COMPLETE);
    assert_int_equal(frames.count, DEPTH + 3);
}

static void an_interrupted_frame_is_no_return(void **state) {
    (void)state;
    // At the very start of LEAF, one less would be in START.
    struct sample sample = {.pc = LEAF + 8, WORDS(TRAMPOLINE + 1, SLOT(4), LEAF, 9, START + 1)};
    ASSERT_WALK(&sample, STACK_COMPLETE, LEAF + 8, TRAMPOLINE + 1, LEAF, START + 1);
    AUTO_VEC unwound_frame_vec frames = {0};
    walk(sample, &frames);
    for (size_t i = 0; i < frames.count; i++)
        assert_int_equal(frames.items[i].is_return, i == 3);
}

static void crosses_code_without_rules_by_frame_pointer(void **state) {
    (void)state;
    struct sample sample = {
        .pc = LEAF,
        .fp = SLOT(2),
        WORDS(NO_RULES + 1, 9, SLOT(4), NO_RULES + 9, 0, PLAIN + 1, 9, 9, 9, START + 1)};
    ASSERT_WALK(&sample, STACK_COMPLETE, LEAF, NO_RULES + 1, NO_RULES + 9, PLAIN + 1, START + 1);
}

static void does_not_guess_its_way_through_a_missing_binary(void **state) {
    (void)state;
    struct sample sample = {.pc = LEAF, .fp = SLOT(3), WORDS(NO_BINARY + 1, 9, 9, 0, START + 1)};
    ASSERT_WALK(&sample, STACK_BINARY_MISSING, LEAF, NO_BINARY + 1);
}

static void a_bare_leaf_does_not_hide_its_caller(void **state) {
    (void)state;
    struct sample sample = {.pc = NO_RULES, .fp = SLOT(3), WORDS(FRAMED + 1, 9, 9, 0, START + 1)};
    ASSERT_WALK(&sample, STACK_COMPLETE, NO_RULES, FRAMED + 1, START + 1);
}

static void says_why_a_stack_ends(void **state) {
    (void)state;
    struct sample cut = {.pc = LEAF, WORDS(PLAIN + 1, 9, 9)};
    ASSERT_WALK(&cut, STACK_COPY_TOO_SHORT, LEAF, PLAIN + 1);
    cut.whole_stack = true;
    ASSERT_WALK(&cut, STACK_UNREADABLE, LEAF, PLAIN + 1);
    ASSERT_WALK((&(struct sample){.pc = PLAIN}), STACK_COPY_DROPPED, PLAIN);

    const struct {
        uint64_t caller;
        enum stack_end end;
    } cases[] = {{NO_RULES + 1, STACK_NO_RULES},
                 {NO_BINARY + 1, STACK_BINARY_MISSING},
                 {UNMAPPED + 1, STACK_NO_MAPPING},
                 {SCHEDULER + 1, STACK_SWITCHED},
                 {FRAMED + 1, STACK_CORRUPT}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sample sample = {.pc = LEAF, .fp = 0x40, WORDS(cases[i].caller, 9, 9)};
        ASSERT_WALK(&sample, cases[i].end, LEAF, cases[i].caller);
    }
}

static void a_false_frame_pointer_adds_no_frame(void **state) {
    (void)state;
    struct sample sample = {.pc = LEAF, .fp = SLOT(1), WORDS(NO_RULES + 1, 9, 0x12345678)};
    ASSERT_WALK(&sample, STACK_NO_RULES, LEAF, NO_RULES + 1);
    struct sample zero = {.pc = LEAF, .fp = SLOT(1), WORDS(NO_RULES + 1, 0, 0)};
    ASSERT_WALK(&zero, STACK_NO_RULES, LEAF, NO_RULES + 1);
}

static void a_frame_pointer_that_loops_ends_the_walk(void **state) {
    (void)state;
    struct sample sample = {.pc = FRAMED, .fp = SLOT(0), WORDS(SLOT(0), FRAMED + 1)};
    ASSERT_WALK(&sample, STACK_CORRUPT, FRAMED, FRAMED + 1);
}

static void a_handler_on_its_own_stack_ends_at_the_interrupted_frame(void **state) {
    (void)state;
    struct sample sample = {.pc = LEAF, WORDS(TRAMPOLINE + 1, 0x55550000, PLAIN)};
    ASSERT_WALK(&sample, STACK_SWITCHED, LEAF, TRAMPOLINE + 1, PLAIN);
}

static void goes_on_along_the_kernels_chain(void **state) {
    (void)state;
    // The copy holds the record of the inner FRAMED, but not that of the outer.
    struct sample sample = {.pc = FRAMED,
                            .fp = SLOT(0),
                            WORDS(SLOT(900), FRAMED + 1),
                            CHAIN(FRAMED + 1, FRAMED + 2, START + 1)};
    ASSERT_WALK(&sample, STACK_COMPLETE, FRAMED, FRAMED + 1, FRAMED + 2, START + 1);
}

static void never_grafts_a_chain_that_is_not_proved(void **state) {
    (void)state;
    struct sample no_record = {
        .pc = LEAF, .fp = SLOT(900), WORDS(PLAIN + 1), CHAIN(FRAMED + 1, START + 1)};
    ASSERT_WALK(&no_record, STACK_COPY_TOO_SHORT, LEAF, PLAIN + 1);
    struct sample other_moment = {
        .pc = FRAMED, .fp = SLOT(0), WORDS(SLOT(900), FRAMED + 1), CHAIN(FRAMED + 9, START + 1)};
    ASSERT_WALK(&other_moment, STACK_COPY_TOO_SHORT, FRAMED, FRAMED + 1);
    struct sample skips_a_caller = {
        .pc = FRAMED, .fp = SLOT(900), WORDS(9), CHAIN(PLAIN + 1, START + 1)};
    ASSERT_WALK(&skips_a_caller, STACK_COPY_TOO_SHORT, FRAMED, PLAIN + 1);
    struct sample no_return_address = {
        .pc = FRAMED, .fp = SLOT(900), WORDS(9), CHAIN(FRAMED + NOT_AFTER_CALL, START + 1)};
    ASSERT_WALK(&no_return_address, STACK_COPY_TOO_SHORT, FRAMED);
}

static void depth_is_limited(void **state) {
    (void)state;
    AUTO_FREE uint64_t *words = NEW_ARRAY(uint64_t, UNWIND_MOST_FRAMES + 8);
    for (size_t i = 0; i < UNWIND_MOST_FRAMES + 8; i++)
        words[i] = LEAF + 1;
    AUTO_VEC unwound_frame_vec frames = {0};
    struct sample sample = {.pc = LEAF, .words = words, .word_count = UNWIND_MOST_FRAMES + 8};
    assert_int_equal(walk(sample, &frames), STACK_TOO_DEEP);
    assert_int_equal(frames.count, UNWIND_MOST_FRAMES);
}

static void aarch64_returns_through_the_link_register_and_strips_signatures(void **state) {
    (void)state;
    uint64_t signature = UINT64_C(0x002a) << 48;
    struct sample sample = {.machine = EM_AARCH64,
                            .pc = LEAF,
                            .link = (PLAIN + 4) | signature,
                            WORDS(0, (START + 4) | signature, 9, 9)};
    ASSERT_WALK(&sample, STACK_COMPLETE, LEAF, PLAIN + 4, START + 4);
}

static void aarch64_finds_the_stack_pointer_again_after_a_frame_record(void **state) {
    (void)state;
    // The record of NO_RULES is at the bottom of a frame of 48 bytes.
    struct sample sample = {.machine = EM_AARCH64,
                            .pc = LEAF,
                            .link = NO_RULES + 4,
                            .fp = SLOT(0),
                            WORDS(SLOT(6), PLAIN + 4, 9, 9, 9, 9, 0, START + 4, 9, 9)};
    ASSERT_WALK(&sample, STACK_COMPLETE, LEAF, NO_RULES + 4, PLAIN + 4, START + 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_rules_to_the_first_function),
        cmocka_unit_test(a_return_address_belongs_to_the_call_before_it),
        cmocka_unit_test(restores_a_register_that_a_later_rule_needs),
        cmocka_unit_test(remembers_that_register_through_a_deep_stack),
        cmocka_unit_test(an_interrupted_frame_is_no_return),
        cmocka_unit_test(crosses_code_without_rules_by_frame_pointer),
        cmocka_unit_test(does_not_guess_its_way_through_a_missing_binary),
        cmocka_unit_test(a_bare_leaf_does_not_hide_its_caller),
        cmocka_unit_test(says_why_a_stack_ends),
        cmocka_unit_test(a_false_frame_pointer_adds_no_frame),
        cmocka_unit_test(a_frame_pointer_that_loops_ends_the_walk),
        cmocka_unit_test(a_handler_on_its_own_stack_ends_at_the_interrupted_frame),
        cmocka_unit_test(goes_on_along_the_kernels_chain),
        cmocka_unit_test(never_grafts_a_chain_that_is_not_proved),
        cmocka_unit_test(depth_is_limited),
        cmocka_unit_test(aarch64_returns_through_the_link_register_and_strips_signatures),
        cmocka_unit_test(aarch64_finds_the_stack_pointer_again_after_a_frame_record),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
