#include "view/page/page.h"

#include "analysis/quality.h"
#include "base/clock.h"
#include "base/text.h"
#include "view/export/gzip.h"
#include "view/export/timing.h"
#include "view/page/encode.h"

// web/index.html with its style and script in place.
static const unsigned char page_template[] = {
#include "page.inc"
    0};

static void put_recording(struct json *json, const struct recording *recording) {
    const struct header *header = recording->header;
    json_object(json, NULL);
    json_string(json, "name", path_base(recording->name));
    json_string(json, "host", recording->host);
    json_array(json, "command");
    VEC_EACH (word, &header->command_line)
        json_string(json, NULL, word == header->command_line.items ? path_base(*word) : *word);
    json_end_array(json);
    json_string(json, "system", header->os_release);
    json_string(json, "processor", header->cpu_description);
    json_u64(json, "cpus", header->cpus_online);
    json_u64(json, "dateMs",
             recording_wall_time(recording, recording->tally.first_time) / NS_PER_MS);
    json_u64(json, "durationNs", recording->tally.last_time - recording->tally.first_time);
    json_u64(json, "lost", tally_lost(&recording->tally));
    json_u64(json, "throttles", recording->tally.throttles);
    json_bool(json, "truncated", recording->truncated);
    json_end_object(json);
}

static void put_event(struct json *json, const struct profile *profile, uint32_t index,
                      bool by_time) {
    const struct profile_event *event = &profile->events.items[index];
    struct completeness stacks = profile_completeness(profile, index);
    json_object(json, NULL);
    json_string(json, "name", event->name);
    json_u64(json, "samples", event->kept.samples);
    json_u64(json, "filteredOut", event->total.samples - event->kept.samples);
    json_bool(json, "isWait", event->is_wait);
    json_bool(json, "countsTime",
              by_time || profile->options.wall || event->is_wait || event_is_clock(event->event));
    json_bool(json, "hasTime", event->kept.time_ns != 0);
    json_u64(json, "sampleNs", event->kept.time_ns / max_u64(event->kept.samples, 1));
    bool exact = event->is_wait || event->kept.scaled <= event->kept.samples;
    json_double(json, "unsampled",
                exact ? 0 : 1 - (double)event->kept.samples / (double)event->kept.scaled, 6);
    json_bool(json, "multiplexed", event->multiplexed);
    json_bool(json, "timeEstimated", event->time_estimated);
    json_double(json, "samplingRatio", event->sampling_ratio, 3);
    json_u64(json, "stacksJudged", stacks.judged);
    json_u64(json, "stacksComplete", stacks.complete);
    json_bool(json, "stacksEstimated", stacks.estimated);
    json_string(json, "stacksCure", stacks.cure);
    json_end_object(json);
}

static void put_base64(struct output *out, const struct output *bytes) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < bytes->size; at += 3) {
        uint8_t group[3] = {0};
        size_t size = min_u64(bytes->size - at, sizeof group);
        memcpy(group, bytes->data + at, size);
        uint32_t bits = (uint32_t)(group[0] << 16 | group[1] << 8 | group[2]);
        char *text = output_extend(out, 4);
        for (size_t i = 0; i < 4; i++)
            text[i] = (char)(i <= size ? digits[bits >> (18 - 6 * i) & 63] : '=');
    }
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
    put_base64(out, &packed);
    output_str(out, place + strlen(mark));
}

void page_write(const struct export_request *request, struct output *out) {
    const struct profile *profile = request->profile;
    CLEANUP(page_model_deinit) struct page_model model;
    page_model_init(&model);
    page_model_add_moments(&model, request);

    AUTO_OUTPUT struct output data = {0};
    struct json json = {.out = &data};
    json_object(&json, NULL);
    json_bool(&json, "diff", false);
    json_array(&json, "recordings");
    VEC_EACH (recording, &profile->recordings)
        put_recording(&json, recording);
    json_end_array(&json);
    json_array(&json, "events");
    for (uint32_t event = 0; event < profile->events.count; event++)
        put_event(&json, profile, event, false);
    json_end_array(&json);
    finish_page(&model, &json, out);
}

void page_write_diff(struct page_side before, struct page_side after, bool by_time,
                     struct output *out) {
    const struct page_side sides[] = {before, after};
    CLEANUP(page_model_deinit) struct page_model model;
    page_model_init(&model);

    AUTO_OUTPUT struct output data = {0};
    struct json json = {.out = &data};
    json_object(&json, NULL);
    json_bool(&json, "diff", true);
    json_array(&json, "recordings");
    for (size_t i = 0; i < COUNT_OF(sides); i++)
        put_recording(&json, sides[i].profile->recordings.items);
    json_end_array(&json);
    json_array(&json, "events");
    for (uint32_t i = 0; i < COUNT_OF(sides); i++) {
        struct export_request request = {sides[i].profile, sides[i].event,
                                         by_time ? WEIGHT_TIME : WEIGHT_SCALED};
        put_event(&json, sides[i].profile, sides[i].event, by_time);
        page_model_add_side(&model, &request, i);
    }
    json_end_array(&json);
    finish_page(&model, &json, out);
}
