#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "view/trace/trace.h"

// Above this, a long is more likely an address than an amount.
#define LARGEST_AMOUNT (INT64_C(1) << 32)

static void put_long(int64_t value, struct output *out) {
    if (value > -LARGEST_AMOUNT && value < LARGEST_AMOUNT)
        output_printf(out, "%" PRId64, value);
    else
        output_printf(out, "%#" PRIx64, (uint64_t)value);
}

static void put_string(struct trace_string string, struct output *out) {
    AUTO_FREE char *text = str_copy_n(string.text, string.length);
    output_char(out, '"');
    output_text(out, text);
    output_char(out, '"');
}

// Every argument comes in a whole register, whose upper half is junk if the type is narrower.
static void put_value(const struct trace_field *argument, uint64_t value, struct output *out) {
    const char *type = argument->type, *name = argument->name;
    bool is_int = !argument->is_pointer && (str_ends(type, "int") || str_ends(type, "id_t") ||
                                            str_ends(type, "32") || str_ends(type, "mode_t"));
    if (is_int || str_equal(name, "fd"))
        value = str_starts(type, "unsigned") && !str_equal(name, "fd") ? (uint32_t)value
                                                                       : (uint64_t)(int32_t)value;
    if (argument->is_pointer || strstr(name, "flag") || strstr(name, "addr") ||
        str_equal(name, "prot"))
        output_printf(out, "%#" PRIx64, is_int ? (uint32_t)value : value);
    else if (str_ends(type, "mode_t"))
        output_printf(out, "%#o", (uint16_t)value);
    else
        put_long((int64_t)value, out);
}

static void put_arguments(struct syscall_printer *printer, const struct syscall *call) {
    struct output *out = printer->out;
    struct syscall_signature signature = signature_of(printer->signatures, call->name);
    for (size_t i = 0; !signature.known && i < SYSCALL_ARGUMENTS; i++)
        output_printf(out, "%s%#" PRIx64, i ? ", " : "", call->arguments[i]);
    for (size_t i = 0; i < signature.count; i++) {
        const struct trace_field *argument = &signature.arguments[i];
        struct trace_string string =
            trace_string(&call->details, string_copy_of(call->details.format, argument));
        output_printf(out, "%s%s: ", i ? ", " : "", argument->name);
        if (string.length)
            put_string(string, out);
        else
            put_value(argument, call->arguments[i], out);
    }
}

static void put_result(const struct syscall *call, struct output *out) {
    const char *error = syscall_failed(call) ? errno_name(-call->result) : NULL;
    if (!call->returned)
        output_char(out, '?');
    else if (error && str_starts(error, "ERESTART"))
        output_printf(out, "? %s (interrupted by a signal)", error);
    else if (error)
        output_printf(out, "-1 %s (%s)", error, strerror((int)-call->result));
    else
        put_long(call->result, out);
}

void syscall_print(void *context, const struct syscall *call) {
    struct syscall_printer *printer = context;
    struct output *out = printer->out;
    if (!printer->origin && !printer->absolute_times)
        printer->origin = call->start;
    output_printf(out, "%10.3f ", (double)(int64_t)(call->start - printer->origin) / NS_PER_MS);
    if (call->entered && call->returned)
        output_printf(out, "(%6.3f ms): ", (double)call->duration / NS_PER_MS);
    else
        output_str(out, "(         ): ");
    output_text(out, call->comm);
    output_printf(out, "/%d %s(", call->tid, call->name);
    if (call->entered)
        put_arguments(printer, call);
    else
        output_str(out, "...");
    output_str(out, ") = ");
    put_result(call, out);
    output_char(out, '\n');
}
