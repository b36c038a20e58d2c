#include "cli/help/help.h"

#include "base/text.h"

enum {
    LINE_WIDTH = 80,
    OPTION_HELP_COLUMN = 30,
    COMMAND_HELP_COLUMN = 18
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

char *perf_options_names(const struct perf_options *options) {
    AUTO_FREE char *copy = str_copy(options->spellings);
    AUTO_VEC string_vec words = str_split(copy, " ");
    AUTO_OUTPUT struct output names = {0};
    VEC_EACH (word, &words)
        output_printf(&names, "%s%.*s", names.size ? ", " : "", (int)strcspn(*word, "[="), *word);
    return output_take(&names);
}

char *next_paragraph(const char **text, bool *is_table) {
    const char *gap = strstr(*text, "\n\n");
    char *paragraph = gap ? str_copy_n(*text, (size_t)(gap - *text)) : str_copy(*text);
    *is_table = *paragraph == ' ' || strstr(paragraph, "\n ");
    *text += strlen(paragraph);
    *text += strspn(*text, "\n");
    return paragraph;
}

// Fills lines with the words of `text`, from `indent`, where the first line already stands.
static void print_wrapped(struct output *out, const char *text, size_t indent) {
    AUTO_FREE char *copy = str_copy(text);
    AUTO_VEC string_vec words = str_split(copy, " \n");
    size_t column = indent;
    VEC_EACH (word, &words) {
        size_t width = text_width(*word);
        if (column > indent && column + 1 + width > LINE_WIDTH) {
            output_char(out, '\n');
            output_repeat(out, ' ', column = indent);
        } else if (column > indent) {
            output_char(out, ' ');
            column++;
        }
        output_str(out, *word);
        column += width;
    }
    output_char(out, '\n');
}

// A line that is too long continues under its last column.
static void print_table(struct output *out, char *table) {
    AUTO_VEC string_vec lines = str_split(table, "\n");
    VEC_EACH (line, &lines) {
        size_t indent = strspn(*line, " ");
        for (size_t at = 2; at < LINE_WIDTH / 2 && at < strlen(*line); at++)
            if (str_starts(*line + at - 2, "  ") && (*line)[at] != ' ')
                indent = at;
        if (text_width(*line) <= LINE_WIDTH) {
            output_printf(out, "%s\n", *line);
        } else {
            output_bytes(out, *line, indent);
            print_wrapped(out, *line + indent, indent);
        }
    }
}

static void print_paragraphs(struct output *out, const char *text) {
    while (*text) {
        bool is_table;
        AUTO_FREE char *paragraph = next_paragraph(&text, &is_table);
        output_char(out, '\n');
        if (is_table)
            print_table(out, paragraph);
        else
            print_wrapped(out, paragraph, 0);
    }
}

static void print_examples(struct output *out, const char *lines) {
    output_str(out, "Example:\n");
    AUTO_FREE char *copy = str_copy(lines);
    AUTO_VEC string_vec split = str_split(copy, "\n");
    VEC_EACH (line, &split)
        output_printf(out, "  %s\n", *line);
}

// A term, and its description from `column`: on the same line if there is room.
static void print_entry(struct output *out, const char *term, const char *text, size_t column) {
    bool fits = strlen(term) + 2 <= column;
    output_printf(out, "%s%s", term, fits ? "" : "\n");
    output_repeat(out, ' ', fits ? column - strlen(term) : column);
    print_wrapped(out, text, column);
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
    print_entry(out, output_string(&left), spec->help, OPTION_HELP_COLUMN);
}

static void print_commands(const struct command *const *commands, struct output *out) {
    output_str(out, "\nCommands:\n");
    for (; *commands; commands++) {
        AUTO_FREE char *term = str_format("  %s", (*commands)->name);
        if ((*commands)->summary)
            print_entry(out, term, (*commands)->summary, COMMAND_HELP_COLUMN);
    }
}

// The manual has the reasons.
static void print_accepted(struct output *out, const struct perf_options *list) {
    if (!list)
        return;
    AUTO_OUTPUT struct output all = {0};
    for (; list->spellings; list++) {
        AUTO_FREE char *names = perf_options_names(list);
        output_printf(&all, "%s%s", all.size ? ", " : "", names);
    }
    output_str(out, "\nAccepted for compatibility with perf, and not needed:\n  ");
    print_wrapped(out, output_string(&all), 2);
}

void help_print(const struct command *command, struct output *out) {
    print_examples(out, command->example);
    if (command->summary) {
        AUTO_FREE char *title = str_format("assay %s: %s", command->name, command->summary);
        print_paragraphs(out, title);
    }
    output_printf(out, "Usage: assay %s [OPTIONS]%s%s\n", command->name,
                  command->operands ? " " : "", command->operands ? command->operands : "");
    if (command->details)
        print_paragraphs(out, command->details);
    if (command->subcommands)
        print_commands(command->subcommands, out);
    AUTO_VEC listed_option_vec options = listed_options(command);
    VEC_EACH (option, &options) {
        if (option == options.items || option[-1].group != option->group)
            output_printf(out, "\n%s:\n", option->group);
        print_option(option, out);
    }
    print_accepted(out, command->accepted);
}

void help_print_overview(struct output *out) {
    print_examples(out, HELP_EXAMPLE);
    output_str(out, "\nassay: " HELP_SUMMARY "\nUsage: " HELP_USAGE "\n");
    print_commands(all_commands, out);
    output_str(out, "\nSee 'assay COMMAND --help' for a command's options.\n");
}
