// The keys of --sort: what a report groups its samples by.
#pragma once

#include "profile/profile.h"

enum {
    MOST_FIELD_KEYS = 8,
    LONGEST_FIELD_KEY = 127
};

enum sort_key {
    SORT_COMM,
    SORT_COMM_WITHOUT_DIGITS,
    SORT_PID,
    SORT_TID,
    SORT_ARGUMENTS,
    SORT_CPU,
    SORT_HOST,
    SORT_TIME,
    SORT_PARENT,
    SORT_SYMBOL_OFFSET,
    SORT_DSO,
    SORT_DSO_SIZE,
    SORT_SYMBOL,
    SORT_SYMBOL_SIZE,
    SORT_SRCLINE,
    SORT_SRCFILE,
    SORT_DSO_FROM,
    SORT_DSO_TO,
    SORT_SYMBOL_FROM,
    SORT_SYMBOL_TO,
    SORT_MISPREDICT,
    SORT_BRANCH_CYCLES,
    SORT_BRANCH_ABORT,
    SORT_BRANCH_IN_TRANSACTION,
    SORT_ADDRESS,
    SORT_SOCKET,
    SORT_CGROUP,
    SORT_PARALLELISM,
    SORT_CODE_PAGE_SIZE,
    SORT_DATA_ADDRESS,
    SORT_DATA_DSO,
    SORT_CACHE_LINE,
    SORT_PHYSICAL_ADDRESS,
    SORT_DATA_PAGE_SIZE,
    SORT_MEMORY_OPERATION,
    SORT_MEMORY_LEVEL,
    SORT_SNOOP,
    SORT_TLB,
    SORT_LOCKED,
    SORT_BLOCKED,
    SORT_WEIGHT,
    SORT_INSTRUCTION_LATENCY,
    SORT_STAGE_CYCLES,
    SORT_TRACE,
    SORT_FIRST_FIELD, // and those after it: the tracepoint fields in sort_keys.fields
    SORT_KEY_COUNT = SORT_FIRST_FIELD + MOST_FIELD_KEYS
};

// Where a key's value comes from.
enum key_source {
    KEY_OF_ENTRY,
    KEY_OF_FRAME, // so with Children, each caller has a value of its own
    KEY_OF_SAMPLE // it must be read from each sample; see analysis/sample_keys.h
};

struct sort_keys {
    enum sort_key keys[SORT_KEY_COUNT];
    size_t count;
    // Set this to take an unknown word for a tracepoint's field: FIELD or EVENT.FIELD.
    bool allows_fields;
    char fields[MOST_FIELD_KEYS][LONGEST_FIELD_KEY + 1];
    const char *parent;     // a valid pattern (profile/pattern.h), which SORT_PARENT needs
    bool full_source_paths; // else only as much of a path as tells files apart
    bool full_module_paths;
    bool raw_trace;                          // as if each key of a tracepoint ended in /raw
    bool nanoseconds;                        // in SORT_TIME
    const struct sample_keys *sample_values; // for those of KEY_OF_SAMPLE
};

// Adds a key unless it is there already, and tells which it is.
MUST_USE struct error *sort_keys_add(struct sort_keys *keys, const char *word, enum sort_key *key);
// The same for a list such as "comm,dso,sym".
MUST_USE struct error *sort_keys_parse(struct sort_keys *keys, const char *list);
bool sort_keys_have(const struct sort_keys *keys, enum sort_key key);
// A copy with only those that are of one frame, or only the others.
struct sort_keys sort_keys_select(const struct sort_keys *keys, bool of_frame);
// Adds to the options what the keys need.
void sort_keys_prepare(const struct sort_keys *keys, struct profile_options *options);
// Fails, naming the option of record, if a key needs what samples with these fields lack.
MUST_USE struct error *sort_keys_check(const struct sort_keys *keys, uint64_t sample_type);
// The PERF_SAMPLE_ bits to record for the keys.
uint64_t sort_keys_sample_type(const struct sort_keys *keys);

enum key_source sort_key_source(enum sort_key key);
// The JSON member, such as "sym", and the column's heading, such as "Symbol". Not for fields.
const char *sort_key_name(enum sort_key key);
const char *sort_key_title(enum sort_key key);
// The same for any key.
const char *sort_keys_name(const struct sort_keys *keys, enum sort_key key);
const char *sort_keys_title(const struct sort_keys *keys, enum sort_key key);
// Its cells are decimal numbers.
bool sort_key_is_number(enum sort_key key);
