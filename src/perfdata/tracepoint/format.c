#include "perfdata/tracepoint/format.h"

#include <ctype.h>

#include "base/text.h"
#include "perfdata/tracepoint/print_format.h"

enum {
    MOST_FIELDS = 1024, // bounds the cost of looking one up by name
    MOST_RAW_SIZE = 1 << 16
};

struct kernel_string {
    uint64_t address;
    const char *text;
};

typedef VEC(struct trace_field) field_vec;

// The number after "KEY:" in a line.
static bool number_after(const char *line, const char *key, uint64_t *number) {
    const char *start = strstr(line, key);
    if (!start)
        return false;
    char *end;
    *number = strtoull(start + strlen(key), &end, 10);
    return end != start + strlen(key);
}

static uint32_t element_size_of(const struct trace_field *field, uint64_t length,
                                uint8_t long_size) {
    if (length)
        return (uint32_t)(field->size / length);
    if (field->is_string)
        return 1;
    if (strstr(field->type, "64") || strstr(field->type, "long long"))
        return 8;
    if (field->is_long || field->is_pointer)
        return long_size;
    return strstr(field->type, "16") || strstr(field->type, "short") ? 2 : 4;
}

// "field:char comm[16];\toffset:8;\tsize:16;\tsigned:0;" or "field:__data_loc char[] name;..."
static bool parse_field(struct trace_formats *all, const char *line, struct trace_field *field) {
    const char *type = strchr(line, ':'), *rest = type ? strchr(type, ';') : NULL;
    uint64_t offset, size, is_signed = 0, length = 0;
    if (!rest || !number_after(rest, "offset:", &offset) || !number_after(rest, "size:", &size) ||
        offset > MOST_RAW_SIZE || size > MOST_RAW_SIZE)
        return false;
    number_after(rest, "signed:", &is_signed);
    type++;
    const char *bracket = memchr(type, '[', (size_t)(rest - type));
    const char *name_end = bracket && rest[-1] == ']' ? bracket : rest, *name = name_end;
    while (name > type && (isalnum((unsigned char)name[-1]) || name[-1] == '_'))
        name--;
    if (name == name_end)
        return false;
    if (bracket)
        number_after(bracket, "[", &length);
    size_t type_length = (size_t)(name - type) - (name > type && name[-1] == ' ');
    *field =
        (struct trace_field){.name = arena_string(&all->arena, name, (size_t)(name_end - name)),
                             .type = arena_string(&all->arena, type, type_length),
                             .offset = (uint32_t)offset,
                             .size = (uint32_t)size,
                             .is_signed = is_signed};
    field->layout = str_starts(type, "__data_loc")  ? TRACE_DYNAMIC_ARRAY
                    : str_starts(type, "__rel_loc") ? TRACE_RELATIVE_ARRAY
                    : bracket || !size              ? TRACE_FIXED_ARRAY
                                                    : TRACE_SCALAR;
    field->is_pointer = strchr(field->type, '*');
    field->is_long = strstr(field->type, "long");
    field->is_string =
        field->layout != TRACE_SCALAR &&
        (strstr(field->type, "char") || strstr(field->type, "u8") || strstr(field->type, "s8"));
    field->element_size = field->layout == TRACE_SCALAR
                              ? field->size
                              : element_size_of(field, length, all->long_size);
    return true;
}

bool trace_format_parse(struct trace_formats *all, const char *system, const char *text,
                        struct trace_format *format) {
    static const char print_key[] = "\nprint fmt:";
    const char *print = strstr(text, print_key);
    AUTO_FREE char *head = str_copy_n(text, print ? (size_t)(print - text) : strlen(text));
    AUTO_VEC string_vec lines = str_split(head, "\n");
    *format = (struct trace_format){.all = all};
    if (lines.count < 2 || !str_starts(lines.items[0], "name: ") ||
        !number_after(lines.items[1], "ID:", &format->id))
        return false;
    const char *name = lines.items[0] + strlen("name: ");
    format->name = arena_string(&all->arena, name, strlen(name));
    format->system = arena_string(&all->arena, system, strnlen(system, UINT8_MAX));
    AUTO_VEC field_vec fields = {0};
    VEC_EACH (line, &lines) {
        struct trace_field field;
        if (!str_starts(*line + strspn(*line, " \t"), "field"))
            continue;
        if (fields.count == MOST_FIELDS || !parse_field(all, *line, &field))
            return false;
        if (fields.count == format->common_count && str_starts(field.name, "common_"))
            format->common_count++;
        vec_push(&fields, field);
    }
    if (!fields.count)
        return false;
    format->fields = arena_copy(&all->arena, fields.items, fields.count * sizeof *fields.items);
    format->field_count = (uint32_t)fields.count;
    if (print)
        format->print = print_format_parse(&all->arena, format, print + strlen(print_key));
    return true;
}

