#include "record/runtimes/perf_maps.h"

#include "base/text.h"
#include "binary/jit/jit.h"
#include "perfdata/perf_maps.h"
#include "record/runtimes/jvm.h"
#include "record/runtimes/launch.h"

struct perf_map_keeper {
    const struct sampling_options *sampling;
    const struct target *target;
    struct notes *notes;
    struct output payload;
    bool saw_node, saw_java, saw_jitdump;
    bool lacks_map; // some process does, and no note says why
};

struct perf_map_keeper *perf_map_keeper_create(const struct sampling_options *sampling,
                                               const struct target *target, struct notes *notes) {
    struct perf_map_keeper *keeper = NEW(struct perf_map_keeper);
    *keeper = (struct perf_map_keeper){.sampling = sampling, .target = target, .notes = notes};
    return keeper;
}

void perf_map_keeper_destroy(struct perf_map_keeper *keeper) {
    if (keeper)
        output_deinit(&keeper->payload);
    free(keeper);
}

static bool may_ask(const struct perf_map_keeper *keeper) {
    return !keeper->sampling->no_runtime_flags && keeper->target->kind != TARGET_CPUS &&
           keeper->target->kind != TARGET_USER;
}

static bool takes_stacks(const struct perf_map_keeper *keeper) {
    return keeper->sampling->call_graph.mode != CALL_GRAPH_NONE;
}

// False after a note that says why there is no new map.
static bool ask_for_map(const struct perf_map_keeper *keeper, const struct jvm *jvm) {
    if (takes_stacks(keeper) && !jvm_may_keep_frame_pointers(jvm))
        notes_add(
            keeper->notes,
            "stacks will end early in the compiled code of JVM %d; start it with " JAVA_FRAME_FLAG,
            jvm->pid);
    struct error *error = jvm_write_perf_map(jvm);
    if (error)
        notes_add(keeper->notes, "cannot ask JVM %d for the names of its compiled code: %s",
                  jvm->pid, error->message);
    return !error_discard(error);
}

void perf_map_keeper_attach(struct perf_map_keeper *keeper) {
    if (!may_ask(keeper) || keeper->target->kind == TARGET_COMMAND)
        return;
    AUTO_VEC thread_vec threads = {0};
    target_threads(keeper->target, &threads);
    VEC_EACH (thread, &threads) {
        if (thread > threads.items && thread[-1].pid == thread->pid)
            continue;
        AUTO_JVM struct jvm jvm;
        if (jvm_find(&jvm, thread->pid))
            ask_for_map(keeper, &jvm);
    }
}

static void keep_map(struct perf_map_keeper *keeper, struct module *module) {
    const struct module_identity *identity = &module->identity;
    AUTO_JVM struct jvm jvm = {0};
    // The address tells the recorded process from a later one with its pid.
    bool refused = may_ask(keeper) && jvm_find(&jvm, identity->pid) &&
                   jvm_has_mapped(&jvm, identity->map_start) && !ask_for_map(keeper, &jvm);
    AUTO_OUTPUT struct output text = {0};
    if (!jit_read_file(module, &text) || !text.size)
        keeper->lacks_map |= !refused;
    else if (keeper->payload.size + text.size <= LARGEST_KEPT_PERF_MAP)
        perf_maps_encode(&keeper->payload, identity->pid, &text);
    else
        notes_add(keeper->notes, "some perf maps are too large to go into the recording; keep "
                                 "/tmp/perf-*.map for reports");
}

void perf_map_keeper_add(struct perf_map_keeper *keeper, struct module *module) {
    keeper->saw_node |= str_equal(module->name, "node") || str_starts(module->name, "libnode.so");
    keeper->saw_java |= str_equal(module->name, "libjvm.so");
    keeper->saw_jitdump |= module->identity.kind == MODULE_JIT_DUMP;
    if (module->identity.kind == MODULE_JIT_MAP)
        keep_map(keeper, module);
}

void perf_map_keeper_store(struct perf_map_keeper *keeper, struct header *header) {
    perf_maps_store(header, &keeper->payload);
    keeper->payload.size = 0;
    if (!keeper->lacks_map || keeper->saw_jitdump || !may_ask(keeper) || !takes_stacks(keeper))
        return;
    if (keeper->saw_node)
        notes_add(keeper->notes, "node wrote no perf map, so its JavaScript has no names; give "
                                 "node itself as the command, "
                                 "or set NODE_OPTIONS='" NODE_PROFILING_FLAGS "'");
    if (keeper->saw_java)
        notes_add(keeper->notes,
                  "java wrote no perf map, so its compiled code has no names; give java itself as "
                  "the command, "
                  "or set JAVA_TOOL_OPTIONS='" JAVA_PROFILING_FLAGS "' (Java 17 or later)");
}
