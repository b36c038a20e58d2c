// Our reading of real tables, against libdw's.
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <gelf.h>

#include "base/file.h"
#include "base/text.h"
#include "support/check.h"
#include "unwind/cfi.h"

enum {
    STRIDE = 28 // between the addresses that are compared
};

static struct section section_named(Elf *elf, const char *name) {
    size_t names;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        gelf_getshdr(section, &header);
        if (str_equal(elf_strptr(elf, names, header.sh_name), name))
            return (struct section){elf_rawdata(section, NULL)->d_buf, header.sh_size,
                                    header.sh_addr};
    }
    fail_msg("there is no %s", name);
    return (struct section){0};
}

static void assert_same_slot(Dwarf_Frame *theirs, int number, struct recovery ours) {
    Dwarf_Op room[3], *operations;
    size_t count;
    assert_int_equal(dwarf_frame_register(theirs, number, room, &operations, &count), 0);
    bool at_cfa = count && operations[0].atom == DW_OP_call_frame_cfa &&
                  (count == 1 || (count == 2 && operations[1].atom == DW_OP_plus_uconst));
    assert_int_equal(ours.kind == RECOVER_AT_CFA, at_cfa);
    if (at_cfa)
        assert_int_equal((int64_t)ours.offset, count == 2 ? operations[1].number : 0);
}

static void assert_same_rule(Dwarf_Frame *theirs, const struct unwind_rule *ours) {
    Dwarf_Op *cfa;
    size_t count;
    assert_int_equal(dwarf_frame_cfa(theirs, &cfa, &count), 0);
    bool from_register = count == 1 && cfa->atom == DW_OP_bregx;
    assert_int_equal(ours->cfa.kind, from_register ? RECOVER_REGISTER : RECOVER_EXPRESSION);
    if (from_register) {
        assert_int_equal(ours->cfa.source, cfa->number);
        assert_int_equal((int64_t)ours->cfa.offset, cfa->number2);
    }
    for (int number = 0; number < UNWIND_REGISTERS; number++)
        assert_same_slot(theirs, number, ours->registers[number]);
}

static void compare_with_libdw(bool with_linker_index) {
    Dl_info library;
    assert_true(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &library));
    AUTO_CLOSE int fd = open(library.dli_fname, O_RDONLY | O_CLOEXEC);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    assert_non_null(elf);
    struct section text = section_named(elf, ".text"), header = section_named(elf, ".eh_frame_hdr");
    struct section eh_frame = section_named(elf, ".eh_frame");
    assert_int_equal(cfi_eh_frame_address(header), eh_frame.address);
    struct cfi_table table;
    cfi_table_init_eh_frame(&table, eh_frame, with_linker_index ? header : (struct section){0}, 8);

    Dwarf_CFI *cfi = dwarf_getcfi_elf(elf);
    uint64_t compared = 0;
    for (uint64_t address = text.address; section_holds(&text, address); address += STRIDE) {
        AUTO_FREE Dwarf_Frame *theirs = NULL;
        struct cfi_entry entry;
        struct unwind_rule ours = {0};
        if (dwarf_cfi_addrframe(cfi, address, &theirs) != 0)
            continue;
        assert_true(cfi_find(&table, address, &entry) && cfi_run(&entry, address, &ours));
        assert_same_rule(theirs, &ours);
        compared++;
    }
    assert_true(compared > text.size / STRIDE / 2);
    dwarf_cfi_end(cfi);
    cfi_table_deinit(&table);
    elf_end(elf);
}

static void libc_by_the_linkers_index(void **state) {
    (void)state;
    compare_with_libdw(true);
}

static void libc_by_our_own_index(void **state) {
    (void)state;
    compare_with_libdw(false);
}

#define RUN(address, rule, ...)                                                                    \
    run_program(address, rule, (uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

static bool run_program(uint64_t address, struct unwind_rule *rule, const uint8_t *code,
                        size_t size) {
    static const uint8_t initial[] = {DW_CFA_def_cfa, 7, 8, DW_CFA_offset | 16, 1};
    struct cfi_entry entry = {.end = 100,
                              .initial_instructions = cursor_over(initial, sizeof initial),
                              .instructions = cursor_over(code, size),
                              .code_unit = 1,
                              .data_unit = -8,
                              .return_column = 16};
    return cfi_run(&entry, address, rule);
}

static void a_restored_state_holds_only_from_there_on(void **state) {
    (void)state;
    const int32_t frame_sizes[] = {8, 32, 8, 32};
    for (uint64_t address = 0; address < COUNT_OF(frame_sizes); address++) {
        struct unwind_rule rule;
        assert_true(RUN(address, &rule, DW_CFA_advance_loc | 1, DW_CFA_def_cfa_offset, 32,
                        DW_CFA_advance_loc | 1, DW_CFA_remember_state, DW_CFA_def_cfa_offset, 8,
                        DW_CFA_advance_loc | 1, DW_CFA_restore_state));
        assert_int_equal(rule.cfa.offset, frame_sizes[address]);
    }
}

static void damaged_instructions_give_no_rule(void **state) {
    (void)state;
    struct unwind_rule rule;
    assert_false(RUN(0, &rule, DW_CFA_restore_state));
    assert_false(RUN(0, &rule, DW_CFA_def_cfa, 7));
    assert_false(RUN(0, &rule, DW_CFA_def_cfa_expression, 9, DW_OP_lit0));
    assert_false(RUN(0, &rule, DW_CFA_def_cfa_offset, 0xff, 0xff, 0xff, 0xff, 0x7f));
    assert_false(RUN(0, &rule, 0x3f, 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(libc_by_the_linkers_index),
        cmocka_unit_test(libc_by_our_own_index),
        cmocka_unit_test(a_restored_state_holds_only_from_there_on),
        cmocka_unit_test(damaged_instructions_give_no_rule),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
