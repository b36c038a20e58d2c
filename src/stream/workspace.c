#include "stream/workspace.h"

struct workspace *workspace_create(const struct module_search *search, size_t jobs,
                                   struct notes *notes) {
    struct workspace *workspace = NEW(struct workspace);
    workspace->workers = workers_create(jobs);
    workspace->notes = notes;
    workspace->modules = modules_create(search, notes);
    workspace->stacks = stacks_create();
    workspace->comms = NEW(struct string_pool);
    workspace->unknown =
        modules_intern(workspace->modules,
                       &(struct module_identity){.kind = MODULE_NAMELESS, .path = "[unknown]"});
    workspace->live = search->live;
    return workspace;
}

void workspace_destroy(struct workspace *workspace) {
    if (!workspace)
        return;
    modules_unload(workspace->modules, workspace->workers);
    workers_destroy(workspace->workers);
    stacks_destroy(workspace->stacks);
    modules_destroy(workspace->modules);
    string_pool_deinit(workspace->comms);
    free(workspace->comms);
    free(workspace);
}
