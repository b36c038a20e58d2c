#include "cli/options/capture.h"

#define TARGET(letter, name, kind, member, value, help)                                            \
    OPTION(letter, name, kind, struct target_options, member, value, help)

const struct option_spec target_option_specs[] = {
    TARGET('p', "pid", TEXT, pids, "PID,...", "watch these processes, with all their threads"),
    TARGET('t', "tid", TEXT, tids, "TID,...", "watch these threads"),
    TARGET('a', "all-cpus", FLAG, all_cpus, NULL, "watch the whole machine"),
    TARGET('C', "cpu", TEXT, cpus, "LIST", "watch only these CPUs, such as 0-3,8"),
    TARGET('u', "uid", TEXT, user, "USER", "watch the processes of this user"),
    TARGET('G', "cgroup", TEXT, cgroups, "NAME,...",
           "watch this cgroup; several apply to the events in turn"),
    {0}};

static struct error *add_events(void *list, const char *text) {
    return event_list_parse(list, &real_kernel, text);
}

static struct error *add_filter(void *list, const char *filter) {
    return event_list_filter(list, filter);
}

const struct option_spec event_option_specs[] = {
    OPTION_CALLING('e', "event", add_events, struct event_list, specs, "EVENT,...",
                   "the events; see 'assay list'"),
    OPTION_CALLING(0, "filter", add_filter, struct event_list, specs, "EXPRESSION",
                   "keep only matching hits of the tracepoints in the -e before it"),
    {0}};
