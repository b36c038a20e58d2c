#include "binary/jit/jit.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/jit/code.h"
#include "binary/state.h"

#define LARGEST_FILE ((size_t)4 << 30)

struct jit {
    // Of the process, if it was alive when first asked about.
    uid_t user;
    int root; // its root folder if that is not ours, or -1
    int32_t own_pid;

    int fd; // stays open only in a live capture
    bool needs_saving, finished, found;
    const char *refused; // a file that was not trusted
    uint64_t bytes_seen, bytes_done;
    struct jit_code code;
    size_t indexed;
    struct kept_perf_map kept; // a copy of the recording's, which takes the place of the file
};

void jit_destroy(struct jit *jit) {
    if (!jit)
        return;
    close_fd_at(&jit->fd);
    close_fd_at(&jit->root);
    jit_code_deinit(&jit->code);
    free((void *)jit->kept.frame);
    free(jit);
}

// The last number on a line of /proc/PID/status: for NSpid, that of the innermost namespace.
static long status_number(const char *status, const char *key, long otherwise) {
    const char *line = status ? strstr(status, key) : NULL;
    const char *tab = line ? memrchr(line + 1, '\t', strcspn(line + 1, "\n")) : NULL;
    return tab ? strtol(tab, NULL, 10) : otherwise;
}

static bool shares_our_mounts(int32_t pid) {
    AUTO_FREE char *path = str_format("/proc/%d/ns/mnt", pid);
    AUTO_FREE char *root = str_format("/proc/%d/root", pid);
    struct stat theirs, ours, their_root, our_root;
    return stat(path, &theirs) < 0 || stat("/proc/self/ns/mnt", &ours) < 0 ||
           stat(root, &their_root) < 0 || stat("/", &our_root) < 0 ||
           (theirs.st_ino == ours.st_ino && their_root.st_ino == our_root.st_ino);
}

// The rest of this file is called with the module's jit_lock held.
static struct jit *jit_of(struct module *module) {
    if (module->files->jit)
        return module->files->jit;
    int32_t pid = module->identity.pid;
    AUTO_FREE char *status_path = str_format("/proc/%d/status", pid);
    AUTO_FREE char *status = file_read_text(status_path);
    // A JIT keeps its files in /tmp, and a descriptor keeps that alive after its container ends.
    AUTO_FREE char *root =
        str_format("/proc/%d/root/%s", pid, module->identity.kind == MODULE_JIT_MAP ? "tmp" : "");
    struct jit *jit = module->files->jit = NEW(struct jit);
    jit->user = (uid_t)status_number(status, "\nUid:", 0);
    jit->own_pid = (int32_t)status_number(status, "\nNSpid:", pid);
    jit->root = jit->own_pid == pid && shares_our_mounts(pid)
                    ? -1
                    : open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    jit->fd = -1;
    return jit;
}

// Anyone may put a file into /tmp, so it must come from someone who had a say in the recording.
static bool try_file(struct module *module, struct jit *jit, const char *path, bool check_owner) {
    AUTO_CLOSE int fd = -1;
    struct stat file, link;
    if (lstat(path, &link) < 0 || error_discard(file_open_regular(path, &fd, &file)))
        return false;
    const uid_t owners[] = {file.st_uid, link.st_uid};
    bool is_ours = true;
    for (size_t i = 0; i < COUNT_OF(owners) && check_owner; i++) {
        if (owners[i] == 0 || owners[i] == geteuid())
            continue;
        is_ours = false;
        // The process's user may offer a file of their own, but not a link to someone else's.
        if ((owners[i] != jit->user || file.st_uid != jit->user) &&
            !module_search_of(module)->force) {
            jit->refused = jit->refused ?: module_keep_text(module, "%s", module->identity.path);
            return false;
        }
    }
    jit->needs_saving = !is_ours;
    jit->found = true;
    jit->fd = fd;
    fd = -1;
    return true;
}

static bool try_under(struct module *module, struct jit *jit, const char *root,
                      const char *middle) {
    AUTO_FREE char *confined = path_confined(module->identity.path);
    AUTO_FREE char *path = root ? str_format("%s%s/%s", root, middle, confined) : NULL;
    return path && try_file(module, jit, path, false);
}

