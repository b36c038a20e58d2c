#include "cli/help/help.h"

#include "base/text.h"

enum {
    HELP_COLUMN = 30
};

static bool is_taken(const struct command *command, const struct option_spec *spec, bool letter) {
    for (const struct option_group *group = command->groups; group->specs; group++)
        for (const struct option_spec *other = group->specs; other->letter || other->name;
             other++) {
            if (other == spec)
                return false;
            if (letter ? other->letter == spec->letter
                       : other->name && spec->name && str_equal(other->name, spec->name))
                return true;
        }
    return false;
}

listed_option_vec listed_options(const struct command *command) {
    listed_option_vec options = {0};
    for (const struct option_group *group = command->groups; group && group->specs; group++)
        for (const struct option_spec *spec = group->specs; spec->letter || spec->name; spec++) {
            struct listed_option option = {spec, group->title, spec->letter};
            if (is_taken(command, spec, true))
                option.letter = 0;
            if (spec->help && !is_taken(command, spec, false) && (option.letter || spec->name))
                vec_push(&options, option);
        }
    return options;
}

static void list_commands(const struct command *const *commands, command_vec *list) {
    for (; commands && *commands; commands++) {
        if ((*commands)->summary)
            vec_push(list, *commands);
        list_commands((*commands)->subcommands, list);
    }
}

command_vec listed_commands(void) {
    command_vec list = {0};
    list_commands(all_commands, &list);
    return list;
}

const char *command_word(const struct command *command) {
    const char *space = strrchr(command->name, ' ');
    return space ? space + 1 : command->name;
}

static void print_indented(struct output *out, const char *lines) {
    AUTO_FREE char *copy = str_copy(lines);
    AUTO_VEC string_vec split = str_split(copy, "\n");
    VEC_EACH (line, &split)
        output_printf(out, "  %s\n", *line);
}

static void print_option(const struct listed_option *option, struct output *out) {
    const struct option_spec *spec = option->spec;
    AUTO_OUTPUT struct output left = {0};
    if (option->letter)
        output_printf(&left, "  -%c%s", option->letter, spec->name ? ", " : "");
    else
        output_str(&left, "      ");
    if (spec->name)
        output_printf(&left, "--%s", spec->name);
    if (spec->value)
        output_printf(&left, spec->kind == OPTION_OPTIONAL ? "[=%s]" : " %s", spec->value);
    bool fits = left.size + 2 <= HELP_COLUMN;
    output_printf(out, "%s%s", output_string(&left), fits ? "" : "\n");
    output_repeat(out, ' ', fits ? HELP_COLUMN - left.size : HELP_COLUMN);
    output_printf(out, "%s\n", spec->help);
}

static void print_commands(const struct command *const *commands, struct output *out) {
    output_str(out, "\nCommands:\n");
    for (; *commands; commands++)
        if ((*commands)->summary)
            output_printf(out, "  %-16s%s\n", (*commands)->name, (*commands)->summary);
}

void help_print(const struct command *command, struct output *out) {
    output_str(out, "Example:\n");
    print_indented(out, command->example);
    if (command->summary)
        output_printf(out, "\nassay %s: %s\n", command->name, command->summary);
    output_printf(out, "Usage: assay %s [OPTIONS]%s%s\n", command->name,
                  command->operands ? " " : "", command->operands ? command->operands : "");
    if (command->details)
        output_printf(out, "\n%s\n", command->details);
    if (command->subcommands)
        print_commands(command->subcommands, out);
    AUTO_VEC listed_option_vec options = listed_options(command);
    VEC_EACH (option, &options) {
        if (option == options.items || option[-1].group != option->group)
            output_printf(out, "\n%s:\n", option->group);
        print_option(option, out);
    }
}

void help_print_overview(struct output *out) {
    output_str(out, "Example:\n");
    print_indented(out, HELP_EXAMPLE);
    output_str(out, "\nassay: " HELP_SUMMARY "\nUsage: " HELP_USAGE "\n");
    print_commands(all_commands, out);
    output_str(out, "\nSee 'assay COMMAND --help' for a command's options.\n");
}
