#include "analysis/sort_keys.h"

#include "base/text.h"

#define ANY_WEIGHT (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT)

// What a key needs of the recording.
struct need {
    uint64_t sample_type; // any of these bits
    const char *what, *option;
};

static const struct need branches = {PERF_SAMPLE_BRANCH_STACK, "branches", "-b"},
                         cpus = {PERF_SAMPLE_CPU, "CPU numbers", "--sample-cpu"},
                         times = {PERF_SAMPLE_TIME, "timestamps", "-T"},
                         cgroups = {PERF_SAMPLE_CGROUP, "cgroups", "--all-cgroups"},
                         addresses = {PERF_SAMPLE_ADDR, "data addresses", "-d"},
                         sources = {PERF_SAMPLE_DATA_SRC, "memory levels", "-d"},
                         physical = {PERF_SAMPLE_PHYS_ADDR, "physical addresses", "--phys-data"},
                         data_pages = {PERF_SAMPLE_DATA_PAGE_SIZE, "page sizes",
                                       "--data-page-size"},
                         code_pages = {PERF_SAMPLE_CODE_PAGE_SIZE, "page sizes",
                                       "--code-page-size"},
                         weights = {ANY_WEIGHT, "weights", "-W"},
                         fields = {PERF_SAMPLE_RAW, "tracepoint fields", "-e and a tracepoint"};

