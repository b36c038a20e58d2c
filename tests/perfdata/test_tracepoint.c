#include "base/text.h"
#include "perfdata/tracepoint/text.h"
#include "support/check.h"

static const char fields[] =
    "name: test\nID: 7\nformat:\n"
    "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
    "\tfield:short small;\toffset:2;\tsize:2;\tsigned:1;\n"
    "\tfield:unsigned int flags;\toffset:4;\tsize:4;\tsigned:0;\n"
    "\tfield:char comm[4];\toffset:8;\tsize:4;\tsigned:0;\n"
    "\tfield:__data_loc char[] path;\toffset:12;\tsize:4;\tsigned:0;\n"
    "\tfield:__u8 ip[4];\toffset:16;\tsize:4;\tsigned:0;\n\nprint fmt: ";
static const uint8_t raw[] = {7,  0, 0xfe, 0xff, 13,  0, 0, 0, 'f', 'u', 'l', 'l',
                              20, 0, 3,    0,    127, 0, 0, 1, '/', 'a', 0};

static void assert_prints(const char *print_format, size_t raw_size, const char *expected) {
    struct trace_formats machine = {.long_size = 8};
    struct trace_format format;
    AUTO_FREE char *text = str_format("%s%s\n", fields, print_format);
    AUTO_FREE uint8_t *exact = mem_copy(raw, raw_size); // so that a sanitizer sees an overrun
    AUTO_OUTPUT struct output out = {0};
    assert_true(trace_format_parse(&machine, "test", text, &format));
    trace_sample_print(
        &(struct trace_sample){.format = &format, .data = cursor_over(exact, raw_size)},
        (struct kernel_symbolizer){0}, &out);
    assert_string_equal(output_string(&out), expected);
    arena_deinit(&machine.arena);
}

static void print_formats_are_evaluated(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"\"%hd %04x %-6s|%3s\", REC->small, REC->flags, REC->comm, __get_str(path)",
         "-2 000d full  | /a"},
        {"\"%d %d\", 1 + 2 * REC->flags << 1, (u8)(REC->flags - 14) / 0x10", "54 15"},
        {"\"%s\", __print_flags(REC->flags, \"|\", { 1, \"A\" }, { (1 << 2), \"C\" })", "A|C|0x8"},
        {"\"[%s]\", __print_flags(REC->flags & 2, \"|\", { UNEXPANDED, \"A\" })", "[]"},
        {"\"%s\", __print_symbolic(REC->ip[3], { 0, \"no\" }, { 1, \"yes\" })", "yes"},
        {"\"%c%s\", REC->flags > 3 ? 'y' : 'n', !REC->flags ? \"a\" : \"b\" \"c\"", "ybc"},
        {"\"%pI4 %s\", REC->ip, __print_hex(REC->ip, 1000)", "127.0.0.1 7f 00 00 01"},
        {"\"%*pbl %.*s 5%%\\n\", 32, REC->ip, 2, REC->comm", "0-6,24 fu 5%"},
        {"\"%d %d\", REC->flags / REC->ip[1], REC->ip[4]", "0 0"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_prints(cases[i][0], sizeof raw, cases[i][1]);
}

static void fields_are_listed_where_the_print_format_cannot_be_used(void **state) {
    (void)state;
    AUTO_OUTPUT struct output deep = {0}, long_sum = {0};
    output_str(&deep, "\"%d\", ");
    output_repeat(&deep, '(', 100000);
    output_str(&long_sum, "\"%d\", 1");
    for (int i = 0; i < 100000; i++)
        output_str(&long_sum, "+REC->flags");
    const char *const cases[] = {"\"%u\", jiffies_to_msecs(REC->flags)",
                                 "\"%n\", REC->flags",
                                 "\"%d %d\", 1",
                                 "\"%d\", REC->absent",
                                 "\"open",
                                 output_string(&deep),
                                 output_string(&long_sum)};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_prints(cases[i], sizeof raw,
                      "[FAILED TO PARSE] small=-2 flags=13 comm=full path=/a "
                      "ip=ARRAY[7f, 00, 00, 01]");
}

static void field_outside_its_sample_has_no_value(void **state) {
    (void)state;
    const char *format = "\"%u [%s] [%s]\", REC->flags, REC->comm, __get_str(path)";
    assert_prints(format, 21, "13 [full] []");
    assert_prints(format, 6, "0 [] []");
}

static void big_endian_values_are_swapped_and_sign_extended(void **state) {
    (void)state;
    struct trace_formats machine = {.swap = true, .long_size = 4};
    struct trace_format format;
    assert_true(trace_format_parse(&machine, "test", fields, &format));
    struct trace_sample sample = {.format = &format, .data = cursor_over(raw, sizeof raw)};
    sample.data.swap = true;
    assert_int_equal(trace_signed(&sample, trace_field_named(&format, "small")), -257);
    assert_int_equal(trace_unsigned(&sample, trace_field_named(&format, "flags")), 13 << 24);
    arena_deinit(&machine.arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(print_formats_are_evaluated),
        cmocka_unit_test(fields_are_listed_where_the_print_format_cannot_be_used),
        cmocka_unit_test(field_outside_its_sample_has_no_value),
        cmocka_unit_test(big_endian_values_are_swapped_and_sign_extended),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
