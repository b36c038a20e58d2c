#include "view/data/attr_text.h"

#include <inttypes.h>

#include "base/text.h"
#include "perfdata/attr.h"

// Lists of names are words with a space between them, from bit 0 or value 0 on.
static const char types[] = "HARDWARE SOFTWARE TRACEPOINT HW_CACHE RAW BREAKPOINT";
static const char hardware_configs[] =
    "CPU_CYCLES INSTRUCTIONS CACHE_REFERENCES CACHE_MISSES BRANCH_INSTRUCTIONS BRANCH_MISSES "
    "BUS_CYCLES STALLED_CYCLES_FRONTEND STALLED_CYCLES_BACKEND REF_CPU_CYCLES";
static const char software_configs[] =
    "CPU_CLOCK TASK_CLOCK PAGE_FAULTS CONTEXT_SWITCHES CPU_MIGRATIONS PAGE_FAULTS_MIN "
    "PAGE_FAULTS_MAJ ALIGNMENT_FAULTS EMULATION_FAULTS DUMMY BPF_OUTPUT CGROUP_SWITCHES";
static const char sample_bits[] =
    "IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER STACK_USER "
    "WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP DATA_PAGE_SIZE "
    "CODE_PAGE_SIZE WEIGHT_STRUCT";
static const char read_bits[] = "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST";
static const char branch_bits[] =
    "USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX COND CALL_STACK IND_JUMP "
    "CALL NO_FLAGS NO_CYCLES TYPE_SAVE HW_INDEX PRIV_SAVE COUNTERS";

static const char *const flag_names[] = {
    "disabled",
    "inherit",
    "pinned",
    "exclusive",
    "exclude_user",
    "exclude_kernel",
    "exclude_hv",
    "exclude_idle",
    "mmap",
    "comm",
    "freq",
    "inherit_stat",
    "enable_on_exec",
    "task",
    "watermark",
    "precise_ip",
    NULL,
    "mmap_data",
    "sample_id_all",
    "exclude_host",
    "exclude_guest",
    "exclude_callchain_kernel",
    "exclude_callchain_user",
    "mmap2",
    "comm_exec",
    "use_clockid",
    "context_switch",
    "write_backward",
    "namespaces",
    "ksymbol",
    "bpf_event",
    "aux_output",
    "cgroup",
    "text_poke",
    "build_id",
    "inherit_thread",
    "remove_on_exec",
    "sigtrap",
    "defer_callchain",
    "defer_output",
};

enum spelling {
    DECIMAL,
    HEXADECIMAL,
    BITS
};

struct field {
    const char *name;
    uint64_t value;
    enum spelling spelling;
    const char *words;      // the names of its bits or values, or NULL
    const char *prefix;     // of a value's name
    const char *union_name; // what perf prints where the kernel has two names, or NULL
};

typedef VEC(struct field) field_vec;

static void add_identity(const struct perf_event_attr *attr, field_vec *fields) {
    struct field config = {.name = "config", .value = attr->config, .spelling = HEXADECIMAL};
    if (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_SOFTWARE) {
        bool hardware = attr->type == PERF_TYPE_HARDWARE;
        config.words = hardware ? hardware_configs : software_configs;
        config.prefix = hardware ? "PERF_COUNT_HW_" : "PERF_COUNT_SW_";
    }
    vec_push(fields,
             (struct field){
                 .name = "type", .value = attr->type, .words = types, .prefix = "PERF_TYPE_"});
    vec_push(fields, (struct field){.name = "size", .value = attr->size});
    vec_push(fields, config);
}

