// The names and types of each system call's arguments, as the running kernel's tracepoints
// syscalls:sys_enter_NAME give them.
#pragma once

#include "base/containers/map.h"
#include "perfdata/tracepoint/format.h"
#include "target/kernel.h"

struct syscall_signature {
    const char *name; // of the call
    bool known;
    const struct trace_field *arguments;
    uint32_t count;
    const char *tracepoint; // "sys_enter_openat"
    bool copies_strings;    // its samples hold what string arguments point at
};

struct signatures {
    const struct kernel *kernel;
    struct trace_formats formats;
    struct map by_name;
};

void signatures_init(struct signatures *signatures, const struct kernel *kernel);
void signatures_deinit(struct signatures *signatures);

// Reads it on first use. Names are told apart as pointers.
struct syscall_signature signature_of(struct signatures *signatures, const char *name);
// The field that holds the text of a string argument, in the format of such a tracepoint; or NULL.
const struct trace_field *string_copy_of(const struct trace_format *format,
                                         const struct trace_field *argument);
