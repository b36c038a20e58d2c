// The values of --call-graph, --branch-filter, --user-regs and --clockid.
#include <elf.h>
#include <time.h>

#include "base/text.h"
#include "record/sampling.h"

struct word {
    const char *name;
    int64_t value;
};

// `words` ends with {0}.
static struct error *look_up(const struct word *words, const char *name, const char *what,
                             int64_t *value) {
    struct suggestion nearest = {.typed = name};
    AUTO_OUTPUT struct output hint = {0};
    for (const struct word *word = words; word->name; word++) {
        if (strcasecmp(word->name, name) == 0) {
            *value = word->value;
            return NULL;
        }
        suggestion_offer(&nearest, word->name);
        output_printf(&hint, "%s%s", word == words ? "choose from " : ", ", word->name);
    }
    return suggestion_error(&nearest, what, output_string(&hint));
}

static struct error *add_bits(const struct word *words, const char *text, const char *what,
                              uint64_t *bits) {
    AUTO_FREE char *list = str_copy(text);
    AUTO_VEC string_vec names = str_split(list, ",");
    VEC_EACH (name, &names) {
        int64_t bit = 0;
        TRY(look_up(words, *name, what, &bit));
        *bits |= (uint64_t)bit;
    }
    return NULL;
}

struct error *call_graph_parse(const char *text, struct call_graph *call_graph) {
    static const struct word modes[] = {{"auto", CALL_GRAPH_AUTO},   {"fp", CALL_GRAPH_FP},
                                        {"dwarf", CALL_GRAPH_DWARF}, {"lbr", CALL_GRAPH_LBR},
                                        {"no", CALL_GRAPH_NONE},     {0}};
    const char *comma = strchr(text, ',');
    AUTO_FREE char *name = str_copy_n(text, strcspn(text, ","));
    int64_t mode = 0;
    TRY(look_up(modes, name, "kind of call graph", &mode));
    *call_graph = (struct call_graph){.mode = (enum call_graph_mode)mode};
    if (!comma)
        return NULL;
    if (mode == CALL_GRAPH_LBR || mode == CALL_GRAPH_NONE)
        return error_new("'%s' takes no size", name);
    if (!parse_u64(comma + 1, &call_graph->size) || !call_graph->size ||
        call_graph->size > LARGEST_STACK_COPY)
        return error_new("'%s' is not a size from 1 to %d", comma + 1, LARGEST_STACK_COPY);
    return NULL;
}

struct error *branch_filter_parse(const char *text, uint64_t *branches) {
    static const struct word kinds[] = {{"u", PERF_SAMPLE_BRANCH_USER},
                                        {"k", PERF_SAMPLE_BRANCH_KERNEL},
                                        {"hv", PERF_SAMPLE_BRANCH_HV},
                                        {"any", PERF_SAMPLE_BRANCH_ANY},
                                        {"any_call", PERF_SAMPLE_BRANCH_ANY_CALL},
                                        {"any_ret", PERF_SAMPLE_BRANCH_ANY_RETURN},
                                        {"ind_call", PERF_SAMPLE_BRANCH_IND_CALL},
                                        {"abort_tx", PERF_SAMPLE_BRANCH_ABORT_TX},
                                        {"in_tx", PERF_SAMPLE_BRANCH_IN_TX},
                                        {"no_tx", PERF_SAMPLE_BRANCH_NO_TX},
                                        {"cond", PERF_SAMPLE_BRANCH_COND},
                                        {"stack", PERF_SAMPLE_BRANCH_CALL_STACK},
                                        {"ind_jmp", PERF_SAMPLE_BRANCH_IND_JUMP},
                                        {"call", PERF_SAMPLE_BRANCH_CALL},
                                        {"no_flags", PERF_SAMPLE_BRANCH_NO_FLAGS},
                                        {"no_cycles", PERF_SAMPLE_BRANCH_NO_CYCLES},
                                        {"save_type", PERF_SAMPLE_BRANCH_TYPE_SAVE},
                                        {"hw_index", 1 << 17},
                                        {"priv", 1 << 18},
                                        {0}};
    TRY(add_bits(kinds, text, "kind of branch", branches));
    if (!(*branches & ~(uint64_t)(PERF_SAMPLE_BRANCH_PLM_ALL)))
        *branches |= PERF_SAMPLE_BRANCH_ANY;
    return NULL;
}

struct error *registers_parse(const char *text, uint64_t *mask) {
    // In the order of their bits. "-" stands for one that the kernel does not sample.
    static const char x86_64[] = "ax bx cx dx si di bp sp ip flags cs ss - - - - "
                                 "r8 r9 r10 r11 r12 r13 r14 r15";
    static const char aarch64[] = "x0 x1 x2 x3 x4 x5 x6 x7 x8 x9 x10 x11 x12 x13 x14 x15 x16 x17 "
                                  "x18 x19 x20 x21 x22 x23 x24 x25 x26 x27 x28 x29 lr sp pc";
    uint16_t machine = header_machine(&(struct header){0});
    if (machine != EM_X86_64 && machine != EM_AARCH64)
        return error_new("the registers of this architecture are not known");
    AUTO_FREE char *known = str_copy(machine == EM_X86_64 ? x86_64 : aarch64);
    AUTO_VEC string_vec by_bit = str_split(known, " ");
    AUTO_VEC VEC(struct word) registers = {0};
    for (size_t bit = 0; bit < by_bit.count; bit++) {
        if (str_equal(by_bit.items[bit], "-"))
            continue;
        vec_push(&registers, (struct word){by_bit.items[bit], INT64_C(1) << bit});
        *mask |= *text ? 0 : UINT64_C(1) << bit;
    }
    vec_push(&registers, (struct word){0});
    return add_bits(registers.items, text, "register", mask);
}

struct error *clock_parse(const char *text, int32_t *clock) {
    static const struct word clocks[] = {{"monotonic", CLOCK_MONOTONIC},
                                         {"monotonic_raw", CLOCK_MONOTONIC_RAW},
                                         {"realtime", CLOCK_REALTIME},
                                         {"boottime", CLOCK_BOOTTIME},
                                         {"tai", CLOCK_TAI},
                                         {"mono", CLOCK_MONOTONIC},
                                         {"raw", CLOCK_MONOTONIC_RAW},
                                         {"real", CLOCK_REALTIME},
                                         {"boot", CLOCK_BOOTTIME},
                                         {"none", -1},
                                         {0}};
    uint64_t number;
    bool is_number = parse_u64(text, &number);
    for (const struct word *known = clocks; is_number && known->name; known++)
        if (known->value == (int64_t)number)
            text = known->name;
    int64_t id = 0;
    TRY(look_up(clocks, strncasecmp(text, "CLOCK_", 6) == 0 ? text + 6 : text, "clock", &id));
    *clock = (int32_t)id;
    return NULL;
}
