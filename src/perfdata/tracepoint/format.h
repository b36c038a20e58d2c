// Tracepoint formats, and the fields of a tracepoint's sample as typed values.
//
// A recording stores the `format` file that tracefs has for each of its tracepoints: a list of
// fields with their offsets in the sample's raw data, and a printf-style print format. Both the
// formats and the samples are untrusted, and need not agree, so every read is bounds-checked: a
// field that lies outside its sample has no value. Formats do not change once they are parsed, and
// any thread may use them.
#pragma once

#include "base/containers/arena.h"
#include "perfdata/sample.h"

enum trace_field_layout {
    TRACE_SCALAR,
    TRACE_FIXED_ARRAY,   // a size of 0 means the rest of the sample
    TRACE_DYNAMIC_ARRAY, // __data_loc: 16 bits of offset and 16 of size
    TRACE_RELATIVE_ARRAY // __rel_loc: the same, with the offset counted from the field's end
};

struct trace_field {
    const char *name, *type; // "comm", "char"
    uint32_t offset, size;
    uint32_t element_size; // of an array
    enum trace_field_layout layout;
    bool is_signed, is_pointer;
    bool is_long;   // its type holds the word, as that of an address often does
    bool is_string; // an array of bytes, which may be text
};

struct trace_format {
    const struct trace_formats *all;
    const char *system, *name; // "sched", "sched_switch"
    uint64_t id;               // the event's attr.config
    const struct trace_field *fields;
    uint32_t field_count, common_count; // the common_* fields come first
    const struct print_format *print;   // NULL if it cannot be evaluated outside the kernel
};

struct trace_formats {
    bool swap; // the byte order of samples is not the host's
    uint8_t long_size;
    VEC(struct trace_format) formats;    // by id
    VEC(struct kernel_string) constants; // by address
    struct arena arena;
};

// Parses header.tracing_data. A format that is damaged is left out, and costs only its own event.
MUST_USE struct error *trace_formats_create(struct blob tracing_data,
                                            struct trace_formats **formats);
// Fails only if the recording has tracepoints and no usable formats. `*formats` starts as NULL.
MUST_USE struct error *trace_formats_require(const struct header *header,
                                             struct trace_formats **formats);
void trace_formats_destroy(struct trace_formats *formats);
DEFINE_AUTO(trace_formats);

// Parses the text of one `format` file. `all` gives the machine, and holds the memory.
bool trace_format_parse(struct trace_formats *all, const char *system, const char *text,
                        struct trace_format *format);

// Each of these gives NULL if there is none, or if its first argument is NULL.
const struct trace_format *trace_format_of(const struct trace_formats *formats,
                                           const struct event *event);
const struct trace_field *trace_field_named(const struct trace_format *format, const char *name);
// A string constant of the kernel, which a field may point at.
const char *trace_constant_at(const struct trace_formats *formats, uint64_t address);

// The raw data of one sample.
struct trace_sample {
    const struct trace_format *format;
    struct cursor data;
    uint64_t
        user_abi; // PERF_SAMPLE_REGS_ABI_*: the width of the program, if registers were sampled
};

// False if the format is NULL, or the record has no raw data of that tracepoint.
bool trace_sample_init(struct trace_sample *sample, const struct trace_format *format,
                       const struct record *record);

// In each of these the field may be NULL, which is like one that lies outside the sample.

// The bytes of any field. The cursor has failed if the sample lacks them.
struct cursor trace_bytes(const struct trace_sample *sample, const struct trace_field *field);
// A scalar as it is stored, without sign extension; or 0.
uint64_t trace_unsigned(const struct trace_sample *sample, const struct trace_field *field);
// A scalar, sign-extended if its type is signed; or 0.
int64_t trace_signed(const struct trace_sample *sample, const struct trace_field *field);
// An element of an array, or 0.
uint64_t trace_element(const struct trace_sample *sample, const struct trace_field *field,
                       uint64_t index);

// Not terminated: it ends before the array's first NUL, or with the array.
struct trace_string {
    const char *text;
    size_t length;
};

struct trace_string trace_string(const struct trace_sample *sample,
                                 const struct trace_field *field);

// An integer of 1, 2, 4 or 8 bytes. Any other size gives 0.
uint64_t trace_read_integer(struct cursor *bytes, uint64_t size);
