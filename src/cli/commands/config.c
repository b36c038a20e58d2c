#include "cli/config.h"

#include "base/text.h"
#include "cli/console.h"
#include "cli/options/options.h"

struct config_arguments {
    bool list, system, user;
};

static void print_setting(const char *name, const char *value, struct output *out) {
    output_text(out, name);
    output_char(out, '=');
    output_text(out, value);
    output_char(out, '\n');
}

static struct error *apply_operand(const char *word, enum config_scope scope, struct output *out) {
    AUTO_FREE char *name = str_copy_n(word, strcspn(word, "="));
    if (word[strlen(name)])
        return config_write(scope, name, word + strlen(name) + 1);
    if (!strchr(name, '.'))
        return error_new("'%s' is not SECTION.NAME", name);
    AUTO_CONFIG struct config config = {0};
    TRY(config_read(&config, scope));
    if (config_value(&config, name))
        print_setting(name, config_value(&config, name), out);
    return NULL;
}

static struct error *configure(const struct config_arguments *arguments, int argc, char **argv) {
    if (arguments->system && arguments->user)
        return error_new("choose one of --system and --user");
    if (arguments->list && argc)
        return error_new("--list takes no names");
    enum config_scope scope = arguments->system ? CONFIG_SYSTEM
                              : arguments->user ? CONFIG_USER
                                                : CONFIG_ALL;
    AUTO_OUTPUT struct output out = console_stdout();
    AUTO_CONFIG struct config config = {0};
    if (!argc)
        TRY(config_read(&config, scope));
    VEC_EACH (setting, &config.settings)
        print_setting(setting->name, setting->value, &out);
    for (int i = 0; i < argc; i++)
        TRY(apply_operand(argv[i], scope, &out));
    return output_flush(&out);
}

extern const struct command config_command;

static int run(int argc, char **argv) {
    struct config_arguments arguments = {0};
    struct error *error = options_parse(&config_command, &argc, &argv, &arguments);
    return exit_status(error ? error : configure(&arguments, argc, argv));
}

#define SWITCH(letter, name, member, help)                                                         \
    OPTION(letter, name, FLAG, struct config_arguments, member, NULL, help)

static const struct option_spec config_specs[] = {
    SWITCH('l', "list", list, "print all settings (the default)"),
    SWITCH(0, "system", system, "use only /etc/perfconfig"),
    SWITCH(0, "user", user, "use only ~/.perfconfig"),
    {0},
};

const struct command config_command = {
    .name = "config",
    .summary = "show or change the settings in ~/.perfconfig",
    .example = "assay config report.children=false\n"
               "assay config --list",
    .operands = "[SECTION.NAME[=VALUE]...]",
    .details = "The files are perf's: /etc/perfconfig, then ~/.perfconfig; or only the one that "
               "PERF_CONFIG names. Options override them. assay follows these settings, and "
               "ignores the rest:\n"
               "\n"
               "  annotate    disassembler_style, hide_src_code, show_nr_samples\n"
               "  buildid     dir\n"
               "  call-graph  record-mode, dump-size, print-type, order, threshold, print-limit\n"
               "  diff        compute, order\n"
               "  hist        percentage\n"
               "  pager       COMMAND, if false\n"
               "  record      call-graph\n"
               "  report      children, group, percent-limit, skip-empty, sort_order\n"
               "  stat        big-num, no-csv-summary\n"
               "  top         call-graph, children\n"
               "  tui         report",
    .groups = (const struct option_group[]){{"Options", config_specs, 0}, {0}},
    .run = run,
};
