#include "analysis/syscalls/names.h"

#include <asm/unistd.h>
#include <fnmatch.h>

#include "base/text.h"

enum {
    FIRST_RECENT = 441,
    MOST_NUMBERS = 1024
};

struct numbered_name {
    int64_t number;
    const char *name;
};

static const struct numbered_name native_calls[] = {
#include "syscall_names.inc"
    {0}};

static const struct numbered_name compat_calls[] = {
#include "syscall_names_32.inc"
    {0}};

// The headers may be older than the kernel. New calls have one number on every architecture.
// clang-format off
static const char *const recent_calls[] = {
    "epoll_pwait2", "mount_setattr", "quotactl_fd", "landlock_create_ruleset", "landlock_add_rule",
    "landlock_restrict_self", "memfd_secret", "process_mrelease", "futex_waitv",
    "set_mempolicy_home_node", "cachestat", "fchmodat2", "map_shadow_stack", "futex_wake",
    "futex_wait", "futex_requeue", "statmount", "listmount", "lsm_get_self_attr",
    "lsm_set_self_attr", "lsm_list_modules", "mseal", "setxattrat", "getxattrat", "listxattrat",
    "removexattrat", "open_tree_attr", "file_getattr", "file_setattr"};
// clang-format on

static const struct numbered_name errors[] = {
#include "errno_names.inc"
    // The kernel's own, for a call that a signal interrupted. A program never sees them.
    {512, "ERESTARTSYS"},
    {513, "ERESTARTNOINTR"},
    {514, "ERESTARTNOHAND"},
    {516, "ERESTART_RESTARTBLOCK"},
    {0}};

static const char *name_in(const struct numbered_name *table, int64_t number) {
    while (table->name && table->number != number)
        table++;
    return table->name;
}

const char *syscall_name(int64_t number, bool compat) {
    if (number >= FIRST_RECENT && (size_t)(number - FIRST_RECENT) < COUNT_OF(recent_calls))
        return recent_calls[number - FIRST_RECENT];
    return name_in(compat ? compat_calls : native_calls, number);
}

const char *errno_name(int64_t errnum) {
    return name_in(errors, errnum);
}

static struct error *check_pattern(const char *pattern) {
    struct suggestion nearest = {.typed = pattern};
    for (int number = 0; number < 2 * MOST_NUMBERS; number++) {
        const char *name = syscall_name(number % MOST_NUMBERS, number >= MOST_NUMBERS);
        if (name && fnmatch(pattern, name, 0) == 0)
            return NULL;
        if (name)
            suggestion_offer(&nearest, name);
    }
    if (strchr(pattern, ':'))
        return error_new("-e takes system calls; for the tracepoint %s, use record and script",
                         pattern);
    return suggestion_error(&nearest, "system call", "see 'man 2 syscalls'");
}

struct error *syscall_choice_parse(struct syscall_choice *choice, const char *list) {
    choice->excludes = *list == '!';
    choice->text = str_copy(list + choice->excludes);
    choice->patterns = str_split(choice->text, ",");
    if (!choice->patterns.count)
        return error_new("name at least one system call");
    VEC_EACH (pattern, &choice->patterns)
        TRY(check_pattern(*pattern));
    return NULL;
}

void syscall_choice_deinit(struct syscall_choice *choice) {
    free(choice->text);
    vec_free(&choice->patterns);
}

bool syscall_choice_has(const struct syscall_choice *choice, const char *name) {
    VEC_EACH (pattern, &choice->patterns)
        if (fnmatch(*pattern, name, 0) == 0)
            return !choice->excludes;
    return choice->excludes || !choice->patterns.count;
}

u32_vec syscall_choice_numbers(const struct syscall_choice *choice) {
    u32_vec numbers = {0};
    for (uint32_t number = 0; number < MOST_NUMBERS; number++) {
        const char *native = syscall_name(number, false), *compat = syscall_name(number, true);
        if ((native && syscall_choice_has(choice, native)) ||
            (compat && syscall_choice_has(choice, compat)))
            vec_push(&numbers, number);
    }
    return numbers;
}
