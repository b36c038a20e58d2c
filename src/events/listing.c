#include "events/listing.h"

#include <errno.h>
#include <fnmatch.h>

#include "base/text.h"
#include "events/generic.h"
#include "events/open/fallback.h"
#include "events/open/refusal.h"
#include "events/pmu.h"
#include "events/syntax/parser.h"
#include "events/tracepoints.h"
#include "events/vendor.h"

static const char *const kind_words[LISTING_KIND_COUNT][2] = {
    [LISTING_HARDWARE] = {"hw", "hardware"}, [LISTING_SOFTWARE] = {"sw", "software"},
    [LISTING_TOOL] = {"tool", "sw"},         [LISTING_CACHE] = {"cache", "hwcache"},
    [LISTING_PMU] = {"pmu", "sysfs"},        [LISTING_VENDOR] = {"vendor", "pmu"},
    [LISTING_SYNTAX] = {"syntax", "raw"},    [LISTING_TRACEPOINT] = {"tracepoint", "tracepoints"}};

const char *listing_kind_word(enum listing_kind kind) {
    return kind_words[kind][0];
}

void listing_deinit(struct listing *listing) {
    vec_free(&listing->entries);
    string_pool_deinit(&listing->texts);
}

struct search {
    struct listing *listing;
    const struct kernel *kernel;
    struct pmus *pmus;
    struct notes *notes;
    bool with_fields;
    bool whole[LISTING_KIND_COUNT]; // all of this kind are wanted
    string_vec globs;
    enum listing_kind kind; // being listed
};

static void add_pattern(struct search *search, const char *pattern) {
    bool is_kind = false;
    for (enum listing_kind kind = 0; kind < LISTING_KIND_COUNT; kind++)
        if (str_equal(pattern, kind_words[kind][0]) || str_equal(pattern, kind_words[kind][1]))
            is_kind = search->whole[kind] = true;
    AUTO_FREE char *glob = str_format(strpbrk(pattern, "*?[") ? "%s" : "*%s*", pattern);
    if (!is_kind)
        vec_push(&search->globs, string_pool_intern(&search->listing->texts, glob));
}

static bool is_wanted(const struct search *search, const char *name) {
    VEC_EACH (glob, &search->globs)
        if (name && fnmatch(*glob, name, FNM_CASEFOLD) == 0)
            return true;
    return search->whole[search->kind];
}

static void add(const struct search *search, const char *name, const char *alias,
                const char *description) {
    struct string_pool *texts = &search->listing->texts;
    if (is_wanted(search, name) || is_wanted(search, alias))
        vec_push(&search->listing->entries,
                 (struct listing_entry){
                     search->kind, string_pool_intern(texts, name),
                     alias ? string_pool_intern(texts, alias) : NULL,
                     description && *description ? string_pool_intern(texts, description) : NULL});
}

// Frees the error.
static void note_missing(const struct search *search, const char *what, struct error *why) {
    if (why)
        notes_add(search->notes, "no %s are listed: %s", what, why->message);
    error_free(why);
}

// Only opening tells whether a CPU has an event. If this user may not even try, it stays listed.
static bool may_open(const struct search *search, const char *name) {
    const struct kernel *kernel = search->kernel;
    AUTO_EVENT_LIST struct event_list list = {0};
    error_discard(event_list_parse(&list, kernel, name));
    VEC_EACH (spec, &list.specs) {
        struct perf_event_attr *attr = &(*spec)->event.attr;
        attr->size = PERF_ATTR_SIZE_VER0;
        attr->disabled = attr->exclude_kernel = attr->exclude_hv = true;
        int fd = open_placed(kernel, attr, (struct placement){.cpu = -1, .group_fd = -1});
        if (fd >= 0)
            kernel->close(kernel->context, fd);
        if (fd >= 0 || fd == -EACCES || fd == -EPERM || fd == -ENOSYS)
            return true;
    }
    return false;
}

static void add_generic(void *context, const struct generic_event *event) {
    const struct search *search = context;
    enum listing_kind kind = event->tool                         ? LISTING_TOOL
                             : event->type == PERF_TYPE_SOFTWARE ? LISTING_SOFTWARE
                             : event->type == PERF_TYPE_HARDWARE ? LISTING_HARDWARE
                                                                 : LISTING_CACHE;
    if (kind == search->kind && may_open(search, event->name))
        add(search, event->name, event->alias, event->description);
}

static void add_pmu_events(const struct search *search) {
    VEC_EACH (pmu, &search->pmus->names.strings) {
        AUTO_NAMES struct string_pool aliases = {0};
        pmu_aliases(search->kernel, *pmu, &aliases);
        VEC_EACH (alias, &aliases.strings) {
            AUTO_FREE char *name = str_format("%s/%s/", *pmu, *alias);
            AUTO_FREE char *terms = pmu_alias_terms(search->kernel, *pmu, *alias);
            add(search, name, NULL, terms);
        }
    }
}

