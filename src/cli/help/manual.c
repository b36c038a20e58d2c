#include "base/text.h"
#include "cli/help/reference.h"

char *manual_name(const struct command *command) {
    char *name = str_format("assay-%s", command->name);
    for (char *space; (space = strchr(name, ' '));)
        *space = '-';
    return name;
}

// Text that roff shows as it stands, and that can be pasted into a shell.
static void put_text(struct output *out, const char *text) {
    for (const char *at = text; *at; at++) {
        if (*at == '.' && (at == text || at[-1] == '\n'))
            output_str(out, "\\&");
        const char *escape = *at == '\\'   ? "\\e"
                             : *at == '-'  ? "\\-"
                             : *at == '\'' ? "\\(aq"
                             : *at == '`'  ? "\\(ga"
                             : *at == '~'  ? "\\(ti"
                                           : NULL;
        if (escape)
            output_str(out, escape);
        else
            output_char(out, *at);
    }
}

static void put_between(struct output *out, const char *before, const char *text,
                        const char *after) {
    output_str(out, before);
    put_text(out, text);
    output_str(out, after);
}

static void put_head(struct output *out, const char *name, const char *summary) {
    put_between(out, ".nr HY 0\n.TH ", name,
                " 1 \"\" \"assay " ASSAY_VERSION "\" \"assay manual\"\n");
    put_between(out, ".ad l\n.SH NAME\n", name, " \\- ");
    put_between(out, "", summary, "\n");
}

static void put_example(struct output *out, const char *lines) {
    put_between(out, ".SH EXAMPLE\n.EX\n", lines, "\n.EE\n");
}

static void put_paragraphs(struct output *out, const char *text) {
    while (*text) {
        bool is_table;
        AUTO_FREE char *paragraph = next_paragraph(&text, &is_table);
        put_between(out, is_table ? ".PP\n.nf\n" : ".PP\n", paragraph, is_table ? "\n.fi\n" : "\n");
    }
}

static void put_commands(struct output *out, const struct command *const *commands) {
    output_str(out, ".SH COMMANDS\n");
    for (; *commands; commands++) {
        if (!(*commands)->summary)
            continue;
        AUTO_FREE char *name = manual_name(*commands);
        put_between(out, ".TP\n.BR ", name, " (1)\n");
        put_between(out, "", (*commands)->summary, "\n");
    }
}

static void put_option(struct output *out, const struct listed_option *option) {
    const struct option_spec *spec = option->spec;
    output_str(out, ".TP\n");
    if (option->letter)
        output_printf(out, "\\fB\\-%c\\fR%s", option->letter, spec->name ? ", " : "");
    if (spec->name)
        put_between(out, "\\fB\\-\\-", spec->name, "\\fR");
    if (spec->value && spec->kind == OPTION_OPTIONAL)
        put_between(out, "[=\\fI", spec->value, "\\fR]");
    else if (spec->value)
        put_between(out, " \\fI", spec->value, "\\fR");
    put_between(out, "\n", spec->help, "\n");
}

static void put_perf_options(struct output *out, const char *title,
                             const struct perf_options *list) {
    if (list)
        put_between(out, ".SH \"", title, "\"\n");
    for (; list && list->spellings; list++) {
        AUTO_FREE char *names = perf_options_names(list);
        put_between(out, ".TP\n\\fB", names, "\\fR\n");
        put_between(out, "", list->reason, "\n");
    }
}

void manual_print(const struct command *command, struct output *out) {
    AUTO_FREE char *name = manual_name(command);
    put_head(out, name, command->summary);
    put_between(out, ".SH SYNOPSIS\n\\fBassay ", command->name, "\\fR [OPTIONS] ");
    put_between(out, "", command->operands ? command->operands : "", "\n");
    put_example(out, command->example);
    if (command->details) {
        output_str(out, ".SH DESCRIPTION\n");
        put_paragraphs(out, command->details);
    }
    if (command->subcommands)
        put_commands(out, command->subcommands);
    AUTO_VEC listed_option_vec options = listed_options(command);
    output_str(out, options.count ? ".SH OPTIONS\n" : "");
    VEC_EACH (option, &options) {
        if (option == options.items || option[-1].group != option->group)
            put_between(out, ".SS ", option->group, "\n");
        put_option(out, option);
    }
    put_perf_options(out, "OPTIONS OF PERF THAT ARE ACCEPTED AND NOT NEEDED", command->accepted);
    put_perf_options(out, "OPTIONS OF PERF THAT ARE REFUSED", command->refused);
    output_str(out, ".SH \"SEE ALSO\"\n.BR assay (1)\n");
}

void manual_print_overview(struct output *out) {
    static const char *const environment[][2] = {
        {"PERF_BUILDID_DIR", "the build-id cache (~/.debug); --buildid-dir sets it too"},
        {"DEBUGINFOD_URLS", "debuginfod servers to ask for debug files"},
        {"PERF_PAGER, PAGER", "the pager (less); empty for none, as with --no-pager"},
        {"PERF_CONFIG", "the configuration file, in place of ~/.perfconfig; see assay-config(1)"},
        {"NO_COLOR", "turns colour off"},
    };
    put_head(out, "assay", HELP_SUMMARY);
    put_between(out, ".SH SYNOPSIS\n", HELP_USAGE, "\n");
    put_example(out, HELP_EXAMPLE);
    output_str(out, ".SH DESCRIPTION\n");
    put_paragraphs(out,
                   "assay records and reads perf.data files, with perf's commands and options. "
                   "Each command's page lists the options of perf that it does not need, and "
                   "those that it refuses.\n\n"
                   "An option that takes a list may be repeated, and the lists add up. "
                   "--no-OPTION restores an option's default.");
    put_commands(out, all_commands);
    output_str(out, ".SH ENVIRONMENT\n");
    for (size_t i = 0; i < COUNT_OF(environment); i++) {
        put_between(out, ".TP\n\\fB", environment[i][0], "\\fR\n");
        put_between(out, "", environment[i][1], "\n");
    }
    output_str(out, ".SH \"SEE ALSO\"\n.BR perf (1),\n.BR perf_event_open (2)\n");
}