static char *take_text(struct cursor *data, uint64_t size) {
    const uint8_t *bytes = cursor_bytes(data, size);
    return bytes ? str_copy_n((const char *)bytes, size) : str_copy("");
}

static void read_system(struct trace_formats *all, struct cursor *data, const char *system) {
    for (uint32_t count = cursor_u32(data); count && !data->failed; count--) {
        AUTO_FREE char *text = take_text(data, cursor_u64(data));
        struct trace_format format;
        if (trace_format_parse(all, system, text, &format))
            vec_push(&all->formats, format);
    }
}

// Lines such as: 0xffffffff8277cb54 : "End scheduler-tick"
static void read_constants(struct trace_formats *all, struct cursor *data) {
    AUTO_FREE char *text = take_text(data, cursor_u32(data));
    AUTO_VEC string_vec lines = str_split(text, "\n");
    VEC_EACH (line, &lines) {
        const char *open = strchr(*line, '"'), *close = strrchr(*line, '"');
        if (open == close)
            continue;
        size_t length = (size_t)(close - open) - 1;
        if (length >= 2 && str_starts(close - 2, "\\n"))
            length -= 2;
        vec_push(&all->constants,
                 (struct kernel_string){strtoull(*line, NULL, 16),
                                        arena_string(&all->arena, open + 1, length)});
    }
}

static int compare_ids(const void *a, const void *b) {
    return compare_u64(((const struct trace_format *)a)->id, ((const struct trace_format *)b)->id);
}

static int compare_addresses(const void *a, const void *b) {
    return compare_u64(((const struct kernel_string *)a)->address,
                       ((const struct kernel_string *)b)->address);
}

struct error *trace_formats_create(struct blob tracing_data, struct trace_formats **formats) {
    static const char magic[] = "\x17\x08\x44tracing";
    struct cursor data = cursor_over(tracing_data.bytes, tracing_data.size);
    const uint8_t *start = cursor_bytes(&data, strlen(magic));
    if (!start || memcmp(start, magic, strlen(magic)) != 0)
        return error_new("the recording holds no tracepoint formats");
    AUTO(trace_formats) *all = NEW(struct trace_formats);
    cursor_string(&data); // the version
    all->swap = data.swap = cursor_u8(&data);
    all->long_size = cursor_u8(&data) == 4 ? 4 : 8;
    cursor_u32(&data);            // the page size
    for (int i = 0; i < 2; i++) { // the layouts of ftrace's own buffer, which samples do not use
        cursor_string(&data);
        cursor_skip(&data, cursor_u64(&data));
    }
    read_system(all, &data, "ftrace");
    for (uint32_t systems = cursor_u32(&data); systems && !data.failed; systems--)
        read_system(all, &data, cursor_string(&data));
    cursor_skip(&data, cursor_u32(&data)); // kallsyms, left empty by every writer
    read_constants(all, &data);
    TRY(cursor_check(&data, "the list of tracepoint formats"));
    vec_sort(&all->formats, compare_ids);
    vec_sort(&all->constants, compare_addresses);
    *formats = TAKE(all);
    return NULL;
}

struct error *trace_formats_require(const struct header *header, struct trace_formats **formats) {
    error_discard(trace_formats_create(header->tracing_data, formats));
    VEC_EACH (event, &header->events)
        if (!*formats && (*event)->attr.type == PERF_TYPE_TRACEPOINT)
            return error_new("the recording holds tracepoints, but not the formats that say how to "
                             "read them; record it again with assay");
    return NULL;
}

void trace_formats_destroy(struct trace_formats *formats) {
    if (!formats)
        return;
    vec_free(&formats->formats);
    vec_free(&formats->constants);
    arena_deinit(&formats->arena);
    free(formats);
}

const struct trace_format *trace_format_of(const struct trace_formats *formats,
                                           const struct event *event) {
    if (!formats || !formats->formats.count || event->attr.type != PERF_TYPE_TRACEPOINT)
        return NULL;
    return bsearch(&(struct trace_format){.id = event->attr.config}, formats->formats.items,
                   formats->formats.count, sizeof(struct trace_format), compare_ids);
}

const struct trace_field *trace_field_named(const struct trace_format *format, const char *name) {
    for (uint32_t i = 0; format && i < format->field_count; i++)
        if (str_equal(format->fields[i].name, name))
            return &format->fields[i];
    return NULL;
}

const char *trace_constant_at(const struct trace_formats *formats, uint64_t address) {
    if (!formats || !formats->constants.count)
        return NULL;
    const struct kernel_string *found =
        bsearch(&(struct kernel_string){.address = address}, formats->constants.items,
                formats->constants.count, sizeof *found, compare_addresses);
    return found ? found->text : NULL;
}