static bool try_in_namespace(struct module *module, struct jit *jit) {
    if (jit->root < 0)
        return false;
    AUTO_FREE char *path = module->identity.kind == MODULE_JIT_MAP
                               ? str_format("/proc/self/fd/%d/perf-%d.map", jit->root, jit->own_pid)
                               : str_format("/proc/self/fd/%d%s", jit->root, module->identity.path);
    struct stat link; // it would lead into our own namespace, not the process's
    if (lstat(path, &link) < 0 || S_ISLNK(link.st_mode))
        return false;
    return jit->needs_saving = try_file(module, jit, path, true);
}

static bool open_file(struct module *module, struct jit *jit) {
    const struct module_search *search = module_search_of(module);
    if (jit->fd >= 0)
        return true;
    if (search->live)
        return jit->root >= 0 ? try_in_namespace(module, jit)
                              : try_file(module, jit, module->identity.path, true);
    if (module->identity.archive) // this machine's file would be that of some other process
        return try_under(module, jit, module->identity.archive, "/files");
    return try_under(module, jit, search->symfs, "") ||
           try_file(module, jit, module->identity.path, true) || try_in_namespace(module, jit) ||
           try_under(module, jit, search->cache, "/files");
}

static void close_unless_live(struct module *module, struct jit *jit) {
    if (module_search_of(module)->live)
        return;
    close_fd_at(&jit->fd);
    jit->fd = -1;
    jit->finished = true;
}

static bool read_from(struct module *module, const struct jit *jit, uint64_t offset,
                      struct output *contents) {
    lseek(jit->fd, (off_t)offset, SEEK_SET);
    struct error *error = file_read_fd(jit->fd, module->identity.path, LARGEST_FILE, contents);
    if (error)
        notes_add(module_notes(module), "%s", error->message);
    return !error_discard(error);
}

static void read_news(struct module *module, struct jit *jit) {
    const char *path = module->identity.path;
    struct stat status;
    AUTO_OUTPUT struct output news = {0};
    if (fstat(jit->fd, &status) < 0 || (uint64_t)status.st_size <= jit->bytes_seen ||
        !read_from(module, jit, jit->bytes_done, &news))
        return;
    jit->bytes_seen = jit->bytes_done + news.size;
    size_t bad_lines = 0;
    bool damaged = false;
    jit->bytes_done +=
        module->identity.kind == MODULE_JIT_MAP
            ? perf_map_parse(&jit->code, &news, &bad_lines)
            : jitdump_parse(&jit->code, (struct bytes){(uint8_t *)news.data, news.size}, &damaged);
    if (bad_lines)
        notes_add(module_notes(module), "%s: skipped %zu %s not of the form START SIZE NAME", path,
                  bad_lines, bad_lines == 1 ? "line that is" : "lines that are");
    if (damaged)
        notes_add(module_notes(module), "%s is damaged at offset %zu; the rest is skipped", path,
                  (size_t)jit->bytes_done);
    jit->finished = damaged;
}

static bool read_kept_map(struct module *module, struct jit *jit) {
    AUTO_OUTPUT struct output text = {0};
    if (!jit->kept.frame)
        return false;
    if (!perf_map_expand(jit->kept, &text)) {
        notes_add(module_notes(module), "the recording's copy of %s is damaged",
                  module->identity.path);
        return false;
    }
    perf_map_parse(&jit->code, &text, &(size_t){0});
    return jit->found = jit->finished = true;
}

static struct jit *refresh(struct module *module) {
    struct jit *jit = jit_of(module);
    if (jit->finished)
        return jit;
    if (read_kept_map(module, jit))
        return jit;
    if (open_file(module, jit))
        read_news(module, jit);
    else if (jit->refused)
        notes_add(module_notes(module),
                  "%s is ignored: it belongs to neither root, you nor the profiled process's "
                  "user; pass -f to use it",
                  jit->refused);
    close_unless_live(module, jit);
    return jit;
}

static const struct jit_code *searchable_code(struct module *module) {
    struct jit *jit = refresh(module);
    if (jit->indexed == jit->code.table.symbols.count)
        return &jit->code;
    symbol_table_index_latest(&jit->code.table);
    if (module->identity.kind == MODULE_JIT_MAP)
        perf_map_find_reused(&jit->code);
    jit->indexed = jit->code.table.symbols.count;
    return &jit->code;
}

void jit_hold(struct module *module) {
    HOLD_LOCK(&module->files->jit_lock);
    open_file(module, jit_of(module));
}

