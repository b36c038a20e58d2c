#include "events/uprobe.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "binary/identify.h"
#include "binary/symbols/load.h"
#include "events/tracefs.h"
#include "target/workload.h"

#define GROUP_PREFIX "assay_"

// Also for a versioned symbol, and for a copy that the compiler specialised and calls in its place.
static bool is_called(const char *name, const char *function) {
    if (!str_starts(name, function))
        return false;
    const char *rest = name + strlen(function);
    return !*rest || *rest == '@' ||
           (!strstr(rest, ".cold") &&
            (str_starts(rest, ".constprop.") || str_starts(rest, ".isra.") ||
             str_starts(rest, ".lto_priv.")));
}

static bool is_function(struct module *module, const struct symbol *symbol, const char *function) {
    const char *colon = strrchr(function, ':'), *last_part = colon ? colon + 1 : function;
    return is_called(symbol->name, function) ||
           (strstr(symbol->name, last_part) && !strstr(symbol->name, ".cold") &&
            !strstr(symbol->name, ".part.") &&
            str_equal(module_shown_name(module, symbol->name, false), function));
}

// Such a symbol is the code that picks an implementation when the library is loaded.
static bool is_ifunc(const struct image *image, uint64_t address) {
    struct cursor entries = image_cursor(image, image_section_bytes(image, ".dynsym"));
    bool wide = image->is_64_bit;
    while (cursor_left(&entries)) {
        struct cursor info = cursor_slice(&entries, wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym)),
                      value = info;
        cursor_skip(&info, wide ? offsetof(Elf64_Sym, st_info) : offsetof(Elf32_Sym, st_info));
        cursor_skip(&value, wide ? offsetof(Elf64_Sym, st_value) : offsetof(Elf32_Sym, st_value));
        if (ELF64_ST_TYPE(cursor_u8(&info)) == STT_GNU_IFUNC &&
            image_read_word(image, &value) == address)
            return true;
    }
    return false;
}

// A probe overwrites the bytes at its place, so that must be code.
static void add_offset(const struct image *image, const struct symbol *symbol, u64_vec *offsets) {
    const struct image_section *home = NULL;
    VEC_EACH (section, &image->sections)
        if (section->flags & SHF_EXECINSTR && symbol->start - section->address < section->size)
            home = section;
    uint64_t offset;
    if (!home || !image_offset_of(image, symbol->start, &offset))
        return;
    VEC_EACH (known, offsets)
        if (*known == offset)
            return;
    vec_push(offsets, offset);
}

static struct error *find_offsets(struct module *module, const char *function, u64_vec *offsets) {
    const struct image *image = module_image(module);
    const struct module_symbols *symbols = module_symbols(module);
    if (!image || !symbols->functions)
        return error_new("cannot read the symbols of %s", module->identity.path);
    struct suggestion nearest = {.typed = function};
    VEC_EACH (symbol, &symbols->functions->symbols) {
        if (!is_function(module, symbol, function))
            continue;
        if (is_ifunc(image, symbol->start))
            return error_new("%s is chosen when the library is loaded (an IFUNC); probe the "
                             "implementation that 'assay report' shows",
                             function);
        add_offset(image, symbol, offsets);
    }
    if (offsets->count)
        return NULL;
    VEC_EACH (symbol, &symbols->functions->symbols)
        if (!str_equal(symbol->name, function))
            suggestion_offer(&nearest, symbol->name);
    return suggestion_error(&nearest, "function",
                            symbols->stripped
                                ? "the binary is stripped, so install its debug symbols"
                                : "it may be inlined everywhere, or be in a library");
}

struct error *uprobe_resolve(const char *binary, const char *function, struct event_spec *spec) {
    AUTO_FREE char *found = strchr(binary, '/') ? NULL : program_find(binary);
    spec->probe.path = realpath(found ? found : binary, NULL);
    if (!spec->probe.path)
        return error_system(errno, "cannot find %s", binary);
    struct module_identity identity = {.kind = MODULE_FILE, .path = spec->probe.path};
    TRY(build_id_of_file(identity.path, &identity.build_id));
    AUTO(modules) *modules = modules_create(&(struct module_search){0}, NULL);
    return find_offsets(modules_intern(modules, &identity), function, &spec->probe.offsets);
}

