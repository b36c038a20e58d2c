#include "base/text.h"
#include "cli/help/reference.h"

static bool takes_path(const struct option_spec *spec) {
    return spec->kind == OPTION_PATH ||
           (spec->value && (str_starts(spec->value, "FILE") || str_equal(spec->value, "DIR")));
}

static bool needs_value(const struct option_spec *spec) {
    return spec->value && spec->kind != OPTION_OPTIONAL;
}

static bool takes_text(const struct option_spec *spec) {
    return needs_value(spec) && !takes_path(spec);
}

static void put_bash_options(struct output *out, const char *variable,
                             const listed_option_vec *options,
                             bool (*chosen)(const struct option_spec *spec)) {
    output_printf(out, "        %s=' ", variable);
    VEC_EACH (option, options) {
        if (chosen && !chosen(option->spec))
            continue;
        if (option->letter)
            output_printf(out, "-%c ", option->letter);
        if (option->spec->name)
            output_printf(out, "--%s ", option->spec->name);
    }
    output_str(out, "'\n");
}

static void put_bash_commands(struct output *out, const struct command *const *commands) {
    output_str(out, "        commands='");
    for (; commands && *commands; commands++)
        if ((*commands)->summary)
            output_printf(out, "%s ", command_word(*commands));
    output_str(out, "'\n");
}

static const char bash_completer[] =
    "_assay() {\n"
    "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
    "    local name='' commands options paths texts runs word i\n"
    "    COMPREPLY=()\n"
    "    # bash makes three words of --option=value.\n"
    "    if [[ $current == = ]]; then current=''; fi\n"
    "    if [[ $previous == = ]]; then previous=${COMP_WORDS[COMP_CWORD - 2]}; fi\n"
    "    _assay_describe ''\n"
    "    for ((i = 1; i < COMP_CWORD; i++)); do\n"
    "        word=${COMP_WORDS[i]}\n"
    "        if [[ \" $commands\" == *\" $word \"* ]]; then\n"
    "            name=${name:+$name }$word\n"
    "            _assay_describe \"$name\"\n"
    "        elif [[ $word == = || ${COMP_WORDS[i - 1]} == [=:] || $word == : ||\n"
    "            $paths$texts == *\" ${COMP_WORDS[i - 1]} \"* ]]; then\n"
    "            continue\n"
    "        elif [[ $runs && $word != -* ]]; then\n"
    "            return # the rest is the command's own\n"
    "        fi\n"
    "    done\n"
    "    if [[ $paths == *\" $previous \"* ]]; then\n"
    "        return\n"
    "    elif [[ $texts == *\" $previous \"* ]]; then\n"
    "        compopt +o default 2>/dev/null\n"
    "    elif [[ $current == -* ]]; then\n"
    "        mapfile -t COMPREPLY < <(compgen -W \"$options --help\" -- \"$current\")\n"
    "    elif [[ $commands ]]; then\n"
    "        mapfile -t COMPREPLY < <(compgen -W \"$commands\" -- \"$current\")\n"
    "    elif [[ $runs && $current != */* ]]; then\n"
    "        mapfile -t COMPREPLY < <(compgen -c -- \"$current\")\n"
    "    fi\n"
    "}\n"
    "\n"
    "# Where nothing is offered, bash completes file names.\n"
    "complete -o default -F _assay assay\n";

void completion_print_bash(struct output *out) {
    output_str(out, "# Written by assay from its option tables.\n"
                    "_assay_describe() {\n"
                    "    case $1 in\n"
                    "    '')\n"
                    "        options='--no-pager --buildid-dir --version' paths=' --buildid-dir '\n"
                    "        texts='' runs=''\n");
    put_bash_commands(out, all_commands);
    AUTO_VEC command_vec commands = listed_commands();
    VEC_EACH (command, &commands) {
        AUTO_VEC listed_option_vec options = listed_options(*command);
        output_printf(out, "        ;;\n    '%s')\n        runs='%s'\n", (*command)->name,
                      (*command)->options_first ? "yes" : "");
        put_bash_commands(out, (*command)->subcommands);
        put_bash_options(out, "options", &options, NULL);
        put_bash_options(out, "paths", &options, takes_path);
        put_bash_options(out, "texts", &options, takes_text);
    }
    output_printf(out, "        ;;\n    esac\n}\n\n%s", bash_completer);
}

