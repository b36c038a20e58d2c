#include "stream/workspace.h"

struct session *session_create(const struct module_search *search, size_t jobs,
                               struct notes *notes) {
    struct session *session = NEW(struct session);
    session->workers = workers_create(jobs);
    session->notes = notes;
    session->modules = modules_create(search, notes);
    session->stacks = stacks_create();
    session->comms = NEW(struct string_pool);
    session->unknown = modules_intern(
        session->modules, &(struct module_identity){.kind = MODULE_NAMELESS, .path = "[unknown]"});
    session->live = search->live;
    return session;
}

void session_destroy(struct session *session) {
    if (!session)
        return;
    workers_destroy(session->workers);
    stacks_destroy(session->stacks);
    modules_destroy(session->modules);
    string_pool_deinit(session->comms);
    free(session->comms);
    free(session);
}