// clang-format off
static const struct key_facts {
    const char *name, *title;
    enum key_source source;
    const struct need *need;
    const char *aliases; // with a space on each side of each
    unsigned dimensions, detail;
    bool is_number;
} facts[SORT_FIRST_FIELD + 1] = {
#define KEY(key, name_, title_, source_, ...) \
    [SORT_##key] = {.name = (name_), .title = (title_), .source = KEY_OF_##source_, __VA_ARGS__}
    KEY(COMM, "comm", "Command", ENTRY),
    KEY(COMM_WITHOUT_DIGITS, "comm_nodigit", "CommandNoDigit", ENTRY),
    // A process is called by the name of its main thread.
    KEY(PID, "pid", "Pid:Command", ENTRY, .aliases = " tgid ", .dimensions = BY_PID | BY_TID),
    KEY(TID, "tid", "Tid:Command", ENTRY, .dimensions = BY_TID),
    KEY(ARGUMENTS, "args", "Command Line", ENTRY, .dimensions = BY_PID),
    KEY(CPU, "cpu", "CPU", ENTRY, .dimensions = BY_CPU),
    KEY(HOST, "host", "Host", ENTRY),
    KEY(TIME, "time", "Time", ENTRY, &times),
    KEY(PARENT, "parent", "Parent symbol", ENTRY),
    KEY(SYMBOL_OFFSET, "symoff", "Symbol Offset", ENTRY),
    KEY(DSO, "dso", "Shared Object", FRAME),
    KEY(DSO_SIZE, "dso_size", "DSO size", FRAME, .is_number = true),
    KEY(SYMBOL, "sym", "Symbol", FRAME, .aliases = " symbol "),
    KEY(SYMBOL_SIZE, "symbol_size", "Symbol size", FRAME, .is_number = true),
    KEY(SRCLINE, "srcline", "Source:Line", FRAME, .aliases = " srcline_from ", .detail = NAME_LINES),
    KEY(SRCFILE, "srcfile", "Source File", FRAME, .detail = NAME_LINES),
    KEY(DSO_FROM, "dso_from", "Source Shared Object", FRAME, &branches, .dimensions = BY_BRANCH),
    KEY(DSO_TO, "dso_to", "Target Shared Object", ENTRY, &branches, .dimensions = BY_BRANCH),
    KEY(SYMBOL_FROM, "symbol_from", "Source Symbol", FRAME, &branches, " sym_from ", BY_BRANCH),
    KEY(SYMBOL_TO, "symbol_to", "Target Symbol", ENTRY, &branches, " sym_to ", BY_BRANCH),
    KEY(MISPREDICT, "mispredict", "Branch Mispredicted", ENTRY, &branches, .dimensions = BY_BRANCH),
    KEY(BRANCH_CYCLES, "cycles", "Basic Block Cycles", ENTRY, &branches,
        .dimensions = BY_BRANCH | BY_BRANCH_FLAGS, .is_number = true),
    KEY(BRANCH_ABORT, "abort", "Transaction abort", ENTRY, &branches,
        .dimensions = BY_BRANCH | BY_BRANCH_FLAGS),
    KEY(BRANCH_IN_TRANSACTION, "in_tx", "Branch in transaction", ENTRY, &branches,
        .dimensions = BY_BRANCH | BY_BRANCH_FLAGS),
    KEY(ADDRESS, "addr", "Address", SAMPLE),
    KEY(SOCKET, "socket", "Socket", SAMPLE, &cpus, .is_number = true),
    KEY(CGROUP, "cgroup", "Cgroup", SAMPLE, &cgroups),
    KEY(PARALLELISM, "parallelism", "Parallelism", SAMPLE, .is_number = true),
    KEY(CODE_PAGE_SIZE, "code_page_size", "Code Page Size", SAMPLE, &code_pages),
    KEY(DATA_ADDRESS, "daddr", "Data Address", SAMPLE, &addresses, " symbol_daddr "),
    KEY(DATA_DSO, "dso_daddr", "Data Object", SAMPLE, &addresses),
    KEY(CACHE_LINE, "dcacheline", "Data Cacheline", SAMPLE, &addresses),
    KEY(PHYSICAL_ADDRESS, "phys_daddr", "Data Physical Address", SAMPLE, &physical),
    KEY(DATA_PAGE_SIZE, "data_page_size", "Data Page Size", SAMPLE, &data_pages),
    KEY(MEMORY_OPERATION, "op", "Memory Op", SAMPLE, &sources),
    KEY(MEMORY_LEVEL, "mem", "Memory access", SAMPLE, &sources),
    KEY(SNOOP, "snoop", "Snoop", SAMPLE, &sources),
    KEY(TLB, "tlb", "TLB access", SAMPLE, &sources),
    KEY(LOCKED, "locked", "Locked", SAMPLE, &sources),
    KEY(BLOCKED, "blocked", "Blocked", SAMPLE, &sources),
    KEY(WEIGHT, "weight", "Weight", SAMPLE, &weights, " local_weight ", .is_number = true),
    KEY(INSTRUCTION_LATENCY, "ins_lat", "INSTR Latency", SAMPLE, &weights, " local_ins_lat ",
        .is_number = true),
    KEY(STAGE_CYCLES, "p_stage_cyc", "Pipeline Stage Cycle", SAMPLE, &weights,
        " local_p_stage_cyc retire_lat local_retire_lat ", .is_number = true),
    KEY(TRACE, "trace", "Trace output", SAMPLE, &fields),
    KEY(FIRST_FIELD, NULL, NULL, SAMPLE, &fields),
};
// clang-format on

static const char perf_only[] =
    " cgroup_id transaction type typeoff typecln simd ipc_null ipc_lbr srcline_to addr_from addr_to"
    " symbol_iaddr cache memory dtlb weight1 weight2 weight3 overhead_guest_sys overhead_guest_us"
    " callchain_branch_predicted callchain_branch_abort callchain_branch_cycles ";

static const struct key_facts *facts_of(enum sort_key key) {
    return &facts[key < SORT_FIRST_FIELD ? key : SORT_FIRST_FIELD];
}

static struct error *find_field(struct sort_keys *keys, const char *word, enum sort_key *key) {
    for (size_t i = 0; i < MOST_FIELD_KEYS && strlen(word) <= LONGEST_FIELD_KEY; i++) {
        if (!*keys->fields[i])
            memcpy(keys->fields[i], word, strlen(word) + 1);
        if (str_equal(keys->fields[i], word)) {
            *key = (enum sort_key)(SORT_FIRST_FIELD + i);
            return NULL;
        }
    }
    return error_new("at most %d tracepoint fields, of %d characters each, can be sort keys",
                     MOST_FIELD_KEYS, LONGEST_FIELD_KEY);
}

static struct error *find_key(struct sort_keys *keys, const char *word, enum sort_key *key) {
    AUTO_FREE char *spaced = str_format(" %s ", word);
    struct suggestion nearest = {.typed = word};
    for (*key = 0; *key < SORT_FIRST_FIELD; ++*key) {
        const struct key_facts *known = &facts[*key];
        if (str_equal(word, known->name) || (known->aliases && strstr(known->aliases, spaced)))
            return NULL;
        suggestion_offer(&nearest, known->name);
    }
    if (keys->allows_fields)
        return find_field(keys, word, key);
    if (strstr(perf_only, spaced))
        return error_new("perf's sort key '%s' is not built into assay", word);
    return suggestion_error(&nearest, "sort key", "see 'assay report --help'");
}

bool sort_keys_have(const struct sort_keys *keys, enum sort_key key) {
    for (size_t i = 0; i < keys->count; i++)
        if (keys->keys[i] == key)
            return true;
    return false;
}

struct sort_keys sort_keys_select(const struct sort_keys *keys, bool of_frame) {
    struct sort_keys selected = *keys;
    selected.count = 0;
    for (size_t i = 0; i < keys->count; i++)
        if ((sort_key_source(keys->keys[i]) == KEY_OF_FRAME) == of_frame)
            selected.keys[selected.count++] = keys->keys[i];
    return selected;
}

struct error *sort_keys_add(struct sort_keys *keys, const char *word, enum sort_key *key) {
    TRY(find_key(keys, word, key));
    if (!sort_keys_have(keys, *key))
        keys->keys[keys->count++] = *key;
    return NULL;
}

struct error *sort_keys_parse(struct sort_keys *keys, const char *list) {
    AUTO_FREE char *copy = str_copy(list);
    AUTO_VEC string_vec words = str_split(copy, ", +");
    enum sort_key key;
    VEC_EACH (word, &words)
        TRY(sort_keys_add(keys, *word, &key));
    return NULL;
}

void sort_keys_prepare(const struct sort_keys *keys, struct profile_options *options) {
    for (size_t i = 0; i < keys->count; i++) {
        options->dimensions |= facts_of(keys->keys[i])->dimensions;
        options->detail |= facts_of(keys->keys[i])->detail;
    }
}

struct error *sort_keys_check(const struct sort_keys *keys, uint64_t sample_type) {
    for (size_t i = 0; i < keys->count; i++) {
        const struct need *need = facts_of(keys->keys[i])->need;
        if (need && !(sample_type & need->sample_type))
            return error_new("the recording has no %s; record with %s", need->what, need->option);
    }
    return NULL;
}

uint64_t sort_keys_sample_type(const struct sort_keys *keys) {
    uint64_t sample_type = sort_keys_have(keys, SORT_CPU) ? PERF_SAMPLE_CPU : 0;
    for (size_t i = 0; i < keys->count; i++) {
        const struct need *need = facts_of(keys->keys[i])->need;
        if (need && need != &branches)
            sample_type |= need->sample_type & ~(uint64_t)PERF_SAMPLE_WEIGHT_STRUCT;
    }
    return sample_type;
}

enum key_source sort_key_source(enum sort_key key) {
    return facts_of(key)->source;
}

const char *sort_key_name(enum sort_key key) {
    return facts_of(key)->name;
}

const char *sort_key_title(enum sort_key key) {
    return facts_of(key)->title;
}

const char *sort_keys_name(const struct sort_keys *keys, enum sort_key key) {
    return key < SORT_FIRST_FIELD ? facts[key].name : keys->fields[key - SORT_FIRST_FIELD];
}

const char *sort_keys_title(const struct sort_keys *keys, enum sort_key key) {
    return key < SORT_FIRST_FIELD ? facts[key].title : keys->fields[key - SORT_FIRST_FIELD];
}

bool sort_key_is_number(enum sort_key key) {
    return facts_of(key)->is_number;
}
