#include "view/script/fields.h"

#include "base/text.h"

enum {
    WHO_AND_WHEN = FIELD_COMM | FIELD_TID | FIELD_CPU | FIELD_TIME | FIELD_EVENT,
    WHERE = FIELD_IP | FIELD_SYMBOL | FIELD_SYMBOL_OFFSET | FIELD_MODULE,
    MEMORY_ACCESS = FIELD_ADDRESS | FIELD_DATA_SOURCE | FIELD_WEIGHT | FIELD_INSTRUCTION_LATENCY |
                    FIELD_RETIRE_LATENCY | FIELD_PHYSICAL_ADDRESS | FIELD_DATA_PAGE_SIZE |
                    FIELD_CODE_PAGE_SIZE
};

static const struct known_field {
    const char *name;
    enum script_field field;
    uint64_t needs;          // any of these bits of sample_type
    const char *record_with; // the option that sets one
} known_fields[] = {
    {"comm", FIELD_COMM, 0, NULL},
    {"pid", FIELD_PID, PERF_SAMPLE_TID, NULL},
    {"tid", FIELD_TID, PERF_SAMPLE_TID, NULL},
    {"cpu", FIELD_CPU, PERF_SAMPLE_CPU, "--sample-cpu"},
    {"misc", FIELD_MISC, 0, NULL},
    {"tod", FIELD_TIME_OF_DAY, PERF_SAMPLE_TIME, "-T"},
    {"time", FIELD_TIME, PERF_SAMPLE_TIME, "-T"},
    {"period", FIELD_PERIOD, 0, NULL},
    {"event", FIELD_EVENT, 0, NULL},
    {"trace", FIELD_TRACE, 0, NULL},
    {"addr", FIELD_ADDRESS, PERF_SAMPLE_ADDR, "-d"},
    {"data_src", FIELD_DATA_SOURCE, PERF_SAMPLE_DATA_SRC, "-d"},
    {"weight", FIELD_WEIGHT, PERF_SAMPLE_WEIGHT_TYPE, "-W"},
    {"ins_lat", FIELD_INSTRUCTION_LATENCY, PERF_SAMPLE_WEIGHT_STRUCT, "-W"},
    {"retire_lat", FIELD_RETIRE_LATENCY, PERF_SAMPLE_WEIGHT_STRUCT, "-W"},
    {"cgroup", FIELD_CGROUP, PERF_SAMPLE_CGROUP, "--all-cgroups"},
    {"ip", FIELD_IP, PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN, NULL},
    {"sym", FIELD_SYMBOL, 0, NULL},
    {"symoff", FIELD_SYMBOL_OFFSET, 0, NULL},
    {"dso", FIELD_MODULE, 0, NULL},
    {"dsoff", FIELD_MODULE_OFFSET, 0, NULL},
    {"srcline", FIELD_SOURCE_LINE, 0, NULL},
    {"iregs", FIELD_INTERRUPT_REGISTERS, PERF_SAMPLE_REGS_INTR, "--intr-regs"},
    {"uregs", FIELD_USER_REGISTERS, PERF_SAMPLE_REGS_USER, "--user-regs"},
    {"brstack", FIELD_BRANCHES, PERF_SAMPLE_BRANCH_STACK, "-b"},
    {"brstacksym", FIELD_BRANCH_SYMBOLS, PERF_SAMPLE_BRANCH_STACK, "-b"},
    {"brstackoff", FIELD_BRANCH_OFFSETS, PERF_SAMPLE_BRANCH_STACK, "-b"},
    {"phys_addr", FIELD_PHYSICAL_ADDRESS, PERF_SAMPLE_PHYS_ADDR, "--phys-data"},
    {"data_page_size", FIELD_DATA_PAGE_SIZE, PERF_SAMPLE_DATA_PAGE_SIZE, "--data-page-size"},
    {"code_page_size", FIELD_CODE_PAGE_SIZE, PERF_SAMPLE_CODE_PAGE_SIZE, "--code-page-size"},
};

static bool is_absent_field(const char *name) {
    static const char *const absent[] = {
        "flags", "bpf-output",  "brstackinsn", "brstackinsnlen", "brstackdisasm", "callindent",
        "insn",  "disasm",      "insnlen",     "synth",          "metric",        "srccode",
        "ipc",   "machine_pid", "vcpu",        "brcntr"};
    for (size_t i = 0; i < COUNT_OF(absent); i++)
        if (str_equal(name, absent[i]))
            return true;
    return false;
}

static struct error *parse_field(const char *word, struct field_change *change) {
    bool removes = *word == '-';
    const char *name = word + (removes || *word == '+');
    struct suggestion nearest = {.typed = name};
    for (size_t i = 0; i < COUNT_OF(known_fields); i++) {
        unsigned field = known_fields[i].field;
        suggestion_offer(&nearest, known_fields[i].name);
        if (!str_equal(name, known_fields[i].name))
            continue;
        change->added = removes ? change->added & ~field : change->added | field;
        change->removed = removes ? change->removed | field : change->removed & ~field;
        return NULL;
    }
    if (!is_absent_field(name))
        return suggestion_error(&nearest, "field", "see 'assay script --help'");
    return removes ? NULL
                   : error_new("%s is a field of perf script that assay does not have", name);
}

