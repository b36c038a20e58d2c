#include "events/pmu.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "target/cpus.h"

enum {
    PMU_TYPE_SHIFT = 32
};

void pmus_load(struct pmus *pmus, const struct kernel *kernel) {
    if (pmus->loaded)
        return;
    pmus->loaded = true;
    kernel_list(kernel, &pmus->names, PMU_FOLDER);
    VEC_EACH (name, &pmus->names.strings) {
        AUTO_FREE char *cpus = kernel_text(kernel, PMU_FOLDER "/%s/cpus", *name);
        if ((cpus && *cpus) || str_equal(*name, "cpu"))
            vec_push(&pmus->cores, *name);
    }
}

void pmus_deinit(struct pmus *pmus) {
    string_pool_deinit(&pmus->names);
    vec_free(&pmus->cores);
}

bool machine_has_counters(const struct kernel *kernel) {
    AUTO_PMUS struct pmus pmus = {0};
    pmus_load(&pmus, kernel);
    return pmus.cores.count;
}

bool pmu_matches(const char *pmu, const char *typed) {
    if (fnmatch(typed, pmu, 0) == 0)
        return true;
    if (str_starts(pmu, "uncore_") && !str_starts(typed, "uncore_"))
        pmu += strlen("uncore_");
    if (!str_starts(pmu, typed))
        return false;
    const char *number = pmu + strlen(typed);
    return !*number || (*number == '_' && !number[1 + strspn(number + 1, "0123456789")]);
}

struct error *pmu_adopt(const struct kernel *kernel, const struct pmus *pmus, const char *pmu,
                        bool generic, struct event_spec *spec) {
    int64_t type = kernel_number(kernel, -1, PMU_FOLDER "/%s/type", pmu);
    if (type < 0 || type > UINT32_MAX)
        return error_new("cannot read " PMU_FOLDER "/%s/type", pmu);
    bool hybrid = pmus->cores.count > 1;
    if (!generic)
        spec->event.attr.type = (uint32_t)type;
    else if (hybrid)
        spec->event.attr.config |= (uint64_t)type << PMU_TYPE_SHIFT;
    free(spec->pmu);
    spec->pmu = str_copy(pmu);
    VEC_EACH (core, &pmus->cores)
        spec->core |= str_equal(*core, pmu);
    if (spec->core && !hybrid)
        return NULL;
    AUTO_FREE char *cpus =
        kernel_text(kernel, PMU_FOLDER "/%s/%s", pmu, spec->core ? "cpus" : "cpumask");
    spec->uncore = cpus && !spec->core;
    return cpus ? cpus_parse(cpus, &spec->cpus) : NULL;
}

// Files such as NAME.scale and NAME.unit describe the event NAME.
static bool is_alias(const char *name) {
    return !str_ends(name, ".scale") && !str_ends(name, ".unit") && !str_ends(name, ".per-pkg") &&
           !str_ends(name, ".snapshot");
}

void pmu_aliases(const struct kernel *kernel, const char *pmu, struct string_pool *names) {
    AUTO_NAMES struct string_pool files = {0};
    kernel_list(kernel, &files, PMU_FOLDER "/%s/events", pmu);
    VEC_EACH (file, &files.strings)
        if (is_alias(*file))
            string_pool_number(names, *file);
}

char *pmu_alias_terms(const struct kernel *kernel, const char *pmu, const char *alias) {
    if (!is_alias(alias) || strchr(alias, '/'))
        return NULL;
    return kernel_text(kernel, PMU_FOLDER "/%s/events/%s", pmu, alias);
}

void pmu_alias_unit(const struct kernel *kernel, const char *alias, struct event_spec *spec) {
    AUTO_FREE char *text = kernel_text(kernel, PMU_FOLDER "/%s/events/%s.scale", spec->pmu, alias);
    double scale = text ? strtod(text, NULL) : 1;
    spec->scale = isfinite(scale) && scale > 0 ? scale : 1;
    free(spec->unit);
    spec->unit = kernel_text(kernel, PMU_FOLDER "/%s/events/%s.unit", spec->pmu, alias);
}

struct error *pmu_format_store(const char *format, uint64_t value, struct perf_event_attr *attr) {
    __u64 *word = str_starts(format, "config:")    ? &attr->config
                  : str_starts(format, "config1:") ? &attr->config1
                  : str_starts(format, "config2:") ? &attr->config2
                                                   : NULL;
    if (!word)
        return error_new("it is stored in %s, and assay sets only config to config2", format);
    AUTO_VEC u32_vec bits = {0}; // written like a list of CPUs
    if (error_discard(cpus_parse(strchr(format, ':') + 1, &bits)) || *vec_last(&bits) > 63)
        return error_new("the kernel gives it the format '%s', which makes no sense", format);
    if (bits.count < 64 && value >> bits.count)
        return error_new("its largest value is %#" PRIx64, (UINT64_C(1) << bits.count) - 1);
    VEC_EACH (bit, &bits) {
        *word = (*word & ~(UINT64_C(1) << *bit)) | (value & 1) << *bit;
        value >>= 1;
    }
    return NULL;
}
