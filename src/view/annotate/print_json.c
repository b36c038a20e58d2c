#include <inttypes.h>

#include "view/annotate/print.h"

// As a string, since a kernel address does not fit a double.
static void json_address(struct json *json, const char *key, uint64_t address) {
    AUTO_FREE char *text = str_format("0x%" PRIx64, address);
    json_string(json, key, text);
}

static void json_cost(struct json *json, const struct code_cost *cost) {
    json_u64(json, "samples", cost->self.samples);
    json_u64(json, "period", cost->self.period);
    json_u64(json, "scaled", cost->self.scaled);
    json_u64(json, "time_ns", cost->self.time_ns);
    json_u64(json, "call_samples", cost->calls.samples);
    json_u64(json, "call_scaled", cost->calls.scaled);
}

static void json_line(struct json *json, const struct annotation *annotation,
                      const struct annotated_line *line) {
    json_object(json, NULL);
    json_string(json, "file", annotation->files.items[line->file].path);
    json_u64(json, "line", line->number);
    json_string(json, "source", annotation_source(annotation, line));
    json_string(json, "inlined", line->inlined);
    json_cost(json, &line->cost);
    json_double(json, "percent", listing_percent(annotation, &line->cost.self), 2);
    json_end_object(json);
}

static void json_instruction(struct json *json, const struct annotation *annotation,
                             const struct instruction *instruction) {
    json_object(json, NULL);
    json_address(json, "address", instruction->address);
    json_string(json, "text", instruction->text);
    json_cost(json, &instruction->cost);
    json_double(json, "percent", listing_percent(annotation, &instruction->cost.self), 2);
    json_bool(json, "jump_target", instruction->is_target);
    if (instruction->has_target)
        json_address(json, "target", instruction->target);
    if (instruction->target_name)
        json_string(json, "target_sym", instruction->target_name);
    json_array(json, "frames");
    for (uint32_t i = 0; i < instruction->frame_count; i++) {
        json_object(json, NULL);
        json_string(json, "sym", instruction->frames[i].function);
        json_string(json, "file", instruction->frames[i].file);
        json_u64(json, "line", instruction->frames[i].line);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

void annotation_json(const struct annotation *annotation, struct json *json) {
    json_object(json, NULL);
    json_string(json, "sym", annotation->sym);
    if (annotation->name != annotation->sym)
        json_string(json, "label", annotation->name);
    json_string(json, "dso", annotation->module);
    json_cost(json, &annotation->cost);
    json_double(json, "percent", weights_percent(&annotation->cost.self, &annotation->event_total),
                2);
    json_bool(json, "disassembled", annotation->disassembled);
    json_array(json, "notes");
    VEC_EACH (remark, &annotation->remarks)
        json_string(json, NULL, *remark);
    json_end_array(json);
    json_array(json, "lines");
    VEC_EACH (line, &annotation->lines)
        json_line(json, annotation, line);
    json_end_array(json);
    json_array(json, "instructions");
    VEC_EACH (instruction, &annotation->instructions)
        if (!annotation->interpreted)
            json_instruction(json, annotation, instruction);
    json_end_array(json);
    json_end_object(json);
}