static void add_syntax(const struct search *search) {
    if (search->pmus->cores.count)
        add(search, "rNNN", NULL, "an event of the CPU, by its code in hexadecimal");
    VEC_EACH (pmu, &search->pmus->names.strings) {
        AUTO_NAMES struct string_pool terms = {0};
        kernel_list(search->kernel, &terms, PMU_FOLDER "/%s/format", *pmu);
        AUTO_OUTPUT struct output text = {0};
        VEC_EACH (term, &terms.strings)
            output_printf(&text, "%s%s", text.size ? ", " : "terms: ", *term);
        AUTO_FREE char *name = str_format("%s/TERM=VALUE,.../", *pmu);
        if (text.size)
            add(search, name, NULL, output_string(&text));
        if (str_equal(*pmu, "uprobe"))
            add(search, "uprobe:BINARY:FUNCTION", NULL, "each call of a function");
        if (str_equal(*pmu, "breakpoint"))
            add(search, "mem:ADDRESS[/LENGTH][:rwx]", NULL, "a hardware breakpoint");
    }
}

static void add_vendor(void *search, struct vendor_event event) {
    add(search, event.name, NULL, event.description);
}

static void add_tracepoint(void *context, struct tracepoint found) {
    const struct search *search = context;
    AUTO_FREE char *fields = search->with_fields && is_wanted(search, found.name)
                                 ? tracepoint_fields(search->kernel, found.name)
                                 : NULL;
    add(search, found.name, NULL, fields);
}

static void add_kind(struct search *search) {
    const struct kernel *kernel = search->kernel;
    enum listing_kind kind = search->kind;
    bool of_cpu = kind == LISTING_HARDWARE || kind == LISTING_CACHE || kind == LISTING_VENDOR;
    if (of_cpu && !search->pmus->cores.count)
        note_missing(search, "events of the CPU", refusal_of_hardware(kernel));
    else if (kind == LISTING_VENDOR)
        note_missing(search, "vendor's names", vendor_events_each(add_vendor, search));
    else if (kind == LISTING_TRACEPOINT)
        note_missing(search, "tracepoints",
                     tracepoints_each(kernel, "*", "*", add_tracepoint, search));
    else if (kind == LISTING_PMU)
        add_pmu_events(search);
    else if (kind == LISTING_SYNTAX)
        add_syntax(search);
    else
        generic_events_each(add_generic, search);
}

void listing_fill(struct listing *listing, const struct kernel *kernel, const string_vec *patterns,
                  bool with_fields, struct notes *notes) {
    AUTO_PMUS struct pmus pmus = {0};
    pmus_load(&pmus, kernel);
    AUTO(notes) *gaps = notes_create();
    struct search search = {.listing = listing,
                            .kernel = kernel,
                            .pmus = &pmus,
                            .notes = gaps,
                            .with_fields = with_fields};
    VEC_EACH (pattern, patterns)
        add_pattern(&search, *pattern);
    for (; search.kind < LISTING_KIND_COUNT; search.kind++) {
        search.whole[search.kind] |= !patterns->count;
        if (search.whole[search.kind] || search.globs.count)
            add_kind(&search);
    }
    // Whoever found a name is not told about the kinds that could not be searched.
    if (!search.globs.count || !listing->entries.count)
        for (const char *gap; (gap = notes_take(gaps));)
            notes_add(notes, "%s", gap);
    vec_free(&search.globs);
    struct error *refusal = refusal_of_everything(kernel);
    if (refusal)
        notes_add(notes, "no event can be opened: %s", refusal->message);
    error_free(refusal);
}

static bool is_of_pmu(const struct listing_entry *entry, const struct pmus *pmus, const char *pmu) {
    if (entry->kind == LISTING_PMU || entry->kind == LISTING_SYNTAX) {
        AUTO_FREE char *own = str_copy_n(entry->name, strcspn(entry->name, "/:"));
        return pmu_matches(own, pmu);
    }
    if (entry->kind == LISTING_SOFTWARE)
        return str_equal(pmu, "software");
    if (entry->kind == LISTING_TOOL || entry->kind == LISTING_TRACEPOINT)
        return str_equal(pmu, listing_kind_word(entry->kind));
    VEC_EACH (core, &pmus->cores)
        if (pmu_matches(*core, pmu))
            return true;
    return false;
}

void listing_keep_pmu(struct listing *listing, const struct kernel *kernel, const char *pmu) {
    AUTO_PMUS struct pmus pmus = {0};
    pmus_load(&pmus, kernel);
    size_t kept = 0;
    VEC_EACH (entry, &listing->entries)
        if (is_of_pmu(entry, &pmus, pmu))
            listing->entries.items[kept++] = *entry;
    listing->entries.count = kept;
}
