#include "events/syntax/names.h"

#include <linux/hw_breakpoint.h>

#include "base/text.h"
#include "events/generic.h"
#include "events/syntax/modifiers.h"
#include "events/syntax/terms.h"
#include "events/tracepoints.h"
#include "events/uprobe.h"
#include "events/vendor.h"

struct lookup {
    struct event_list *list;
    const struct kernel *kernel;
    struct pmus *pmus;
    const struct event_words *words;
    size_t first; // the events from here on are this lookup's
};

static bool found_any(const struct lookup *lookup) {
    return lookup->list->specs.count > lookup->first;
}

static struct event_spec *add(const struct lookup *lookup, uint32_t type, uint64_t config) {
    return event_list_add(lookup->list, lookup->words->whole, type, config);
}

// The terms as they would stand inside the slashes of a PMU that was not typed.
static char *head_and_terms(const struct event_words *words) {
    bool has_terms = words->terms && *words->terms;
    return str_format("%s%s%s", words->head, has_terms ? "," : "", has_terms ? words->terms : "");
}

static void name_after_pmu(const struct lookup *lookup, struct event_spec *spec,
                           const char *terms) {
    free(spec->event.name);
    spec->event.name = str_format("%s/%s/%s", spec->pmu, terms, lookup->words->modifiers);
}

static struct error *finish(const struct lookup *lookup, struct event_spec *spec,
                            const char *terms) {
    const struct event_words *words = lookup->words;
    AUTO_FREE char *modifiers = str_format("%s%s", words->modifiers, words->group_modifiers);
    TRY(modifiers_apply(spec, modifiers));
    event_spec_name_modifiers(spec, words->group_modifiers);
    return terms ? terms_apply(lookup->kernel, lookup->pmus, terms, spec, &spec->event.name) : NULL;
}

// An event of the CPU is one event for each kind of core.
static struct error *add_on_cores(const struct lookup *lookup, uint32_t type, uint64_t config) {
    pmus_load(lookup->pmus, lookup->kernel);
    if (lookup->pmus->cores.count < 2)
        return finish(lookup, add(lookup, type, config), lookup->words->terms);
    AUTO_FREE char *terms = head_and_terms(lookup->words);
    VEC_EACH (core, &lookup->pmus->cores) {
        struct event_spec *spec = add(lookup, type, config);
        TRY(pmu_adopt(lookup->kernel, lookup->pmus, *core, type != PERF_TYPE_RAW, spec));
        name_after_pmu(lookup, spec, terms);
        TRY(finish(lookup, spec, lookup->words->terms));
    }
    return NULL;
}

static struct error *try_generic(const struct lookup *lookup) {
    struct generic_event generic;
    uint64_t code;
    if (!generic_event_find(lookup->words->head, &generic))
        return parse_raw_code(lookup->words->head, &code)
                   ? add_on_cores(lookup, PERF_TYPE_RAW, code)
                   : NULL;
    if (generic.type != PERF_TYPE_SOFTWARE)
        return add_on_cores(lookup, generic.type, generic.config);
    struct event_spec *spec = add(lookup, generic.type, generic.config);
    spec->tool = generic.tool;
    if (generic.tool) {
        spec->unit = str_copy(generic.tool == TOOL_PEAK_MEMORY ? "bytes" : "ns");
    } else if (generic.config <= PERF_COUNT_SW_TASK_CLOCK) {
        spec->unit = str_copy("msec");
        spec->scale = 1e-6;
    }
    return finish(lookup, spec, lookup->words->terms);
}

static struct error *parse_access(const char *letters, uint32_t *access) {
    *access = *letters ? 0 : HW_BREAKPOINT_RW;
    for (; *letters; letters++) {
        if (!strchr("rwx", *letters))
            return error_new("the kinds of access are r, w and x");
        *access |= *letters == 'r'   ? HW_BREAKPOINT_R
                   : *letters == 'w' ? HW_BREAKPOINT_W
                                     : HW_BREAKPOINT_X;
    }
    if (*access & HW_BREAKPOINT_X && *access != HW_BREAKPOINT_X)
        return error_new("a breakpoint watches execution or data, not both");
    return NULL;
}

