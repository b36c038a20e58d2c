#include "cli/options/annotate.h"

#include "base/text.h"

static struct error *set_syntax(void *intel_syntax, const char *name) {
    *(bool *)intel_syntax = str_equal(name, "intel");
    if (*(bool *)intel_syntax || str_equal(name, "att"))
        return NULL;
    return error_new("unknown syntax '%s'; choose att or intel", name);
}

static struct error *set_percent_type(void *member, const char *type) {
    struct annotation_measure *measure = member;
    measure->of_event = str_starts(type, "global-");
    measure->of_hits = str_ends(type, "-hits");
    AUTO_FREE char *spelled = str_format("%s-%s", measure->of_event ? "global" : "local",
                                         measure->of_hits ? "hits" : "period");
    return str_equal(type, spelled)
               ? NULL
               : error_new("choose local-period, local-hits, global-period or global-hits");
}

#define SPEC(letter, name, kind, member, value, help)                                              \
    OPTION(letter, name, kind, struct code_options, member, value, help)

const struct option_spec code_option_specs[] = {
    OPTION_CALLING('M', "disassembler-style", set_syntax, struct code_options,
                   annotate.intel_syntax, "STYLE", "x86 syntax, att or intel (default: att)"),
    SPEC('l', "print-line", FLAG, listing.by_line, NULL, "order by source line, not by address"),
    SPEC(0, "no-source", FLAG, listing.no_source, NULL,
         "show only instructions, without source lines"),
    SPEC(0, "no-fold", FLAG, listing.no_fold, NULL, "also show long stretches without samples"),
    OPTION_CALLING(0, "percent-type", set_percent_type, struct code_options, listing.measure,
                   "TYPE",
                   "local-period, local-hits, global-period or global-hits: percentages of the "
                   "function or of the whole event, by event count or by number of samples "
                   "(default: local-period)"),
    SPEC(0, "asm-raw", FLAG, listing.raw_bytes, NULL, "show the bytes of each instruction"),
    SPEC('P', "full-paths", FLAG, listing.full_paths, NULL, "show the full paths of source files"),
    SPEC(0, "prefix", PATH, annotate.sources.prefix, "DIR",
         "look for sources under this directory"),
    SPEC(0, "prefix-strip", NUMBER, annotate.sources.strip, "N",
         "with --prefix, drop N leading directories from their paths"),
    {0},
};
