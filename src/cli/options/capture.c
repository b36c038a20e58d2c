#include "cli/options/capture.h"
#include "events/syntax/parser.h"

#define TARGET(letter, name, kind, member, value, help)                                            \
    OPTION(letter, name, kind, struct target_options, member, value, help)

const struct option_spec target_option_specs[] = {
    TARGET('p', "pid", TEXT, pids, "PID,...", "attach to these processes, with all their threads"),
    TARGET(0, "tree", FLAG, tree, NULL, "with -p, also attach to the children that already exist"),
    TARGET('t', "tid", TEXT, tids, "TID,...", "attach to these threads"),
    TARGET('a', "all-cpus", FLAG, all_cpus, NULL, "system-wide: all tasks on all CPUs"),
    TARGET('C', "cpu", TEXT, cpus, "LIST", "only these CPUs, such as 0-3,8"),
    TARGET('u', "uid", TEXT, user, "USER", "attach to the processes of this user"),
    TARGET('G', "cgroup", TEXT, cgroups, "NAME,...",
           "only tasks in this cgroup; several names go with the events in order"),
    {0}};

static struct error *add_events(void *list, const char *text) {
    return event_list_parse(list, &real_kernel, text);
}

static struct error *add_filter(void *list, const char *filter) {
    return event_list_filter(list, filter);
}

const struct option_spec event_option_specs[] = {
    OPTION_CALLING('e', "event", add_events, struct event_list, specs, "EVENT,...",
                   "events to count or sample; see 'assay list'"),
    OPTION_CALLING(0, "pfm-events", add_events, struct event_list, specs, "EVENT,...", NULL),
    OPTION_CALLING(0, "filter", add_filter, struct event_list, specs, "EXPRESSION",
                   "filter for the tracepoints of the preceding -e, such as 'fd == 1'"),
    {0}};
