#include "cli/options/sampling.h"

#include <ctype.h>
#include <unistd.h>

#include "base/text.h"

#define LARGEST_RING (UINT64_C(1) << 32)

bool parse_size(const char *text, uint64_t *bytes) {
    static const char units[] = "BKMG";
    size_t digits = strspn(text, "0123456789");
    const char *unit = text[digits] ? strchr(units, toupper((unsigned char)text[digits])) : NULL;
    AUTO_FREE char *number = str_copy_n(text, digits);
    return unit && !text[digits + 1] && parse_u64(number, bytes) &&
           !__builtin_mul_overflow(*bytes, UINT64_C(1) << (10 * (unit - units)), bytes);
}

static struct error *set_positive(void *member, const char *text) {
    if (!parse_u64(text, member) || !*(uint64_t *)member || *(uint64_t *)member > INT64_MAX)
        return error_new("'%s' is not a whole number above 0", text);
    return NULL;
}

static struct error *set_frequency(void *frequency, const char *text) {
    *(uint64_t *)frequency = FREQUENCY_MAX;
    return str_equal(text, "max") ? NULL : set_positive(frequency, text);
}

// As in perf, it leaves a mode that was chosen before it alone.
static struct error *want_stacks(void *member, const char *text) {
    (void)text;
    struct call_graph *call_graph = member;
    if (call_graph->mode == CALL_GRAPH_NONE)
        call_graph->mode = CALL_GRAPH_AUTO;
    return NULL;
}

static struct error *set_call_graph(void *call_graph, const char *text) {
    return call_graph_parse(text, call_graph);
}

struct error *ring_size_parse(void *member, const char *text) {
    uint64_t page = (uint64_t)getpagesize(), bytes = 0, size = page;
    if (parse_u64(text, &bytes))
        bytes = min_u64(bytes, LARGEST_RING) * page;
    else if (!parse_size(text, &bytes))
        bytes = 0;
    if (!bytes || bytes > LARGEST_RING)
        return error_new("'%s' is neither a number of pages nor a size such as 4M, up to 4G", text);
    while (size < bytes)
        size *= 2;
    *(uint64_t *)member = size;
    return NULL;
}

static struct error *set_sampler(void *member, const char *text) {
    static const char *const names[] = {
        [SAMPLER_AUTO] = "auto", [SAMPLER_PERF] = "perf", [SAMPLER_PTRACE] = "ptrace"};
    for (size_t kind = 0; kind < COUNT_OF(names); kind++) {
        if (str_equal(text, names[kind])) {
            *(enum sampler_kind *)member = (enum sampler_kind)kind;
            return NULL;
        }
    }
    return error_new("'%s' is none of auto, perf and ptrace", text);
}

#define SPEC(letter, name, call, member, value, help)                                              \
    OPTION_CALLING(letter, name, call, struct sampling_options, member, value, help)

const struct option_spec sampling_option_specs[] = {
    SPEC('F', "freq", set_frequency, frequency, "HZ",
         "samples a second of CPU time, or max (default: 4000, and 999 with -g)"),
    SPEC('c', "count", set_positive, period, "N", "take a sample every N events instead"),
    SPEC('g', NULL, want_stacks, call_graph, NULL, "record call stacks, as --call-graph auto"),
    SPEC(0, "call-graph", set_call_graph, call_graph, "MODE",
         "how to get stacks: auto[,BYTES] unwinds a copy of the stack at once, dwarf[,BYTES] "
         "stores the copy, fp[,FRAMES] follows frame pointers, and lbr asks the CPU"),
    SPEC('m', "mmap-pages", ring_size_parse, ring_size, "SIZE",
         "each CPU's ring buffer, in pages or as a size such as 4M"),
    SPEC(0, "sampler", set_sampler, sampler, "KIND",
         "perf samples through perf_event_open, and ptrace by stopping threads for a moment; auto "
         "uses ptrace where perf_event_open is denied (default: auto)"),
    OPTION(0, "no-runtime-flags", FLAG, struct sampling_options, no_runtime_flags, NULL,
           "leave Python, Node and Java as they are, and show only what they reveal by themselves"),
    {0},
};
