#include "binary/find/debuginfod_client.h"

#include "base/shared_library.h"

struct error *debuginfod_fetch(struct module *module, enum download_kind kind,
                               const struct build_id *id, char **path) {
    return shared_library_absent("libdebuginfod", "downloads");
}
