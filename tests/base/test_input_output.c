#include <fcntl.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/file.h"
#include "base/notes.h"
#include "base/text.h"
#include "support/check.h"

static void a_cursor_stops_at_the_end_and_says_where(void **state) {
    (void)state;
    const uint8_t bytes[] = {1, 2, 3, 4, 5, 6};
    struct cursor cursor = cursor_over(bytes, sizeof bytes);
    cursor.origin = 100;
    cursor.swap = true;
    assert_int_equal(cursor_u32(&cursor), 0x01020304);
    assert_ok(cursor_check(&cursor, "it"));
    assert_int_equal(cursor_u32(&cursor), 0);
    assert_int_equal(cursor_u8(&cursor), 0);
    assert_error_contains(cursor_check(&cursor, "it"), "offset 104");
}

static void a_count_that_overflows_fails(void **state) {
    (void)state;
    const uint8_t bytes[16] = {0};
    struct cursor cursor = cursor_over(bytes, sizeof bytes);
    assert_null(cursor_array(&cursor, (UINT64_C(1) << 61) + 1, 8));
    assert_true(cursor.failed);
}

static void a_string_needs_its_end(void **state) {
    (void)state;
    struct cursor cursor = cursor_over("ab\0cd", 5);
    assert_string_equal(cursor_string(&cursor), "ab");
    assert_string_equal(cursor_string(&cursor), "");
    assert_true(cursor.failed);
}

static void foreign_text_stays_text(void **state) {
    (void)state;
    const char *text = "\x1b[2J caf\xc3\xa9 \xff \xc2\x9b\n";
    AUTO_OUTPUT struct output out = {0};
    output_text(&out, text);
    assert_string_equal(output_string(&out), "\\x1b[2J caf\xc3\xa9 \xef\xbf\xbd \\x9b\\x0a");
    assert_int_equal(text_width(text), 23);
}

static void numbers_are_printed_whole(void **state) {
    (void)state;
    AUTO_OUTPUT struct output out = {0};
    output_decimal(&out, UINT64_MAX, 0);
    output_hex(&out, 0xbeef, 6);
    output_grouped(&out, 1234567, 10);
    output_grouped(&out, 999, 4);
    assert_string_equal(output_string(&out), "18446744073709551615  beef 1,234,567 999");
}

static void a_percentage_is_rounded_as_by_printf(void **state) {
    (void)state;
    AUTO_OUTPUT struct output out = {0};
    for (int part = 0; part <= 60000; part++) {
        double percent = 100.0 * part / 60000;
        AUTO_FREE char *expected = str_format("%.2f%%", percent);
        out.size = 0;
        output_percent(&out, percent);
        assert_string_equal(output_string(&out), expected);
    }
}

static void notes_of_workers_come_first_and_sorted(void **state) {
    (void)state;
    AUTO(notes) *notes = notes_create();
    notes_add(notes, "z");
    notes_add(notes, "y");
    for (const char *letter = "cabc"; *letter; letter++)
        notes_add(notes_of_workers(notes), "%c", *letter);
    AUTO_OUTPUT struct output taken = {0};
    for (const char *note; (note = notes_take(notes));)
        output_str(&taken, note);
    assert_string_equal(output_string(&taken), "abczy");
}

static void a_failed_write_is_reported(void **state) {
    (void)state;
    AUTO_CLOSE int fd = open("/dev/full", O_WRONLY | O_CLOEXEC);
    AUTO_OUTPUT struct output out = output_to_fd(fd, "the disk");
    output_repeat(&out, 'x', 1 << 20);
    assert_error_contains(output_flush(&out), "the disk");
}

static void a_staged_file_appears_whole_or_not_at_all(void **state) {
    (void)state;
    char folder[] = "/tmp/assay-test-XXXXXX";
    assert_non_null(mkdtemp(folder));
    AUTO_FREE char *path = str_format("%s/file", folder);
    for (int commit = 0; commit < 2; commit++) {
        AUTO_STAGED_FILE struct staged_file file = {0};
        assert_ok(staged_file_open(&file, path, 0600));
        output_str(&file.out, "whole\n");
        assert_ok(output_flush(&file.out));
        assert_int_not_equal(access(path, F_OK), 0);
        if (commit)
            assert_ok(staged_file_commit(&file));
    }
    AUTO_FREE char *text = file_read_text(path);
    assert_string_equal(text, "whole");
    assert_int_equal(unlink(path), 0);
    assert_int_equal(rmdir(folder), 0); // so nothing else was left
}

static void a_device_is_not_opened_as_a_file(void **state) {
    (void)state;
    int fd;
    assert_error_contains(file_open_regular("/dev/zero", &fd, NULL), "/dev/zero");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cursor_stops_at_the_end_and_says_where),
        cmocka_unit_test(a_count_that_overflows_fails),
        cmocka_unit_test(a_string_needs_its_end),
        cmocka_unit_test(foreign_text_stays_text),
        cmocka_unit_test(numbers_are_printed_whole),
        cmocka_unit_test(a_percentage_is_rounded_as_by_printf),
        cmocka_unit_test(notes_of_workers_come_first_and_sorted),
        cmocka_unit_test(a_failed_write_is_reported),
        cmocka_unit_test(a_staged_file_appears_whole_or_not_at_all),
        cmocka_unit_test(a_device_is_not_opened_as_a_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
