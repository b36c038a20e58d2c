#include "record/runtimes/perf_maps.h"

#include "base/text.h"
#include "binary/jit/jit.h"
#include "perfdata/perf_maps.h"
#include "record/runtimes/jvm.h"
#include "record/runtimes/launch.h"

static bool may_ask(const struct sampling_options *sampling, const struct target *target) {
    return !sampling->no_runtime_flags && target->kind != TARGET_CPUS &&
           target->kind != TARGET_USER;
}

// Returns whether a note says why there is no map.
static bool ask_for_map(const struct jvm *jvm, const struct sampling_options *sampling,
                        struct notes *notes) {
    if (sampling->call_graph.mode != CALL_GRAPH_NONE && !jvm_may_keep_frame_pointers(jvm))
        notes_add(
            notes,
            "stacks will end early in the compiled code of JVM %d; start it with " JAVA_FRAME_FLAG,
            jvm->pid);
    struct error *error = jvm_write_perf_map(jvm);
    if (error)
        notes_add(notes, "cannot ask JVM %d for the names of its compiled code: %s", jvm->pid,
                  error->message);
    return error_discard(error);
}

void runtimes_attach(const struct sampling_options *sampling, const struct target *target,
                     struct notes *notes) {
    if (!may_ask(sampling, target) || target->kind == TARGET_COMMAND)
        return;
    AUTO_VEC thread_vec threads = {0};
    target_threads(target, &threads);
    VEC_EACH (thread, &threads) {
        if (thread > threads.items && thread[-1].pid == thread->pid)
            continue;
        AUTO_JVM struct jvm jvm;
        if (jvm_find(&jvm, thread->pid))
            ask_for_map(&jvm, sampling, notes);
    }
}

static bool has_module(const module_vec *modules, const char *prefix) {
    VEC_EACH (module, modules)
        if (str_starts((*module)->name, prefix))
            return true;
    return false;
}

static void name_the_flags(const module_vec *modules, struct notes *notes) {
    if (has_module(modules, "node") || has_module(modules, "libnode.so"))
        notes_add(notes, "node wrote no perf map, so its JavaScript has no names; give node itself "
                         "as the command, "
                         "or set NODE_OPTIONS='" NODE_PROFILING_FLAGS "'");
    if (has_module(modules, "libjvm.so"))
        notes_add(notes, "java wrote no perf map, so its compiled code has no names; give java "
                         "itself as the command, "
                         "or set JAVA_TOOL_OPTIONS='" JAVA_PROFILING_FLAGS "' (Java 17 or later)");
}

// Returns whether the process has a map, or a note says why not.
static bool keep_map(struct module *module, bool asks, const struct sampling_options *sampling,
                     struct output *payload, struct notes *notes) {
    const struct module_identity *identity = &module->identity;
    AUTO_JVM struct jvm jvm = {0};
    // The address tells the recorded process from a later one with its pid.
    bool explained = asks && jvm_find(&jvm, identity->pid) &&
                     jvm_has_mapped(&jvm, identity->map_start) &&
                     ask_for_map(&jvm, sampling, notes);
    AUTO_OUTPUT struct output text = {0};
    if (!jit_read_file(module, &text) || !text.size)
        return explained;
    if (text.size <= LARGEST_KEPT_PERF_MAP)
        perf_maps_encode(payload, identity->pid, &text);
    else
        notes_add(notes, "%s is too large to go into the recording; keep that file for reports",
                  identity->path);
    return true;
}

void runtimes_keep_perf_maps(const struct sampling_options *sampling, const struct target *target,
                             const module_vec *modules, struct header *header,
                             struct notes *notes) {
    AUTO_OUTPUT struct output payload = {0};
    bool asks = may_ask(sampling, target), lacks_map = false, has_jitdump = false;
    VEC_EACH (module, modules) {
        has_jitdump |= (*module)->identity.kind == MODULE_JIT_DUMP;
        if ((*module)->identity.kind == MODULE_JIT_MAP)
            lacks_map |= !keep_map(*module, asks, sampling, &payload, notes);
    }
    perf_maps_store(header, &payload);
    if (asks && lacks_map && !has_jitdump && sampling->call_graph.mode != CALL_GRAPH_NONE)
        name_the_flags(modules, notes);
}