#define FIELD(member, ...)                                                                         \
    { .name = #member, .value = (uint64_t)attr->member, __VA_ARGS__ }

static field_vec fields_of(const struct perf_event_attr *attr) {
    const struct field before_flags[] = {
        {.name = attr->freq ? "sample_freq" : "sample_period",
         .value = attr->sample_period,
         .union_name = "{ sample_period, sample_freq }"},
        FIELD(sample_type, .spelling = BITS, .words = sample_bits),
        FIELD(read_format, .spelling = BITS, .words = read_bits),
    };
    const struct field after_flags[] = {
        FIELD(wakeup_events, .union_name = "{ wakeup_events, wakeup_watermark }"),
        FIELD(bp_type, .spelling = DECIMAL),
        FIELD(config1, .spelling = HEXADECIMAL, .union_name = "{ bp_addr, config1 }"),
        FIELD(config2, .spelling = HEXADECIMAL, .union_name = "{ bp_len, config2 }"),
        FIELD(branch_sample_type, .spelling = BITS, .words = branch_bits),
        FIELD(sample_regs_user, .spelling = HEXADECIMAL),
        FIELD(sample_stack_user, .spelling = DECIMAL),
        FIELD(clockid, .spelling = DECIMAL),
        FIELD(sample_regs_intr, .spelling = HEXADECIMAL),
        FIELD(aux_watermark, .spelling = DECIMAL),
        FIELD(sample_max_stack, .spelling = DECIMAL),
        FIELD(aux_sample_size, .spelling = DECIMAL),
        FIELD(sig_data, .spelling = DECIMAL),
    };
    field_vec fields = {0};
    add_identity(attr, &fields);
    for (size_t i = 0; i < COUNT_OF(before_flags); i++)
        vec_push(&fields, before_flags[i]);
    for (size_t bit = 0; bit < COUNT_OF(flag_names); bit++) {
        bool wide = bit + 1 < COUNT_OF(flag_names) && !flag_names[bit + 1];
        if (flag_names[bit])
            vec_push(&fields, (struct field){.name = flag_names[bit],
                                             .value = attr_flags(attr) >> bit & (wide ? 3 : 1)});
    }
    for (size_t i = 0; i < COUNT_OF(after_flags); i++)
        vec_push(&fields, after_flags[i]);
    return fields;
}

// Without a type and a config an attr says nothing, so those are shown even when they are zero.
static bool is_shown(const struct field *field) {
    return field->value || str_equal(field->name, "type") || str_equal(field->name, "config");
}

// The caller frees it. NULL if the list is shorter.
static char *word_at(const char *words, uint64_t index) {
    for (; words && index; index--)
        words = strchr(words, ' ') ? strchr(words, ' ') + 1 : NULL;
    return words ? str_copy_n(words, strcspn(words, " ")) : NULL;
}

static void print_bits(const struct field *field, struct output *out) {
    for (uint64_t left = field->value; left; left &= left - 1) {
        int bit = __builtin_ctzll(left);
        AUTO_FREE char *word = word_at(field->words, (uint64_t)bit);
        output_str(out, left == field->value ? "" : "|");
        if (word)
            output_str(out, word);
        else
            output_printf(out, "%#" PRIx64, UINT64_C(1) << bit);
    }
}

static void print_number(const struct field *field, struct output *out) {
    output_printf(out, field->spelling == HEXADECIMAL ? "%#" PRIx64 : "%" PRIu64, field->value);
    // On a hybrid CPU the upper half of a config names the PMU.
    AUTO_FREE char *word = word_at(field->words, (uint32_t)field->value);
    if (word)
        output_printf(out, " (%s%s)", field->prefix, word);
}

void attr_print(const struct perf_event_attr *attr, const char *equals, struct output *out) {
    AUTO_VEC field_vec fields = fields_of(attr);
    VEC_EACH (field, &fields) {
        if (!is_shown(field))
            continue;
        output_printf(out, "%s%s%s", field == fields.items ? "" : ", ",
                      field->union_name ? field->union_name : field->name, equals);
        (field->spelling == BITS ? print_bits : print_number)(field, out);
    }
}

void events_print_json(const struct header *header, const char *key, struct json *json) {
    json_array(json, key);
    VEC_EACH (each, &header->events) {
        const struct event *event = *each;
        json_object(json, NULL);
        json_string(json, "name", event->name);
        json_u64(json, "group_leader", event->group_leader);
        json_array(json, "ids");
        VEC_EACH (id, &event->ids)
            json_u64(json, NULL, *id);
        json_end_array(json);
        json_object(json, "attr");
        AUTO_VEC field_vec fields = fields_of(&event->attr);
        VEC_EACH (field, &fields)
            if (is_shown(field))
                json_u64(json, field->name, field->value);
        json_end_object(json);
        json_end_object(json);
    }
    json_end_array(json);
}

void group_print(const struct header *header, const struct event *leader, struct output *out) {
    output_text(out, leader->group_name ? leader->group_name : "");
    for (uint32_t i = 0; i < leader->group_size; i++) {
        output_char(out, i ? ',' : '{');
        output_text(out, header->events.items[leader->index + i]->name);
    }
    output_char(out, '}');
}
