// Rules derived from instructions, against the CFI that the compiler wrote for the same code.
//
// Without arguments it checks a part of this machine's C library. Given ELF files of any supported
// architecture, it compares all of them and prints the counts; VERBOSE=1 lists each disagreement.
#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>

#include "binary/image.h"
#include "support/check.h"
#include "unwind/cfi.h"
#include "unwind/derive/derive.h"
#include "unwind/derive/instruction.h"

enum {
    QUICK_STRIDE = 61 // compares one instruction in this many
};

enum verdict {
    AGREES,
    DISAGREES,
    NO_RULE,
    VERDICT_COUNT
};

struct comparison {
    const struct architecture *architecture;
    struct section text;
    uint64_t stride, instructions, functions, undecoded;
    uint64_t with_symbols[VERDICT_COUNT], stripped[VERDICT_COUNT];
};

static bool same_recovery(struct recovery a, struct recovery b) {
    return a.kind == b.kind && a.source == b.source && a.offset == b.offset;
}

// Either may use a register's slot where the other still, or again, uses the register.
static bool same_slot(struct recovery cfi, struct recovery derived) {
    return cfi.kind != RECOVER_AT_CFA || derived.kind != RECOVER_AT_CFA ||
           same_recovery(cfi, derived);
}

static enum verdict judge(const struct derivation *derivation, const struct unwind_rule *cfi) {
    struct unwind_rule derived;
    if (!derive_rule(derivation, &derived))
        return NO_RULE;
    uint8_t fp = derivation->architecture->fp;
    bool agrees = derived.kind == RULE_GENERAL &&
                  (derived.cfa.source != cfi->cfa.source || same_recovery(derived.cfa, cfi->cfa)) &&
                  same_slot(cfi->return_address, derived.return_address) &&
                  same_slot(cfi->registers[fp], derived.registers[fp]);
    if (!agrees && getenv("VERBOSE"))
        printf("%" PRIx64 "%s%s: CFI r%d%+d, derived r%d%+d\n", derivation->address,
               derivation->is_return ? " return" : "", derivation->end ? "" : " stripped",
               cfi->cfa.source, cfi->cfa.offset, derived.cfa.source, derived.cfa.offset);
    return agrees ? AGREES : DISAGREES;
}

static void compare_at(struct comparison *comparison, const struct cfi_entry *entry,
                       uint64_t address, bool is_return) {
    struct unwind_rule cfi, first, at_entry;
    if (!cfi_run(entry, address - is_return, &cfi) || !cfi_run(entry, entry->start, &first) ||
        cfi.cfa.kind != RECOVER_REGISTER || cfi.return_address.kind == RECOVER_UNDEFINED)
        return;
    struct derivation derivation = {.architecture = comparison->architecture,
                                    .code = &comparison->text,
                                    .address = address,
                                    .is_return = is_return};
    comparison->stripped[judge(&derivation, &cfi)]++;
    rule_at_entry(comparison->architecture, &at_entry);
    derivation.start = same_recovery(first.cfa, at_entry.cfa) ? entry->start : 0; // else it is cold
    derivation.end = entry->end;
    comparison->with_symbols[judge(&derivation, &cfi)]++;
}

static void compare_function(struct comparison *comparison, const struct cfi_entry *entry) {
    uint64_t at = entry->start;
    struct stack_instruction instruction;
    for (; at < entry->end && comparison->architecture->decode(&comparison->text, at, &instruction);
         at += instruction.size) {
        if (instruction.is_padding || comparison->instructions++ % comparison->stride)
            continue;
        compare_at(comparison, entry, at, false);
        if (instruction.flow == FLOW_CALL)
            compare_at(comparison, entry, at + instruction.size, true);
    }
    comparison->functions++;
    comparison->undecoded += at != entry->end;
    if (at != entry->end && getenv("VERBOSE"))
        printf("%" PRIx64 ": decoding is out of step\n", at);
}

static struct section section_of(const struct image *image, const char *name) {
    const struct image_section *section = image_section(image, name);
    assert_non_null(section);
    return (struct section){section->stored.data, section->stored.size, section->address};
}

static struct comparison compare_file(const char *path, uint64_t stride) {
    AUTO(image) *image = NULL;
    assert_ok(image_open(path, &image));
    struct comparison comparison = {.architecture = architecture_of(image->machine),
                                    .text = section_of(image, ".text"),
                                    .stride = stride};
    CLEANUP(cfi_table_deinit) struct cfi_table table;
    cfi_table_init_eh_frame(&table, section_of(image, ".eh_frame"), (struct section){0},
                            comparison.architecture->word_size);
    VEC_EACH (listed, &table.own_index) {
        struct cfi_entry entry;
        if (section_holds(&comparison.text, listed->start) &&
            cfi_find(&table, listed->start, &entry) && !entry.is_signal_frame)
            compare_function(&comparison, &entry);
    }
    return comparison;
}

static double percent(const uint64_t *counts, enum verdict verdict) {
    return 100.0 * (double)counts[verdict] /
           (double)(counts[AGREES] + counts[DISAGREES] + counts[NO_RULE]);
}

// The library's hand-written assembly has some wrong CFI, so the agreement cannot be perfect.
static void agrees_with_the_cfi_of_libc(void **state) {
    (void)state;
    Dl_info library;
    assert_true(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &library));
    struct comparison comparison = compare_file(library.dli_fname, QUICK_STRIDE);
    assert_true(comparison.functions > 1000);
    assert_true(comparison.undecoded * 200 < comparison.functions);
    assert_true(percent(comparison.with_symbols, AGREES) > 97);
    assert_true(percent(comparison.with_symbols, DISAGREES) < 0.3);
    assert_true(percent(comparison.stripped, AGREES) > 95);
    assert_true(percent(comparison.stripped, DISAGREES) < 0.5);
}

static void print_counts(const char *title, const uint64_t *counts) {
    printf("  %-13s %7.3f%% agree, %.3f%% disagree, %.3f%% have no rule\n", title,
           percent(counts, AGREES), percent(counts, DISAGREES), percent(counts, NO_RULE));
}

int main(int argc, char **argv) {
    const char *stride = getenv("STRIDE");
    for (int i = 1; i < argc; i++) {
        struct comparison comparison =
            compare_file(argv[i], stride ? strtoull(stride, NULL, 10) : 1);
        printf("%s: %" PRIu64 " instructions; %" PRIu64 " of %" PRIu64 " functions not decoded\n",
               argv[i], comparison.instructions, comparison.undecoded, comparison.functions);
        print_counts("with symbols:", comparison.with_symbols);
        print_counts("stripped:", comparison.stripped);
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_the_cfi_of_libc)};
    return argc > 1 ? 0 : cmocka_run_group_tests(tests, NULL, NULL);
}
