#include "view/page/page.h"

#include "analysis/quality.h"
#include "base/clock.h"
#include "base/text.h"
#include "view/base64.h"
#include "view/export/gzip.h"
#include "view/export/timing.h"
#include "view/page/encode.h"
#include "view/page/source.h"
#include "view/page/threads.h"
#include "view/page/verdicts.h"

// web/index.html with its style and script in place.
static const unsigned char page_template[] = {
#include "page.inc"
    0};

static void put_recordings(struct json *json, const struct profile *profile, int side,
                           const struct caption *caption) {
    VEC_EACH (recording, &profile->recordings) {
        const struct header *header = recording->header;
        const struct tally *tally = &recording->tally;
        json_object(json, NULL);
        json_i64(json, "side", side);
        json_string(json, "name", path_base(recording->name));
        json_string(json, "host", recording->host);
        json_array(json, "command");
        VEC_EACH (word, &header->command_line)
            json_string(json, NULL, word == header->command_line.items ? path_base(*word) : *word);
        json_end_array(json);
        json_u64(json, "commandStart", caption->command_start(header));
        json_string(json, "system", header->os_release);
        json_string(json, "processor", header->cpu_description);
        json_u64(json, "cpus", header->cpus_online);
        json_u64(json, "dateMs", recording_wall_time(recording, tally->first_time) / NS_PER_MS);
        json_u64(json, "durationNs", tally->last_time - tally->first_time);
        json_u64(json, "lost", tally_lost_samples(tally));
        json_u64(json, "lostSideBand", tally_lost_side_band(tally));
        json_u64(json, "throttles", tally->throttles);
        json_bool(json, "truncated", recording->truncated);
        json_end_object(json);
    }
}

static void put_event(struct json *json, const struct profile *profile, uint32_t index,
                      bool by_time) {
    const struct profile_event *event = &profile->events.items[index];
    struct completeness stacks = profile_completeness(profile, index);
    AUTO_OUTPUT struct output unsampled = {0};
    if (event->unsampled.missing)
        unsampled_describe(&event->unsampled, &unsampled);
    json_object(json, NULL);
    json_string(json, "name", event->name);
    json_u64(json, "samples", event->kept.samples);
    json_u64(json, "filteredOut", event->total.samples - event->kept.samples);
    json_bool(json, "isWait", event->period_kind == PERIOD_OFF_CPU_TIME);
    json_bool(json, "countsTime", by_time || event->period_kind != PERIOD_COUNT);
    json_bool(json, "hasTime", event->kept.time_ns != 0);
    json_u64(json, "sampleNs", event->kept.time_ns / max_u64(event->kept.samples, 1));
    json_double(json, "unsampledShare",
                (double)event->unsampled.missing / (double)max_u64(event->unsampled.counted, 1), 4);
    json_string(json, "unsampledWhy", output_string(&unsampled));
    json_bool(json, "multiplexed", event->multiplexed);
    json_bool(json, "timeEstimated", event->time_estimated);
    json_double(json, "samplingRatio", event->sampling_ratio, 3);
    json_bool(json, "stacksJudged", stacks.judged);
    json_bool(json, "stacksEstimated", stacks.estimated);
    json_string(json, "stacksCure", stacks.cure);
    json_end_object(json);
}

// The data is one line of JSON and then the model's columns, gzipped, in base64. So no text of the
// recording's ever meets the HTML parser.
static void finish_page(struct page_model *model, struct json *json, struct output *out) {
    static const char mark[] = "@DATA@";
    AUTO_OUTPUT struct output columns = {0};
    AUTO_OUTPUT struct output packed = {0};
    page_encode(model, json, &columns);
    json_end_object(json);
    json_finish(json);
    output_bytes(json->out, columns.data, columns.size);
    output_gzip(&packed, json->out);

    const char *start = (const char *)page_template, *place = strstr(start, mark);
    output_bytes(out, start, (size_t)(place - start));
    output_base64(out, packed.data, packed.size);
    output_str(out, place + strlen(mark));
}

// Of the longest recording, within --time.
static uint64_t chosen_duration(const struct profile *profile) {
    uint64_t duration = 0;
    VEC_EACH (recording, &profile->recordings)
        duration = max_u64(duration, recording->chosen_ns);
    return duration;
}

void page_write(const struct export_request *request, struct output *out) {
    const struct profile *profile = request->profile;
    CLEANUP(page_model_deinit) struct page_model model = page_model_of_profile(request);
    AUTO_OUTPUT struct output data = {0};
    struct json json = {.out = &data};
    json_object(&json, NULL);
    json_string(&json, "filters", request->caption.filters);
    if (profile->options.filter.time)
        json_u64(&json, "chosenNs", chosen_duration(profile));
    json_array(&json, "recordings");
    put_recordings(&json, profile, 0, &request->caption);
    json_end_array(&json);
    json_array(&json, "events");
    for (uint32_t event = 0; event < profile->events.count; event++)
        put_event(&json, profile, event, false);
    json_end_array(&json);
    page_put_threads(&model, request, &json);
    if (request->source)
        page_put_source(&model, request, &json);
    finish_page(&model, &json, out);
}

static void put_comparison(const struct page_model *model, const struct diff *diff,
                           struct json *json) {
    json_object(json, "comparison");
    json_bool(json, "byShare", diff->options.measure == MEASURE_SHARE);
    json_string(json, "errorMeaning", diff_error_meaning(diff));
    json_array(json, "sides");
    for (int side = 0; side < SIDES; side++) {
        json_object(json, NULL);
        json_string(json, "label", diff->options.sides[side].label);
        json_u64(json, "runs", diff_runs(diff, side));
        json_u64(json, "factor", max_u64(diff->options.sides[side].factor, 1));
        json_end_object(json);
    }
    json_end_array(json);
    page_put_verdicts(model, diff, json);
    json_end_object(json);
}

void page_write_diff(const struct diff *diff, const struct caption *caption, struct output *out) {
    const struct diff_side *sides = diff->options.sides;
    CLEANUP(page_model_deinit) struct page_model model = page_model_of_diff(diff);
    AUTO_OUTPUT struct output data = {0};
    struct json json = {.out = &data};
    json_object(&json, NULL);
    json_string(&json, "filters", caption->filters);
    json_array(&json, "recordings");
    for (int side = 0; side < SIDES; side++)
        put_recordings(&json, sides[side].profile, side, caption);
    json_end_array(&json);
    json_array(&json, "events");
    for (int side = 0; side < SIDES; side++)
        put_event(&json, sides[side].profile, sides[side].event,
                  diff->options.measure == MEASURE_TIME);
    json_end_array(&json);
    put_comparison(&model, diff, &json);
    finish_page(&model, &json, out);
}
