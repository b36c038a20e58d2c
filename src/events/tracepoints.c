#include "events/tracepoints.h"

#include <errno.h>
#include <fnmatch.h>
#include <unistd.h>

#include "base/text.h"
#include "events/tracefs.h"

static struct error *unreadable(const char *root, int errnum) {
    if (errnum == EACCES || errnum == EPERM)
        return error_new("this user may not read the tracepoints in %s; run: "
                         "sudo mount -o remount,mode=755,gid=%u %s",
                         root, getgid(), root);
    return error_system(errnum, "cannot read the tracepoints in %s", root);
}

struct error *tracepoints_each(const struct kernel *kernel, const char *subsystems,
                               const char *names,
                               void (*visit)(void *context, struct tracepoint found),
                               void *context) {
    AUTO_TRACEFS struct tracefs tracefs = {0};
    TRY(tracefs_open(&tracefs, kernel));
    const char *root = tracefs.root;
    AUTO_NAMES struct string_pool systems = {0};
    int errnum = kernel_list(kernel, &systems, "%s/events", root);
    if (errnum)
        return unreadable(root, errnum);
    VEC_EACH (system, &systems.strings) {
        AUTO_NAMES struct string_pool events = {0};
        if (fnmatch(subsystems, *system, 0) == 0 &&
            kernel_list(kernel, &events, "%s/events/%s", root, *system) == EACCES)
            return unreadable(root, EACCES);
        VEC_EACH (event, &events.strings) {
            if (fnmatch(names, *event, 0) != 0)
                continue;
            AUTO_FREE char *id = kernel_text(kernel, "%s/events/%s/%s/id", root, *system, *event);
            if (!id && errno == EACCES)
                return unreadable(root, EACCES);
            AUTO_FREE char *name = str_format("%s:%s", *system, *event);
            struct tracepoint found = {.name = name};
            if (id && parse_u64(id, &found.id))
                visit(context, found);
        }
    }
    return NULL;
}

char *tracepoint_format(const struct kernel *kernel, const char *name) {
    AUTO_TRACEFS struct tracefs tracefs = {0};
    if (error_discard(tracefs_open(&tracefs, kernel)))
        return NULL;
    int colon = (int)strcspn(name, ":");
    return kernel_text(kernel, "%s/events/%.*s/%s/format", tracefs.root, colon, name,
                       name + colon + 1);
}

char *tracepoint_fields(const struct kernel *kernel, const char *name) {
    AUTO_FREE char *format = tracepoint_format(kernel, name);
    if (!format)
        return NULL;
    struct output fields = {0};
    for (const char *at = format; (at = strstr(at, "\tfield:"));) {
        at += strlen("\tfield:");
        AUTO_FREE char *field = str_copy_n(at, strcspn(at, ";"));
        if (!strstr(field, " common_"))
            output_printf(&fields, "%s%s", fields.size ? "; " : "", field);
    }
    return output_take(&fields);
}

struct blob_writer {
    const struct kernel *kernel;
    const char *root;
    struct output *out;
};

static void put_u32(struct output *out, size_t value) {
    output_bytes(out, &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
}

static void put_u64(struct output *out, uint64_t value) {
    output_bytes(out, &value, sizeof value);
}

static void put_string(struct output *out, const char *text, size_t length) {
    output_bytes(out, text, length);
    output_char(out, '\0');
}

static int read_file(const struct blob_writer *writer, const char *name, struct output *contents) {
    AUTO_FREE char *path = str_format("%s/%s", writer->root, name);
    return -writer->kernel->read_file(writer->kernel->context, path, contents);
}

static struct error *put_file(const struct blob_writer *writer, const char *name) {
    AUTO_OUTPUT struct output contents = {0};
    int errnum = read_file(writer, name, &contents);
    put_u64(writer->out, contents.size);
    output_bytes(writer->out, contents.data, contents.size);
    return errnum ? unreadable(writer->root, errnum) : NULL;
}

// A count, then the format of each of the subsystem's tracepoints.
static struct error *put_formats(const struct blob_writer *writer, const string_vec *names,
                                 const char *system) {
    AUTO_FREE char *prefix = str_format("%s:", system);
    size_t count = 0;
    VEC_EACH (name, names)
        count += str_starts(*name, prefix);
    put_u32(writer->out, count);
    VEC_EACH (name, names) {
        if (!str_starts(*name, prefix))
            continue;
        AUTO_FREE char *file = str_format("events/%s/%s/format", system, *name + strlen(prefix));
        TRY(put_file(writer, file));
    }
    return NULL;
}

static struct error *put_all_formats(const struct blob_writer *writer, const string_vec *names) {
    TRY(put_formats(writer, names, "ftrace"));
    AUTO_NAMES struct string_pool systems = {0};
    VEC_EACH (name, names)
        if (!str_starts(*name, "ftrace:"))
            string_pool_number_n(&systems, *name, strcspn(*name, ":"));
    put_u32(writer->out, systems.strings.count);
    VEC_EACH (system, &systems.strings) {
        put_string(writer->out, *system, strlen(*system));
        TRY(put_formats(writer, names, *system));
    }
    return NULL;
}

struct id_search {
    uint64_t id;
    struct string_pool *names;
};

static void keep_if_wanted(void *context, struct tracepoint found) {
    const struct id_search *search = context;
    if (found.id == search->id)
        string_pool_number(search->names, found.name);
}

static struct error *names_in_use(const struct kernel *kernel, const struct event_list *list,
                                  struct string_pool *names) {
    VEC_EACH (item, &list->specs) {
        const struct event_spec *spec = *item;
        struct id_search search = {spec->event.attr.config, names};
        if (spec->tracepoint)
            string_pool_number(names, spec->tracepoint);
        else if (spec->event.attr.type == PERF_TYPE_TRACEPOINT)
            TRY(tracepoints_each(kernel, "*", "*", keep_if_wanted, &search));
    }
    return NULL;
}

struct error *tracing_data_write(const struct kernel *kernel, const struct event_list *list,
                                 struct output *out) {
    static const char magic_and_version[] = "\x17\x08\x44"
                                            "tracing0.6";
    AUTO_NAMES struct string_pool names = {0};
    TRY(names_in_use(kernel, list, &names));
    if (!names.strings.count)
        return NULL;
    AUTO_TRACEFS struct tracefs tracefs = {0};
    TRY(tracefs_open(&tracefs, kernel));
    const char *root = tracefs.root;
    struct blob_writer writer = {kernel, root, out};
    output_bytes(out, magic_and_version, sizeof magic_and_version);
    output_char(out, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    output_char(out, sizeof(long));
    put_u32(out, (size_t)getpagesize());
    put_string(out, "header_page", strlen("header_page"));
    TRY(put_file(&writer, "events/header_page"));
    put_string(out, "header_event", strlen("header_event"));
    TRY(put_file(&writer, "events/header_event"));
    TRY(put_all_formats(&writer, &names.strings));
    put_u32(out, 0); // kernel symbols, which readers find elsewhere
    // The kernel's constant strings, which some fields point at. Without them those show in hex.
    AUTO_OUTPUT struct output strings = {0};
    read_file(&writer, "printk_formats", &strings);
    put_u32(out, strings.size);
    output_bytes(out, strings.data, strings.size);
    put_u64(out, 0); // the names of tasks, which the recording has already
    return NULL;
}
