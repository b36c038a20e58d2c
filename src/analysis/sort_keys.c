#include "analysis/rows.h"
#include "base/text.h"

static const struct key_facts {
    const char *name, *title, *alias;
    unsigned dimensions, detail;
} facts[SORT_KEY_COUNT] = {
    [SORT_COMM] = {"comm", "Command", NULL, 0, 0},
    // A process is called by the name of its main thread.
    [SORT_PID] = {"pid", "Pid:Command", "tgid", BY_PID | BY_TID, 0},
    [SORT_TID] = {"tid", "Tid:Command", NULL, BY_TID, 0},
    [SORT_CPU] = {"cpu", "CPU", NULL, BY_CPU, 0},
    [SORT_HOST] = {"host", "Host", NULL, 0, 0},
    [SORT_DSO] = {"dso", "Shared Object", NULL, 0, 0},
    [SORT_SYMBOL] = {"sym", "Symbol", "symbol", 0, 0},
    [SORT_SRCLINE] = {"srcline", "Source:Line", NULL, 0, NAME_LINES},
    [SORT_SRCFILE] = {"srcfile", "Source File", NULL, 0, NAME_LINES},
    [SORT_DSO_FROM] = {"dso_from", "Source Shared Object", NULL, BY_BRANCH, 0},
    [SORT_DSO_TO] = {"dso_to", "Target Shared Object", NULL, BY_BRANCH, 0},
    [SORT_SYMBOL_FROM] = {"symbol_from", "Source Symbol", "sym_from", BY_BRANCH, 0},
    [SORT_SYMBOL_TO] = {"symbol_to", "Target Symbol", "sym_to", BY_BRANCH, 0},
    [SORT_MISPREDICT] = {"mispredict", "Branch Mispredicted", NULL, BY_BRANCH, 0},
    [SORT_DATA_ADDRESS] = {"daddr", "Data Address", "symbol_daddr", BY_MEMORY, 0},
    [SORT_MEMORY_LEVEL] = {"mem", "Memory access", NULL, BY_MEMORY, 0},
    [SORT_WEIGHT] = {"weight", "Weight", "local_weight", BY_MEMORY, 0},
};

// perf's, which are not built.
static const char *const absent[] = {"parent",
                                     "socket",
                                     "cgroup",
                                     "cgroup_id",
                                     "time",
                                     "transaction",
                                     "trace",
                                     "symbol_size",
                                     "dso_size",
                                     "ins_lat",
                                     "local_ins_lat",
                                     "p_stage_cyc",
                                     "addr",
                                     "symoff",
                                     "type",
                                     "typeoff",
                                     "code_page_size",
                                     "data_page_size",
                                     "cycles",
                                     "abort",
                                     "in_tx",
                                     "srcline_from",
                                     "srcline_to",
                                     "addr_from",
                                     "addr_to",
                                     "dso_daddr",
                                     "locked",
                                     "tlb",
                                     "snoop",
                                     "dcacheline",
                                     "phys_daddr",
                                     "blocked",
                                     "overhead_sys",
                                     "overhead_us",
                                     "overhead_guest_sys",
                                     "overhead_guest_us",
                                     "latency",
                                     "parallelism"};

struct error *sort_key_parse(const char *word, enum sort_key *key) {
    struct suggestion nearest = {.typed = word};
    for (*key = 0; *key < SORT_KEY_COUNT; ++*key) {
        const struct key_facts *known = &facts[*key];
        if (str_equal(word, known->name) || (known->alias && str_equal(word, known->alias)))
            return NULL;
        suggestion_offer(&nearest, known->name);
    }
    for (size_t i = 0; i < COUNT_OF(absent); i++)
        if (str_equal(word, absent[i]))
            return error_new("perf's sort key '%s' is not built into assay", word);
    return suggestion_error(&nearest, "sort key", "see 'assay report --help'");
}

bool sort_keys_have(const struct sort_keys *keys, enum sort_key key) {
    for (size_t i = 0; i < keys->count; i++)
        if (keys->keys[i] == key)
            return true;
    return false;
}

struct error *sort_keys_parse(struct sort_keys *keys, const char *list) {
    AUTO_FREE char *copy = str_copy(list);
    AUTO_VEC string_vec words = str_split(copy, ", ");
    VEC_EACH (word, &words) {
        enum sort_key key;
        TRY(sort_key_parse(*word, &key));
        if (!sort_keys_have(keys, key))
            keys->keys[keys->count++] = key;
    }
    return NULL;
}

void sort_keys_prepare(const struct sort_keys *keys, struct profile_options *options) {
    for (size_t i = 0; i < keys->count; i++) {
        options->dimensions |= facts[keys->keys[i]].dimensions;
        options->detail |= facts[keys->keys[i]].detail;
    }
}

const char *sort_key_name(enum sort_key key) {
    return facts[key].name;
}

const char *sort_key_title(enum sort_key key) {
    return facts[key].title;
}
