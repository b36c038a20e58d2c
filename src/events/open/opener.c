#include "events/open/opener.h"

#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "events/open/fallback.h"
#include "events/open/refusal.h"

// Where a group is being opened.
struct site {
    struct target_thread thread; // both -1 for a whole CPU
    int cpu;
};

static struct event_spec *leader_of(const struct opener *opener, const struct event_spec *spec) {
    return opener->list->specs.items[spec->event.group_leader];
}

// Makes a member the leader of the rest of its group.
static void split_group(struct opener *opener, struct event_spec *spec) {
    struct event *old = &leader_of(opener, spec)->event, *new = &spec->event;
    new->group_size = old->index + old->group_size - new->index;
    old->group_size -= new->group_size;
    new->attr.disabled = true;
    new->attr.enable_on_exec = old->attr.enable_on_exec;
    for (uint32_t i = 0; i < new->group_size; i++)
        opener->list->specs.items[new->index + i]->event.group_leader = new->index;
}

static bool opens_alone(const struct opener *opener, const struct first_opening *opening,
                        struct placement place) {
    const struct kernel *kernel = opener->counters->kernel;
    place.group_fd = -1;
    int fd = open_placed(kernel, &opening->attr, place);
    if (fd >= 0)
        kernel->close(kernel->context, fd);
    return fd >= 0;
}

static bool means_unsupported(const struct event_spec *spec, int errnum) {
    return errnum == ENOENT || errnum == ENXIO || errnum == ENODEV || errnum == EOPNOTSUPP ||
           (errnum == EINVAL && event_spec_is_hardware(spec));
}

static struct error *refusal(const struct opener *opener, const struct event_spec *spec,
                             const struct perf_event_attr *attr, struct site site, int errnum) {
    struct event_spec tried = *spec;
    tried.event.attr = *attr;
    return refusal_of_event(opener->counters->kernel, &tried, site.thread.tid, errnum);
}

// Leaves `fd` negative for an optional event that the machine lacks.
static struct error *open_first(struct opener *opener, struct event_spec *spec, struct site site,
                                struct placement place, int *fd) {
    const struct kernel *kernel = opener->counters->kernel;
    if (!event_spec_leads(spec))
        spec->event.attr.inherit = leader_of(opener, spec)->event.attr.inherit;
    struct first_opening opening = open_with_fallbacks(kernel, spec, place, opener->notes);
    if (opening.obstacle)
        return error_new("cannot open %s: %s", spec->event.name, opening.obstacle);
    if ((opening.fd == -EINVAL || opening.fd == -ENOSPC) && place.group_fd >= 0 &&
        opens_alone(opener, &opening, place)) {
        if (!spec->weak_group && !leader_of(opener, spec)->weak_group)
            return error_new("%s does not fit into its group; make the group smaller, or add :W "
                             "to let it be split",
                             spec->event.name);
        notes_add(opener->notes, "a group did not fit the counters, and was split before %s",
                  spec->event.name);
        split_group(opener, spec);
        place.group_fd = -1;
        opening = open_with_fallbacks(kernel, spec, place, opener->notes);
    }
    *fd = opening.fd;
    opener->settled[spec->event.index] = opening.fd >= 0;
    if (opening.fd >= 0)
        return NULL;
    spec->unsupported = spec->optional && means_unsupported(spec, -opening.fd);
    return spec->unsupported ? NULL : refusal(opener, spec, &opening.attr, site, -opening.fd);
}

static struct error *keep(struct opener *opener, const struct event_spec *spec, struct site site,
                          int fd) {
    const struct kernel *kernel = opener->counters->kernel;
    struct counter counter = {fd, spec->event.index, site.cpu, site.thread.pid, site.thread.tid, 0};
    int result = kernel->control(kernel->context, fd, PERF_EVENT_IOC_ID, &counter.id);
    vec_push(&opener->counters->all, counter);
    if (result < 0)
        return error_system(-result, "cannot get the id of %s", spec->event.name);
    if (spec->filter &&
        kernel->control(kernel->context, fd, PERF_EVENT_IOC_SET_FILTER, spec->filter) < 0)
        return error_new("the kernel does not accept the filter '%s' for %s; "
                         "'assay list -v %s' shows its fields",
                         spec->filter, spec->event.name,
                         spec->tracepoint ? spec->tracepoint : spec->event.name);
    return NULL;
}

static struct error *open_event(struct opener *opener, struct event_spec *spec, struct site site,
                                int *group_fd) {
    if (spec->unsupported || spec->tool)
        return NULL;
    if (*group_fd < 0 && !event_spec_leads(spec))
        split_group(opener, spec); // the machine lacks its leader
    const char *cgroup =
        spec->uncore ? NULL : target_cgroup(opener->target, leader_of(opener, spec)->position);
    AUTO_CLOSE int cgroup_fd = cgroup ? open(cgroup, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (cgroup && cgroup_fd < 0)
        return error_system(errno, "cannot open the cgroup %s", cgroup);
    struct placement place = {cgroup ? cgroup_fd : site.thread.tid, site.cpu, *group_fd,
                              cgroup != NULL};
    int fd = -1;
    if (!opener->settled[spec->event.index])
        TRY(open_first(opener, spec, site, place, &fd));
    else if ((fd = open_placed(opener->counters->kernel, &spec->event.attr, place)) < 0)
        return refusal(opener, spec, &spec->event.attr, site, -fd);
    if (fd < 0)
        return NULL;
    if (event_spec_leads(spec))
        *group_fd = fd;
    return keep(opener, spec, site, fd);
}

static bool belongs_at(const struct opener *opener, const struct event_spec *leader,
                       struct site site) {
    const struct target *target = opener->target;
    if (leader->event.cpu_wide != (site.thread.tid < 0))
        return false;
    bool each_cpu =
        leader->event.cpu_wide || leader->each_cpu || opener->options.per_cpu || target->chose_cpus;
    if (site.cpu < 0 || !each_cpu)
        return site.cpu < 0 && !each_cpu;
    uint32_t cpu = (uint32_t)site.cpu;
    return (!leader->cpus.count || cpus_contain(&leader->cpus, cpu)) &&
           (leader->uncore || cpus_contain(&target->cpus, cpu));
}

static struct error *open_at(struct opener *opener, struct site site) {
    int group_fd = -1;
    VEC_EACH (spec, &opener->list->specs) {
        if (event_spec_leads(*spec))
            group_fd = -1;
        if (belongs_at(opener, leader_of(opener, *spec), site))
            TRY(open_event(opener, *spec, site, &group_fd));
    }
    return NULL;
}

struct error *open_on_cpus(struct opener *opener) {
    AUTO_VEC u32_vec online = {0};
    TRY(cpus_online(opener->counters->kernel, &online));
    VEC_EACH (cpu, &online)
        TRY(open_at(opener, (struct site){{-1, -1}, (int)*cpu}));
    return NULL;
}

struct error *open_on_thread(struct opener *opener, struct target_thread thread) {
    struct counters *counters = opener->counters;
    size_t before = counters->all.count;
    struct error *error = open_at(opener, (struct site){thread, -1});
    VEC_EACH (cpu, &opener->target->cpus)
        if (!error)
            error = open_at(opener, (struct site){thread, (int)*cpu});
    while (error && counters->all.count > before)
        counters->kernel->close(counters->kernel->context,
                                counters->all.items[--counters->all.count].fd);
    return error;
}
