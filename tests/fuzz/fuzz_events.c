// The first byte picks a machine, and the rest is what follows -e. What parses is opened too.
#include "events/syntax/parser.h"
#include "support/scripted_kernel.h"

static void check_groups(const struct event_list *list) {
    for (size_t i = 0; i < list->specs.count; i++) {
        const struct event *event = &list->specs.items[i]->event;
        if (event->index != i || event->group_leader > i || !*event->name)
            abort();
        const struct event *leader = &list->specs.items[event->group_leader]->event;
        size_t end = (size_t)leader->index + leader->group_size;
        if (leader->group_leader != leader->index || i >= end || end > list->specs.count)
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size)
        return 0;
    AUTO(scripted) *machine = scripted_create(data[0] % (SCRIPTED_HYBRID + 1));
    AUTO_FREE char *text = str_copy_n((const char *)data + 1, size - 1);
    AUTO_EVENT_LIST struct event_list list = {0};
    if (error_discard(event_list_parse(&list, &machine->kernel, text)) != !list.specs.count)
        abort();
    check_groups(&list);

    if (data[0] & 0x20)
        scripted_become(machine, 2, 0);
    VEC_EACH (spec, &list.specs)
        (*spec)->optional = data[0] & 0x40;
    AUTO_TARGET struct target target;
    struct target_options options = {.pids = data[0] & 0x80 ? "100" : NULL};
    if (target_init(&target, &machine->kernel, &options, false))
        abort();
    AUTO(counters) *counters = NULL;
    error_discard(counters_open(&list, &target, (struct counters_options){0}, NULL, &counters));
    check_groups(&list);
    return 0;
}
