#include <unistd.h>

#include "base/file.h"
#include "binary/find/cache.h"
#include "support/check.h"

#define KERNEL_LINE "ffffffff81000000 T _text\n"
#define MODULE_LINE "ffffffffc0000000 t mount\t[ext4]\n"

static const struct build_id kernel_id = {4, {1, 2, 3, 4}};

// As at the end of a recording that hit the module, on a machine with this kallsyms.
static void save(const char *root, const char *kallsyms, enum module_kind kind, const char *path) {
    AUTO_FREE char *list = str_format("%s/proc/kallsyms", root);
    AUTO_STAGED_FILE struct staged_file file = {0};
    assert_ok(make_parent_directories(list, 0700));
    assert_ok(staged_file_open(&file, list, 0600));
    output_str(&file.out, kallsyms);
    assert_ok(staged_file_commit(&file));

    AUTO(notes) *notes = notes_create();
    AUTO(modules) *modules =
        modules_create(&(struct module_search){.symfs = root, .cache = root}, notes);
    struct module_identity identity = {.kind = kind, .path = path, .kernel_build_id = kernel_id};
    if (kind == MODULE_KERNEL)
        identity.build_id = kernel_id;
    struct module *module = modules_intern(modules, &identity);
    cache_save_modules(modules, &module, 1, notes);
    assert_null(notes_take(notes));
    assert_int_equal(unlink(list), 0);
    *strrchr(list, '/') = '\0';
    assert_int_equal(rmdir(list), 0);
}

static bool has_the_module(const char *root) {
    AUTO_FREE char *path = str_format("%s/.build-id/01/020304/kallsyms", root);
    AUTO_FREE char *text = file_read_text(path);
    assert_non_null(text);
    return text && strstr(text, "[ext4]");
}

static void kallsyms_is_saved_again_only_for_a_module_that_it_lacks(void **state) {
    (void)state;
    char root[] = "/tmp/assay-test-XXXXXX";
    assert_non_null(mkdtemp(root));
    save(root, KERNEL_LINE, MODULE_KERNEL, "[kernel.kallsyms]");
    save(root, KERNEL_LINE MODULE_LINE, MODULE_KERNEL, "[kernel.kallsyms]");
    assert_false(has_the_module(root));
    save(root, KERNEL_LINE MODULE_LINE, MODULE_KERNEL_MODULE, "/lib/modules/ext4.ko");
    assert_true(has_the_module(root));

    AUTO_CACHED_BUILDS cached_build_vec builds = {0};
    assert_ok(cache_list(root, &builds));
    assert_int_equal(builds.count, 1);
    VEC_EACH (build, &builds)
        assert_ok(cache_remove(root, build));
    assert_int_equal(rmdir(root), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kallsyms_is_saved_again_only_for_a_module_that_it_lacks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