static struct error *try_breakpoint(const struct lookup *lookup) {
    if (!str_starts(lookup->words->head, "mem:"))
        return NULL;
    AUTO_FREE char *copy = str_copy(lookup->words->head + strlen("mem:"));
    char *letters = copy, *length_text = strsep(&letters, ":");
    const char *address_text = strsep(&length_text, "/");
    uint32_t access;
    TRY(parse_access(letters ? letters : "", &access));
    uint64_t address, length = HW_BREAKPOINT_LEN_4;
#ifdef __x86_64__
    if (access == HW_BREAKPOINT_X)
        length = sizeof(long);
#endif
    if (!parse_u64(address_text, &address) || (length_text && !parse_u64(length_text, &length)))
        return error_new(
            "write a breakpoint as mem:ADDRESS[/LENGTH][:rwx], such as mem:0x1000/8:w");
    struct event_spec *spec = add(lookup, PERF_TYPE_BREAKPOINT, 0);
    spec->event.attr.bp_type = access;
    spec->event.attr.bp_addr = address;
    spec->event.attr.bp_len = length;
    return finish(lookup, spec, lookup->words->terms);
}

static struct error *try_uprobe(const struct lookup *lookup) {
    if (!str_starts(lookup->words->head, UPROBE_PREFIX))
        return NULL;
    AUTO_FREE char *copy = str_copy(lookup->words->head + strlen(UPROBE_PREFIX));
    char *function = copy, *binary = strsep(&function, ":");
    if (!*binary || !function || !*function)
        return error_new("write a probe as uprobe:BINARY:FUNCTION, such as uprobe:./app:main");
    struct event_spec *spec = add(lookup, PERF_TYPE_TRACEPOINT, 0);
    TRY(uprobe_resolve(binary, function, spec));
    return finish(lookup, spec, lookup->words->terms);
}

static struct error *add_on_pmu(const struct lookup *lookup, const char *pmu, const char *terms,
                                bool rename) {
    struct event_spec *spec = add(lookup, 0, 0);
    TRY(pmu_adopt(lookup->kernel, lookup->pmus, pmu, false, spec));
    if (rename)
        name_after_pmu(lookup, spec, terms);
    return finish(lookup, spec, terms);
}

static struct error *try_pmu(const struct lookup *lookup) {
    const struct event_words *words = lookup->words;
    if (!words->terms)
        return NULL;
    pmus_load(lookup->pmus, lookup->kernel);
    VEC_EACH (pmu, &lookup->pmus->names.strings)
        if (str_equal(*pmu, words->head))
            return add_on_pmu(lookup, *pmu, words->terms, false);
    VEC_EACH (pmu, &lookup->pmus->names.strings)
        if (pmu_matches(*pmu, words->head))
            TRY(add_on_pmu(lookup, *pmu, words->terms, true));
    if (found_any(lookup) || !str_equal(words->head, "cpu"))
        return NULL;
    VEC_EACH (core, &lookup->pmus->cores)
        TRY(add_on_pmu(lookup, *core, words->terms, true));
    return found_any(lookup) ? NULL
                             : error_new("this machine has no hardware counters, so no PMU 'cpu'; "
                                         "use cpu-clock");
}

static struct error *try_alias(const struct lookup *lookup) {
    pmus_load(lookup->pmus, lookup->kernel);
    AUTO_VEC string_vec owners = {0};
    VEC_EACH (pmu, &lookup->pmus->names.strings) {
        AUTO_FREE char *definition = pmu_alias_terms(lookup->kernel, *pmu, lookup->words->head);
        if (definition)
            vec_push(&owners, *pmu);
    }
    AUTO_FREE char *terms = head_and_terms(lookup->words);
    VEC_EACH (pmu, &owners)
        TRY(add_on_pmu(lookup, *pmu, terms, owners.count > 1));
    return NULL;
}