static struct error *parse_list(const char *list, struct field_change *change) {
    AUTO_FREE char *copy = str_copy(list);
    AUTO_VEC string_vec words = str_split(copy, ",");
    size_t signed_words = 0;
    VEC_EACH (word, &words)
        signed_words += **word == '+' || **word == '-';
    if (signed_words && signed_words != words.count)
        return error_new("put + or - before every field of '%s', or before none", list);
    if (!signed_words)
        *change = (struct field_change){.replaces_defaults = true};
    VEC_EACH (word, &words)
        TRY(parse_field(*word, change));
    return NULL;
}

struct error *field_choice_parse(struct field_choice *choice, const char *text) {
    static const char *const prefixes[PERF_TYPE_MAX] = {[PERF_TYPE_HARDWARE] = "hw:",
                                                        [PERF_TYPE_SOFTWARE] = "sw:",
                                                        [PERF_TYPE_TRACEPOINT] = "trace:",
                                                        [PERF_TYPE_RAW] = "raw:",
                                                        [PERF_TYPE_BREAKPOINT] = "break:"};
    for (size_t type = 0; type < COUNT_OF(prefixes); type++)
        if (prefixes[type] && str_starts(text, prefixes[type]))
            return parse_list(text + strlen(prefixes[type]), &choice->by_type[type]);
    if (strchr(text, ':'))
        return error_new("unknown event type in '%s'; use hw, sw, trace, raw or break", text);
    if (!text[strspn(text, ",")])
        return error_new("name at least one field");
    for (size_t type = 0; type < COUNT_OF(choice->by_type); type++)
        TRY(parse_list(text, &choice->by_type[type]));
    return NULL;
}

unsigned field_choice_named(const struct field_choice *choice) {
    unsigned named = 0;
    for (size_t type = 0; type < COUNT_OF(choice->by_type); type++)
        named |= choice->by_type[type].added;
    return named;
}

static const struct field_change *change_for(const struct field_choice *choice,
                                             const struct event *event) {
    return &choice->by_type[min_u64(event->attr.type, PERF_TYPE_MAX)];
}

static unsigned recorded_fields(const struct event *event) {
    unsigned fields = 0;
    for (size_t i = 0; i < COUNT_OF(known_fields); i++)
        if (!known_fields[i].needs || event->attr.sample_type & known_fields[i].needs)
            fields |= known_fields[i].field;
    return fields;
}

struct error *field_choice_check(const struct field_choice *choice, const struct header *header,
                                 bool as_perf) {
    unsigned wanted = 0, recorded = 0;
    VEC_EACH (event, &header->events) {
        wanted |= change_for(choice, *event)->added;
        recorded |= recorded_fields(*event);
    }
    if (wanted & FIELD_TIME_OF_DAY && !header->wall_clock_ns)
        return error_new("the field tod needs the wall clock, which the recording lacks; record "
                         "with -k monotonic");
    // perf2bolt asks for this field in any case, and goes on only if it finds these very words.
    if (as_perf && wanted & ~recorded & FIELD_ADDRESS)
        return error_new("Samples for '%s' event do not have ADDR attribute set. Cannot print "
                         "'addr' field. Record with -d.",
                         header->events.items[0]->name);
    for (size_t i = 0; i < COUNT_OF(known_fields); i++) {
        const struct known_field *known = &known_fields[i];
        if (wanted & ~recorded & known->field)
            return error_new("the samples have no field %s%s%s", known->name,
                             known->record_with ? "; record with " : "",
                             known->record_with ? known->record_with : "");
    }
    return NULL;
}

static unsigned default_fields(const struct event *event, bool shows_stack) {
    if (event->attr.type == PERF_TYPE_TRACEPOINT && !event_marks_off_cpu(event))
        return WHO_AND_WHEN | FIELD_TRACE | (shows_stack ? WHERE : 0);
    return WHO_AND_WHEN | FIELD_PERIOD | WHERE |
           (event->attr.type == PERF_TYPE_RAW ? MEMORY_ACCESS : 0);
}

unsigned fields_of_event(const struct field_choice *choice, const struct event *event,
                         bool shows_stack) {
    const struct field_change *change = change_for(choice, event);
    unsigned fields = change->replaces_defaults ? 0 : default_fields(event, shows_stack);
    fields = (fields | change->added) & ~change->removed & recorded_fields(event);
    if (fields & FIELD_MODULE_OFFSET)
        fields |= FIELD_MODULE;
    if (event->attr.type != PERF_TYPE_TRACEPOINT)
        fields &= ~(unsigned)FIELD_TRACE;
    return fields;
}
