#include "cli/options/annotate.h"

#include "base/text.h"

static struct error *set_syntax(void *intel_syntax, const char *name) {
    *(bool *)intel_syntax = str_equal(name, "intel");
    if (*(bool *)intel_syntax || str_equal(name, "att"))
        return NULL;
    return error_new("unknown syntax '%s'; choose att or intel", name);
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
    SPEC(0, "asm-raw", FLAG, listing.raw_bytes, NULL, "show the bytes of each instruction"),
    SPEC('P', "full-paths", FLAG, listing.full_paths, NULL, "show the full paths of source files"),
    SPEC(0, "prefix", PATH, annotate.sources.prefix, "DIR",
         "look for sources under this directory"),
    SPEC(0, "prefix-strip", NUMBER, annotate.sources.strip, "N",
         "with --prefix, drop N leading directories from their paths"),
    {0},
};
