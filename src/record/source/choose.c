#include "record/source/choose.h"

#include "events/open/refusal.h"
#include "record/python/python_source.h"
#include "record/source/perf/perf_source.h"
#include "record/source/ptrace/ptrace_source.h"

static struct error *fall_back(const struct source_setup *setup, const char *refusal,
                               struct sample_source **source) {
    struct error *error = ptrace_source_open(setup, source);
    if (error)
        return error_wrap(error, "%s; without perf events", refusal);
    notes_add(setup->notes,
              "sampling cpu-clock with ptrace, which gives no kernel frames or hardware events, "
              "because %s",
              refusal);
    return NULL;
}

static struct error *open_perf(const struct source_setup *setup, struct sample_source **source) {
    TRY(perf_source_open(setup, source));
    *source = python_source_wrap(setup, *source);
    return NULL;
}

struct error *sample_source_open(const struct source_setup *setup, struct sample_source **source) {
    struct sampling_options *sampling = setup->sampling;
    if (sampling->stacks_for_scripts && !sampling->no_runtime_flags &&
        sampling->call_graph.mode == CALL_GRAPH_NONE && target_is_python(setup))
        sampling->call_graph.mode = CALL_GRAPH_AUTO;
    enum sampler_kind sampler = sampling->sampler;
    if (sampler == SAMPLER_PTRACE)
        return ptrace_source_open(setup, source);
    struct error *refusal =
        sampler == SAMPLER_AUTO ? refusal_of_everything(setup->target->kernel) : NULL;
    struct error *error =
        refusal ? fall_back(setup, refusal->message, source) : open_perf(setup, source);
    error_free(refusal);
    return error;
}