// Returns 0 or an errno.
static int write_definition(const struct tracefs *tracefs, const char *line) {
    AUTO_FREE char *path = str_format("%s/uprobe_events", tracefs->root);
    // Without O_APPEND the kernel could take this as an order to remove everyone's probes.
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    return fd < 0 ? errno : write_all(fd, line, strlen(line));
}

// The kernel refuses to remove a probe that is in use.
static void remove_abandoned(const struct kernel *kernel, const struct tracefs *tracefs) {
    AUTO_FREE char *definitions = kernel_text(kernel, "%s/uprobe_events", tracefs->root);
    AUTO_VEC string_vec lines = definitions ? str_split(definitions, "\n") : (string_vec){0};
    VEC_EACH (line, &lines) {
        if (!str_starts(*line, "p:" GROUP_PREFIX))
            continue;
        long owner = strtol(*line + strlen("p:" GROUP_PREFIX), NULL, 10);
        AUTO_FREE char *status = kernel_text(kernel, "/proc/%ld/status", owner);
        AUTO_FREE char *removal = str_format("-%.*s\n", (int)strcspn(*line + 1, " "), *line + 1);
        if (status_has_ended(status))
            write_definition(tracefs, removal);
    }
}

static struct error *refusal_of_definition(int errnum) {
    if (errnum == EACCES || errnum == EPERM)
        return error_new("only root may define probes; run assay with sudo");
    if (errnum == ENOENT)
        return error_new("this kernel was built without CONFIG_UPROBE_EVENTS");
    return error_system(errnum, "the kernel refuses the probe");
}

struct error *uprobe_define(const struct kernel *kernel, struct event_spec *spec) {
    AUTO_TRACEFS struct tracefs tracefs = {0};
    struct error *error = tracefs_open(&tracefs, kernel);
    if (error)
        return geteuid() ? error_first(refusal_of_definition(EPERM), error) : error;
    remove_abandoned(kernel, &tracefs);
    // By its descriptor, since a definition cannot hold a path with spaces.
    AUTO_CLOSE int binary = open(spec->probe.path, O_PATH | O_CLOEXEC);
    if (binary < 0)
        return error_system(errno, "cannot open %s", spec->probe.path);
    // The time tells apart the processes of different pid namespaces.
    AUTO_FREE char *group =
        str_format(GROUP_PREFIX "%d_%" PRIx64, getpid(), clock_ns(CLOCK_MONOTONIC));
    free(spec->tracepoint);
    spec->tracepoint = str_format("%s:call", group);
    VEC_EACH (offset, &spec->probe.offsets) {
        AUTO_FREE char *line =
            str_format("p:%s/call /proc/self/fd/%d:%#" PRIx64 "\n", group, binary, *offset);
        int errnum = write_definition(&tracefs, line);
        if (errnum)
            return refusal_of_definition(errnum);
    }
    int64_t id = kernel_number(kernel, -1, "%s/events/%s/call/id", tracefs.root, group);
    spec->event.attr.config = (uint64_t)id;
    return id < 0 ? error_new("the probe did not appear in tracefs") : NULL;
}

void uprobe_remove(const struct kernel *kernel, const char *tracepoint) {
    AUTO_TRACEFS struct tracefs tracefs = {0};
    AUTO_FREE char *line = str_format("-:%.*s/call\n", (int)strcspn(tracepoint, ":"), tracepoint);
    if (!error_discard(tracefs_open(&tracefs, kernel)))
        write_definition(&tracefs, line);
}

char *uprobe_definitions(const struct kernel *kernel) {
    AUTO_TRACEFS struct tracefs tracefs = {0};
    char *text = error_discard(tracefs_open(&tracefs, kernel))
                     ? NULL
                     : kernel_text(kernel, "%s/uprobe_events", tracefs.root);
    return text ? text : str_copy("");
}

// A definition begins with "p:GROUP/NAME ", or with "r:" for a return.
bool uprobe_is_among(const char *definitions, const char *tracepoint) {
    const char *colon = strchr(tracepoint, ':');
    AUTO_FREE char *name =
        str_format(":%.*s/%s ", (int)(colon - tracepoint), tracepoint, colon + 1);
    return strstr(definitions, name);
}
