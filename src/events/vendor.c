// libpfm brings its own copy of the kernel's header, so this file cannot include ours.
#include "events/vendor.h"

#include <ctype.h>
#include <perfmon/pfmlib_perf_event.h>

#include "base/shared_library.h"

struct pfm {
    __typeof__(pfm_initialize) *pfm_initialize;
    __typeof__(pfm_get_os_event_encoding) *pfm_get_os_event_encoding;
    __typeof__(pfm_get_pmu_info) *pfm_get_pmu_info;
    __typeof__(pfm_get_event_info) *pfm_get_event_info;
    __typeof__(pfm_get_event_attr_info) *pfm_get_event_attr_info;
    __typeof__(pfm_get_event_next) *pfm_get_event_next;
};

static struct error *load(struct pfm *pfm) {
    static const struct library_function functions[] = {
        LIBRARY_FUNCTION(struct pfm, pfm_initialize),
        LIBRARY_FUNCTION(struct pfm, pfm_get_os_event_encoding),
        LIBRARY_FUNCTION(struct pfm, pfm_get_pmu_info),
        LIBRARY_FUNCTION(struct pfm, pfm_get_event_info),
        LIBRARY_FUNCTION(struct pfm, pfm_get_event_attr_info),
        LIBRARY_FUNCTION(struct pfm, pfm_get_event_next)};
    TRY(shared_library_load("libpfm.so.4", "libpfm4", functions, COUNT_OF(functions), pfm));
    return pfm->pfm_initialize() == PFM_SUCCESS ? NULL
                                                : error_new("libpfm4 does not know this CPU");
}

// libpfm also has names of its own for the generic events and the tracepoints.
static bool is_vendor_pmu(const struct pfm *pfm, pfm_pmu_t pmu, pfm_pmu_info_t *info) {
    *info = (pfm_pmu_info_t){.size = sizeof *info};
    return pfm->pfm_get_pmu_info(pmu, info) == PFM_SUCCESS && info->is_present &&
           info->type != PFM_PMU_TYPE_OS_GENERIC;
}

struct error *vendor_event_find(const char *name, struct vendor_code *code, bool *found) {
    *found = false;
    struct pfm pfm;
    TRY(load(&pfm));
    struct perf_event_attr attr = {0};
    pfm_perf_encode_arg_t encoding = {.attr = &attr, .size = sizeof encoding};
    pfm_event_info_t event = {.size = sizeof event};
    pfm_pmu_info_t pmu;
    *found = pfm.pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT,
                                           &encoding) == PFM_SUCCESS &&
             pfm.pfm_get_event_info(encoding.idx, PFM_OS_NONE, &event) == PFM_SUCCESS &&
             is_vendor_pmu(&pfm, event.pmu, &pmu);
    *code = (struct vendor_code){attr.type, attr.config, attr.config1, attr.config2};
    return NULL;
}

struct visitor {
    void (*visit)(void *context, struct vendor_event event);
    void *context;
    const char *pmu;
};

static void visit_name(const struct visitor *visitor, const char *event, const char *mask,
                       const char *description) {
    AUTO_FREE char *name = mask ? str_format("%s.%s", event, mask) : str_copy(event);
    for (char *letter = name; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    visitor->visit(visitor->context, (struct vendor_event){name, visitor->pmu, description});
}

static void visit_event(const struct pfm *pfm, const struct visitor *visitor, int index) {
    pfm_event_info_t event = {.size = sizeof event};
    if (pfm->pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
        return;
    bool has_masks = false;
    for (int i = 0; i < event.nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof mask};
        if (pfm->pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) != PFM_SUCCESS ||
            mask.type != PFM_ATTR_UMASK)
            continue;
        has_masks = true;
        visit_name(visitor, event.name, mask.name, mask.desc);
    }
    if (!has_masks)
        visit_name(visitor, event.name, NULL, event.desc);
}

struct error *vendor_events_each(void (*visit)(void *context, struct vendor_event event),
                                 void *context) {
    struct pfm pfm;
    TRY(load(&pfm));
    // The installed library may know more PMUs than the header that this was built with.
    for (unsigned pmu = 0; pmu < 4 * PFM_PMU_MAX; pmu++) {
        pfm_pmu_info_t info;
        if (!is_vendor_pmu(&pfm, (pfm_pmu_t)pmu, &info))
            continue;
        struct visitor visitor = {visit, context, info.name};
        for (int index = info.first_event; index >= 0; index = pfm.pfm_get_event_next(index))
            visit_event(&pfm, &visitor, index);
    }
    return NULL;
}
