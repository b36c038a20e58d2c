// The names of this architecture's system calls and errors.
#pragma once

#include "base/containers/vec.h"
#include "base/error.h"

// `compat` is for a 32-bit program on a 64-bit kernel, which has other numbers. NULL if unknown.
const char *syscall_name(int64_t number, bool compat);
// "ENOENT", or NULL.
const char *errno_name(int64_t errnum);

// Which system calls to show. All zeroes is all of them.
struct syscall_choice {
    char *text;
    string_vec patterns;
    bool excludes;
};

// "openat,read*", or "!futex,poll" for all but those.
MUST_USE struct error *syscall_choice_parse(struct syscall_choice *choice, const char *list);
void syscall_choice_deinit(struct syscall_choice *choice);
bool syscall_choice_has(const struct syscall_choice *choice, const char *name);
// The numbers that a chosen call may have, in a program of either width. The caller frees them.
u32_vec syscall_choice_numbers(const struct syscall_choice *choice);
