#include "binary/find/debuginfod_client.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/shared_library.h"
#include "base/text.h"
#include "binary/state.h"

enum {
    DEFAULT_PATIENCE_SECONDS = 10
};

struct client_library {
    __typeof__(debuginfod_begin) *debuginfod_begin;
    __typeof__(debuginfod_end) *debuginfod_end;
    __typeof__(debuginfod_find_debuginfo) *debuginfod_find_debuginfo;
    __typeof__(debuginfod_find_executable) *debuginfod_find_executable;
    __typeof__(debuginfod_set_progressfn) *debuginfod_set_progressfn;
    __typeof__(debuginfod_set_user_data) *debuginfod_set_user_data;
    __typeof__(debuginfod_get_user_data) *debuginfod_get_user_data;
};

static const struct library_function client_functions[] = {
    LIBRARY_FUNCTION(struct client_library, debuginfod_begin),
    LIBRARY_FUNCTION(struct client_library, debuginfod_end),
    LIBRARY_FUNCTION(struct client_library, debuginfod_find_debuginfo),
    LIBRARY_FUNCTION(struct client_library, debuginfod_find_executable),
    LIBRARY_FUNCTION(struct client_library, debuginfod_set_progressfn),
    LIBRARY_FUNCTION(struct client_library, debuginfod_set_user_data),
    LIBRARY_FUNCTION(struct client_library, debuginfod_get_user_data),
};

struct download {
    struct module *module;
    uint64_t patience, deadline; // each step forward moves the deadline
    long done;
    bool gave_up;
};

static struct error *load_client(struct client_library *library) {
    return shared_library_load("libdebuginfod.so.1", "libdebuginfod1", client_functions,
                               COUNT_OF(client_functions), library);
}

static uint64_t patience_seconds(void) {
    const char *chosen = getenv("DEBUGINFOD_TIMEOUT");
    uint64_t seconds;
    bool usable = chosen && parse_u64(chosen, &seconds) && seconds && seconds < UINT32_MAX;
    return usable ? seconds : DEFAULT_PATIENCE_SECONDS;
}

static int on_progress(debuginfod_client *client, long done, long total) {
    struct client_library library; // the callback is given no other way to reach it
    if (error_discard(load_client(&library)))
        return 1;
    struct download *download = library.debuginfod_get_user_data(client);
    const struct module_search *search = module_search_of(download->module);
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    // Before the first byte, `done` merely counts calls and there is no total.
    if (total > 0 && done != download->done) {
        download->done = done;
        download->deadline = now + download->patience;
    }
    if (search->progress) {
        AUTO_FREE char *what = str_format("downloading for %s", download->module->name);
        search->progress(search->progress_context, what, total > 0 ? (uint64_t)done : 0,
                         total > 0 ? (uint64_t)total : 0);
    }
    download->gave_up |= now > download->deadline;
    return download->gave_up;
}

struct error *debuginfod_fetch(struct module *module, enum download_kind kind,
                               const struct build_id *id, char **path) {
    struct client_library library;
    TRY(load_client(&library));
    debuginfod_client *client = library.debuginfod_begin();
    if (!client)
        return error_new("its client library does not start");
    struct download download = {.module = module, .patience = patience_seconds() * NS_PER_SECOND};
    download.deadline = clock_ns(CLOCK_MONOTONIC) + download.patience;
    library.debuginfod_set_user_data(client, &download);
    library.debuginfod_set_progressfn(client, on_progress);
    int fd = (kind == DOWNLOAD_BINARY
                  ? library.debuginfod_find_executable
                  : library.debuginfod_find_debuginfo)(client, id->bytes, id->size, path);
    library.debuginfod_end(client);
    if (fd >= 0) {
        close(fd);
        return NULL;
    }
    if (download.gave_up || fd == -ETIME)
        return error_new("no answer in %d s (DEBUGINFOD_TIMEOUT sets the limit)",
                         (int)(download.patience / NS_PER_SECOND));
    return fd == -ENOENT ? NULL : error_system(-fd, "check DEBUGINFOD_URLS");
}
