#include "binary/find/debuginfod.h"

#include <sys/stat.h>

#include "binary/find/debuginfod_client.h"
#include "binary/state.h"

// The client would look here too, but it is slow to load, and is given up with its server.
static char *downloaded_before(enum download_kind kind, const struct build_id *id) {
    static const struct {
        const char *variable, *below;
    } caches[] = {{"DEBUGINFOD_CACHE_PATH", ""},
                  {"XDG_CACHE_HOME", "/debuginfod_client"},
                  {"HOME", "/.cache/debuginfod_client"}};
    for (size_t i = 0; i < COUNT_OF(caches); i++) {
        const char *root = getenv(caches[i].variable);
        if (!root)
            continue;
        AUTO_FREE char *path =
            str_format("%s%s/%s/%s", root, caches[i].below, build_id_text(id).hex,
                       kind == DOWNLOAD_BINARY ? "executable" : "debuginfo");
        struct stat status; // an empty file records that no server had it
        return stat(path, &status) == 0 && status.st_size ? TAKE(path) : NULL;
    }
    return NULL;
}

char *debuginfod_download(struct module *module, enum download_kind kind,
                          const struct build_id *id) {
    struct modules *modules = module->files->owner;
    const char *servers = getenv("DEBUGINFOD_URLS");
    if (!servers || !*servers || !id->size)
        return NULL;
    char *path = downloaded_before(kind, id);
    if (path || modules->search.live) // a live capture would lose samples while it waited
        return path;
    HOLD_LOCK(&modules->server_lock);
    if (modules->server_failed)
        return NULL;
    struct error *error = debuginfod_fetch(module, kind, id, &path);
    if (error)
        notes_add(modules->notes, "going on without debuginfod: %s", error->message);
    modules->server_failed = error_discard(error);
    return path;
}