static struct error *try_vendor(const struct lookup *lookup) {
    struct vendor_code code;
    bool found;
    // A missing library is named by the error for an unknown event.
    error_discard(vendor_event_find(lookup->words->head, &code, &found));
    if (!found)
        return NULL;
    struct event_spec *spec = add(lookup, code.type, code.config);
    spec->event.attr.config1 = code.config1;
    spec->event.attr.config2 = code.config2;
    pmus_load(lookup->pmus, lookup->kernel);
    VEC_EACH (pmu, &lookup->pmus->names.strings)
        if (kernel_number(lookup->kernel, -1, PMU_FOLDER "/%s/type", *pmu) == code.type)
            TRY(pmu_adopt(lookup->kernel, lookup->pmus, *pmu, false, spec));
    return finish(lookup, spec, lookup->words->terms);
}

static void add_tracepoint(void *context, struct tracepoint found) {
    const struct lookup *lookup = context;
    struct event_spec *spec =
        event_list_add(lookup->list, found.name, PERF_TYPE_TRACEPOINT, found.id);
    spec->tracepoint = str_copy(found.name);
    event_spec_name_modifiers(spec, lookup->words->modifiers);
}

static bool is_tracepoint_name(const char *name) {
    const char *colon = strchr(name, ':');
    return colon && !strchr(colon + 1, ':');
}

static struct error *try_tracepoints(const struct lookup *lookup) {
    if (!is_tracepoint_name(lookup->words->head))
        return NULL;
    AUTO_FREE char *system = str_copy(lookup->words->head);
    char *name = system;
    strsep(&name, ":");
    struct error *error =
        tracepoints_each(lookup->kernel, system, name, add_tracepoint, (void *)lookup);
    if (error && !found_any(lookup)) {
        // EVENT:UMASK looks the same, and needs no tracefs.
        struct error *vendor_error = try_vendor(lookup);
        if (found_any(lookup)) {
            error_free(error);
            return vendor_error;
        }
    }
    TRY(error);
    for (size_t i = lookup->first; i < lookup->list->specs.count; i++)
        TRY(finish(lookup, lookup->list->specs.items[i], lookup->words->terms));
    return NULL;
}

static void keep_generic(void *names, const struct generic_event *event) {
    string_pool_number(names, event->name);
    if (event->alias)
        string_pool_number(names, event->alias);
}

static void keep_tracepoint(void *names, struct tracepoint found) {
    string_pool_number(names, found.name);
}

static void keep_vendor(void *names, struct vendor_event event) {
    string_pool_number(names, event.name);
}

static struct error *unknown_event(const struct lookup *lookup) {
    const struct event_words *words = lookup->words;
    AUTO_NAMES struct string_pool names = {0};
    generic_events_each(keep_generic, &names);
    VEC_EACH (pmu, &lookup->pmus->names.strings) {
        pmu_aliases(lookup->kernel, *pmu, &names);
        if (words->terms)
            string_pool_number(&names, *pmu);
    }
    if (is_tracepoint_name(words->head))
        error_discard(tracepoints_each(lookup->kernel, "*", "*", keep_tracepoint, &names));
    struct error *no_vendor_names = vendor_events_each(keep_vendor, &names);
    AUTO_FREE char *hint = no_vendor_names
                               ? str_format("see 'assay list'; vendors' names are unavailable: %s",
                                            no_vendor_names->message)
                               : str_copy("see 'assay list'");
    error_free(no_vendor_names);
    struct suggestion nearest = {.typed = words->head};
    VEC_EACH (name, &names.strings)
        suggestion_offer(&nearest, *name);
    return suggestion_error(&nearest, words->terms ? "PMU or event" : "event", hint);
}

struct error *event_names_resolve(struct event_list *list, const struct kernel *kernel,
                                  struct pmus *pmus, const struct event_words *words) {
    static struct error *(*const ways[])(const struct lookup *) = {
        try_generic, try_breakpoint, try_uprobe, try_pmu, try_tracepoints, try_alias, try_vendor};
    struct lookup lookup = {list, kernel, pmus, words, list->specs.count};
    for (size_t i = 0; i < COUNT_OF(ways) && !found_any(&lookup); i++)
        TRY(error_wrap(ways[i](&lookup), "%s", words->whole));
    return found_any(&lookup) ? NULL : unknown_event(&lookup);
}