void jit_use_kept_map(struct module *module, struct kept_perf_map map) {
    HOLD_LOCK(&module->files->jit_lock);
    struct jit *jit = jit_of(module);
    if (!jit->kept.frame)
        jit->kept = (struct kept_perf_map){mem_copy(map.frame, map.size), map.size, map.hash};
}

void module_jit_refresh(struct module *module) {
    HOLD_LOCK(&module->files->jit_lock);
    refresh(module);
}

bool module_jit_load(struct module *module, size_t index, struct jit_load *load) {
    HOLD_LOCK(&module->files->jit_lock);
    const struct jit *jit = module->files->jit;
    if (!jit || !jit->bytes_seen)
        jit = refresh(module);
    if (index < jit->code.loads.count)
        *load = jit->code.loads.items[index];
    return index < jit->code.loads.count;
}

void jit_describe(struct module *module, const uint64_t *offsets, size_t count, unsigned detail,
                  struct arena *arena, struct description *descriptions) {
    HOLD_LOCK(&module->files->jit_lock);
    const struct jit_code *code = searchable_code(module);
    for (size_t i = 0; i < count; i++) {
        const struct symbol *symbol = symbol_table_find(&code->table, offsets[i]);
        if (!symbol)
            continue;
        const struct jit_line *line =
            detail & NAME_LINES ? jit_code_line(code, symbol, offsets[i]) : NULL;
        struct source_frame frame = {symbol->name, line ? line->file : NULL, line ? line->line : 0};
        descriptions[i].frames = arena_copy(arena, &frame, sizeof frame);
        descriptions[i].start = symbol->start;
        descriptions[i].size = symbol->size;
        descriptions[i].is_reused = ranges_find(&code->reused, offsets[i]);
    }
}

bool jit_function_span(struct module *module, uint64_t offset, uint64_t *start, uint64_t *end) {
    HOLD_LOCK(&module->files->jit_lock);
    const struct jit_code *code = searchable_code(module);
    struct range same = {.end = UINT64_MAX};
    if (!symbol_table_narrow(&code->table, offset, &same))
        return false;
    ranges_narrow(&code->reused, offset, &same);
    *start = same.start;
    *end = same.end;
    return true;
}

bool jit_function_at(struct module *module, uint64_t offset, struct jit_function *function) {
    if (module->identity.kind != MODULE_JIT_DUMP)
        return false;
    HOLD_LOCK(&module->files->jit_lock);
    const struct jit_code *code = searchable_code(module);
    const struct symbol *symbol = symbol_table_find(&code->table, offset);
    if (!symbol)
        return false;
    const struct jit_body *body = &code->bodies.items[symbol - code->table.symbols.items];
    *function = (struct jit_function){
        symbol->start, {body->code, symbol->size}, body->eh_frame, code->machine};
    return true;
}

const uint8_t *jit_machine_code(struct module *module, uint64_t offset, uint64_t size,
                                uint16_t *machine) {
    struct jit_function function;
    if (!jit_function_at(module, offset, &function))
        return NULL;
    *machine = function.machine;
    return bytes_part(function.code, offset - function.start, size).data;
}

const char *jit_naming_advice(struct module *module) {
    HOLD_LOCK(&module->files->jit_lock);
    const struct jit *jit = refresh(module);
    if (jit->code.table.symbols.count)
        return NULL;
    if (jit->found)
        return module_keep_text(module, "%s names no code; let the program exit normally",
                                module->identity.path);
    if (jit->refused)
        return "its JIT file belongs to another user; pass -f to use it";
    return module_keep_text(module,
                            "there is no %s; run node with --perf-basic-prof, java with "
                            "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, or .NET with "
                            "DOTNET_PerfMapEnabled=1",
                            module->identity.path);
}

bool jit_read_file(struct module *module, struct output *contents) {
    HOLD_LOCK(&module->files->jit_lock);
    struct jit *jit = refresh(module);
    bool read = open_file(module, jit) && read_from(module, jit, 0, contents);
    close_unless_live(module, jit);
    return read;
}

bool jit_needs_saving(struct module *module) {
    HOLD_LOCK(&module->files->jit_lock);
    struct jit *jit = jit_of(module);
    return module_search_of(module)->live && open_file(module, jit) && jit->needs_saving;
}