// For inside single quotes, and inside a field of _arguments or _describe.
static void put_zsh_text(struct output *out, const char *text) {
    for (; *text; text++) {
        if (*text == '\'')
            output_str(out, "'\\'");
        else if (strchr("[]:\\", *text))
            output_char(out, '\\');
        output_char(out, *text);
    }
}

// Any option may be repeated: the last one counts, or they add up.
static void put_zsh_option(struct output *out, const char *spelling,
                           const struct option_spec *spec) {
    bool is_long = spelling[1] == '-', optional = spec->kind == OPTION_OPTIONAL;
    output_printf(out, " \\\n        '*%s%s[", spelling,
                  !spec->value ? ""
                  : optional   ? (is_long ? "=-" : "-")
                               : (is_long ? "=" : "+"));
    put_zsh_text(out, spec->help);
    output_char(out, ']');
    if (spec->value) {
        output_str(out, optional ? "::" : ":");
        put_zsh_text(out, spec->value);
        output_str(out, takes_path(spec) ? ":_files" : ": ");
    }
    output_char(out, '\'');
}

// Offers the commands, and hands the words after one to its function.
static void put_zsh_dispatch(struct output *out, const char *function, const char *options,
                             const struct command *const *commands) {
    output_printf(out, "%s() {\n    local context state state_descr line\n", function);
    output_str(out, "    local -A opt_args\n    local -a commands=(");
    for (; *commands; commands++) {
        if (!(*commands)->summary)
            continue;
        output_printf(out, "\n        '%s:", command_word(*commands));
        put_zsh_text(out, (*commands)->summary);
        output_char(out, '\'');
    }
    output_printf(out,
                  ")\n"
                  "    _arguments %s--help '1: :->command' '*:: :->rest' && return\n"
                  "    case $state in\n"
                  "    command) _describe command commands ;;\n"
                  "    rest) (($+functions[%s-$words[1]])) && %s-$words[1] ;;\n"
                  "    esac\n"
                  "}\n\n",
                  options, function, function);
}

static void put_zsh_command(struct output *out, const char *function,
                            const struct command *command) {
    output_printf(out, "%s() {\n    _arguments -s -S '--help[show the options]'", function);
    AUTO_VEC listed_option_vec options = listed_options(command);
    VEC_EACH (option, &options) {
        if (option->letter)
            put_zsh_option(out, (char[]){'-', option->letter, '\0'}, option->spec);
        if (option->spec->name) {
            AUTO_FREE char *spelling = str_format("--%s", option->spec->name);
            put_zsh_option(out, spelling, option->spec);
        }
    }
    if (command->options_first)
        output_str(out, " \\\n        '(-)1:command:{_command_names -e}' '*::arguments:_normal'");
    else if (command->operands)
        output_str(out, " \\\n        '*:file:_files'");
    output_str(out, "\n}\n\n");
}

void completion_print_zsh(struct output *out) {
    output_str(out, "#compdef assay\n# Written by assay from its option tables.\n\n");
    AUTO_VEC command_vec commands = listed_commands();
    VEC_EACH (command, &commands) {
        AUTO_FREE char *name = manual_name(*command);
        AUTO_FREE char *function = str_format("_%s", name);
        if ((*command)->subcommands)
            put_zsh_dispatch(out, function, "", (*command)->subcommands);
        else
            put_zsh_command(out, function, *command);
    }
    put_zsh_dispatch(out, "_assay", "--no-pager --version '--buildid-dir=:folder:_files -/' ",
                     all_commands);
    output_str(out, "_assay \"$@\"\n");
}
