// One download through libdebuginfod, which is loaded on demand.
#pragma once

#include "base/error.h"
#include "binary/find/debuginfod.h"

// Leaves `path` alone if no server has the file. Gives up on a server that stops sending.
MUST_USE struct error *debuginfod_fetch(struct module *module, enum download_kind kind,
                                        const struct build_id *id, char **path);
