// Fetches files by build id from the servers in DEBUGINFOD_URLS.
#pragma once

#include "binary/module.h"

enum download_kind {
    DOWNLOAD_BINARY,
    DOWNLOAD_DEBUG_FILE
};

// The file's path in debuginfod's cache, for the caller to free, or NULL. Once a server has failed
// to answer, none is asked again.
char *debuginfod_download(struct module *module, enum download_kind kind,
                          const struct build_id *id);
