// The JSON Trace Event Format, which Perfetto and chrome://tracing open.
//
// Each thread becomes a flame chart: a frame is a slice that lasts for as long as consecutive
// samples have it in their stacks. A sample covers the CPU time that led up to it, and a wait its
// own span. Slices are written as begin and end events in order of time, so they nest by
// construction.
#include "base/clock.h"
#include "view/export/export.h"
#include "view/export/timing.h"
#include "view/frame_class.h"
#include "view/json.h"
#include "view/waits/words.h"

enum {
    ID_BITS = 22,       // of a pid; the number of the recording goes above them
    PATH_ID = INT32_MAX // the made-up process and thread of the critical path
};

#define UNTIMED_SAMPLE_NS NS_PER_MS // the longest slice of an event that tells no time

struct chart {
    struct task_id id;
    const char *comm;
    const struct path *open; // the frames that have begun and not ended, or NULL
    uint64_t until;          // since the start of its recording
};

struct trace {
    const struct export_request *request;
    struct json json;
    uint64_t *origins;
    struct map charts;
    struct wait_reasons reasons;
};

static void begin_event(struct trace *trace, const char *phase, struct task_id id) {
    int64_t offset = (int64_t)id.recording << ID_BITS;
    json_object(&trace->json, NULL);
    json_string(&trace->json, "ph", phase);
    json_i64(&trace->json, "pid", offset + id.pid);
    json_i64(&trace->json, "tid", offset + id.tid);
}

static void put_time(struct trace *trace, const char *key, uint64_t ns) {
    json_double(&trace->json, key, (double)ns / (double)NS_PER_US, 3);
}

static void put_name(struct trace *trace, const char *what, struct task_id id, const char *name) {
    begin_event(trace, "M", id);
    json_string(&trace->json, "name", what);
    json_object(&trace->json, "args");
    json_string(&trace->json, "name", name);
    json_end_object(&trace->json);
    json_end_object(&trace->json);
}

// Ends all but the outermost `kept` frames.
static void end_frames(struct trace *trace, struct chart *chart, uint32_t kept) {
    for (uint32_t depth = chart->open ? chart->open->depth : 0; depth > kept; depth--) {
        begin_event(trace, "E", chart->id);
        put_time(trace, "ts", chart->until);
        json_end_object(&trace->json);
    }
}

static void begin_frames(struct trace *trace, const struct chart *chart, const struct entry *entry,
                         uint32_t kept) {
    enum wait_reason reason;
    for (uint32_t i = entry->path->depth - kept; i--;) {
        const struct function *function =
            profile_function(trace->request->profile, entry->path->functions[i]);
        AUTO_FREE char *wait = i == 0 && entry_waits(&trace->reasons, entry, &reason)
                                   ? str_format("[waiting: %s]", wait_reason_name(reason))
                                   : NULL;
        begin_event(trace, "B", chart->id);
        put_time(trace, "ts", chart->until);
        json_string(&trace->json, "name", wait ? wait : function->label);
        json_string(&trace->json, "cat", frame_class_name(frame_class_of(function)));
        json_end_object(&trace->json);
    }
}

static uint32_t shared_depth(const struct path *a, const struct path *b) {
    uint32_t depth = 0;
    while (a && depth < a->depth && depth < b->depth &&
           a->functions[a->depth - 1 - depth] == b->functions[b->depth - 1 - depth])
        depth++;
    return depth;
}

static void put_moment(struct trace *trace, const struct moment *moment) {
    const struct entry *entry = moment_entry(trace->request->profile, moment);
    struct task_id id = entry_task(entry);
    struct chart *chart = map_upsert(&trace->charts, &id, NULL);
    chart->comm = entry->key.comm;
    enum wait_reason reason;
    bool waits = entry_waits(&trace->reasons, entry, &reason);
    uint64_t time = moment->time - trace->origins[id.recording];
    uint64_t length = moment->time_ns || waits ? moment->time_ns : UNTIMED_SAMPLE_NS;
    uint64_t start = waits ? time : time - min_u64(time, length);
    // Samples do not come exactly one period apart. That is no gap in the thread's work.
    bool adjoins = start <= chart->until + (waits ? 0 : length / 2);
    uint32_t kept = adjoins ? shared_depth(chart->open, entry->path) : 0;
    if (waits && kept == entry->path->depth)
        kept--; // each wait is a slice of its own
    end_frames(trace, chart, kept);
    chart->until = adjoins && chart->open ? chart->until : max_u64(start, chart->until);
    begin_frames(trace, chart, entry, kept);
    chart->open = entry->path;
    chart->until = max_u64(chart->until, waits ? time + length : time);
}

static void finish_chart(struct trace *trace, struct chart *chart) {
    end_frames(trace, chart, 0);
    put_name(trace, "thread_name", chart->id, chart->comm);
    struct task_id leader = {chart->id.recording, chart->id.pid, chart->id.pid};
    const struct task_life *life = task_table_find(trace->request->tasks, leader);
    AUTO_FREE char *command =
        life && life->arguments.size ? command_line_text(&life->arguments) : NULL;
    put_name(trace, "process_name", leader,
             command              ? command
             : life && life->comm ? life->comm
                                  : chart->comm);
}

static void put_critical_path(struct trace *trace) {
    const struct task_id id = {0, PATH_ID, PATH_ID};
    if (trace->request->critical_path.count) {
        put_name(trace, "process_name", id, "Critical path");
        put_name(trace, "thread_name", id, "Critical path");
    }
    VEC_EACH (step, &trace->request->critical_path) {
        AUTO_FREE char *command = step->arguments ? command_line_text(step->arguments) : NULL;
        uint64_t start = max_u64(step->start, trace->origins[0]);
        uint64_t end = max_u64(step->start + step->length, start);
        begin_event(trace, "X", id);
        put_time(trace, "ts", start - trace->origins[0]);
        put_time(trace, "dur", end - start);
        json_string(&trace->json, "name", command ? command : step->program->comm);
        json_string(&trace->json, "cat", step_state_name(step->state));
        json_object(&trace->json, "args");
        json_i64(&trace->json, "tid", step->thread->tid);
        json_end_object(&trace->json);
        json_end_object(&trace->json);
    }
}

void export_chrome(const struct export_request *request, struct output *out) {
    const struct profile *profile = request->profile;
    AUTO_FREE uint64_t *origins = recording_starts(profile);
    struct trace trace = {
        request, {.out = out}, origins, MAP_OF(struct chart, id), wait_reasons_new(profile)};
    json_object(&trace.json, NULL);
    json_array(&trace.json, "traceEvents");
    VEC_EACH (moment, &profile->moments) {
        const struct entry *entry = moment_entry(profile, moment);
        if (export_includes(request, entry) ||
            (request->with_waits &&
             profile->events.items[entry->key.event].period_kind == PERIOD_OFF_CPU_TIME))
            put_moment(&trace, moment);
    }
    MAP_EACH (struct chart, chart, &trace.charts)
        finish_chart(&trace, chart);
    put_critical_path(&trace);
    json_end_array(&trace.json);
    json_end_object(&trace.json);
    json_finish(&trace.json);
    map_deinit(&trace.charts);
    wait_reasons_deinit(&trace.reasons);
}
