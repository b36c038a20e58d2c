#include "support/check.h"
#include "view/short_name.h"

static void long_lists_are_folded(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"main", "main", "main"},
        {"std::vector<int, std::allocator<int> >::push_back", "std::vector<…>::push_back",
         "push_back"},
        {"libfoo.so+0x1a40", "libfoo.so+0x1a40", "+0x1a40"},
        {"max<int>", "max<int>", "max<int>"},
        {"std::operator<< <std::char_traits<char> >", "std::operator<< <…>", NULL},
        {"ns::Pointer<ns::LongPointeeName>::operator->", "ns::Pointer<…>::operator->",
         "operator->"},
        {"(anonymous namespace)::parse", "(anonymous namespace)::parse", "parse"},
        {"<alloc::vec::Vec<alloc::string::String> as core::ops::Drop>::drop",
         "<alloc::vec::Vec<…> as core::ops::Drop>::drop", "drop"},
        {"app::run<fn(u32) -> core::option::Option<u32>>::{{closure}}", "app::run<…>::{{closure}}",
         "run<…>::{{closure}}"},
        {"net/http.(*Server).Serve", "net/http.(*Server).Serve", NULL},
        {"cut<short<before<its end", "cut<short<before<its end", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *name = short_name(cases[i][0]);
        assert_string_equal(name, cases[i][1]);
        if (cases[i][2])
            assert_string_equal(short_name_base(name), cases[i][2]);
    }
}

static void namesakes_keep_the_word_that_differs(void **state) {
    (void)state;
    const char *const names[] = {
        "sort<std::vector<fruit::Pear>, less>", "sort<std::vector<fruit::Apple>, less>",
        "sort<std::vector<fruit::Pearl>, less>", "find<std::vector<fruit::Pear>, less>",
        "sort<std::vector<fruit::Pear>, less>"};
    const char *const wanted[] = {"sort<…Pear…>", "sort<…Apple…>", "sort<…Pearl…>", "find<…>",
                                  "sort<…Pear…>"};
    CLEANUP(string_pool_deinit) struct string_pool pool = {0};
    AUTO_FREE const char **shown = short_names(names, COUNT_OF(names), &pool);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_string_equal(shown[i], wanted[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(long_lists_are_folded),
                                       cmocka_unit_test(namesakes_keep_the_word_that_differs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
