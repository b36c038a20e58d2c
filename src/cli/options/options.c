#include "cli/options/options.h"

#include <getopt.h>
#include <inttypes.h>
#include <math.h>

#include "base/containers/arena.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/help/help.h"

enum {
    FIRST_LONG_CODE = 256 // getopt's code for a long option: above all letters
};

// One spelling of an option.
struct binding {
    const struct option_spec *spec; // NULL for --help and for an absent option
    void *member;
    const char *name;
    bool negated;
};

struct parser {
    const struct command *command;
    struct binding by_letter[128];
    VEC(struct binding) by_name;
    VEC(struct option) long_options;
    struct output letters;
    struct arena names;
};

static void parser_deinit(struct parser *parser) {
    vec_free(&parser->by_name);
    vec_free(&parser->long_options);
    output_deinit(&parser->letters);
    arena_deinit(&parser->names);
}

static int argument_need(const struct option_spec *spec) {
    if (!spec || spec->kind == OPTION_OPTIONAL)
        return optional_argument;
    return spec->value ? required_argument : no_argument;
}

static void bind_name(struct parser *parser, struct binding binding, const char *name) {
    VEC_EACH (known, &parser->by_name)
        if (str_equal(known->name, name))
            return;
    binding.name = arena_string(&parser->names, name, strlen(name));
    int code = FIRST_LONG_CODE + (int)parser->by_name.count;
    vec_push(&parser->long_options,
             (struct option){binding.name, argument_need(binding.spec), NULL, code});
    vec_push(&parser->by_name, binding);
}

static void bind_spec(struct parser *parser, const struct option_spec *spec, void *member) {
    struct binding binding = {.spec = spec, .member = member, .name = spec->name};
    if (spec->letter && !parser->by_letter[(int)spec->letter].spec) {
        parser->by_letter[(int)spec->letter] = binding;
        output_char(&parser->letters, spec->letter);
        output_repeat(&parser->letters, ':', (size_t)argument_need(spec));
    }
    if (!spec->name)
        return;
    bind_name(parser, binding, spec->name);
    if (spec->kind == OPTION_FLAG || spec->kind == OPTION_TOGGLE) {
        AUTO_FREE char *opposite = str_starts(spec->name, "no-") ? str_copy(spec->name + 3)
                                                                 : str_format("no-%s", spec->name);
        binding.negated = true;
        bind_name(parser, binding, opposite);
    }
}

static void parser_init(struct parser *parser, const struct command *command, void *values) {
    *parser = (struct parser){.command = command};
    output_str(&parser->letters, command->options_first ? "+:" : ":");
    for (const struct option_group *group = command->groups; group && group->specs; group++)
        for (const struct option_spec *spec = group->specs; spec->letter || spec->name; spec++)
            bind_spec(parser, spec, (char *)values + group->offset + spec->offset);
    output_char(&parser->letters, 'h');
    bind_name(parser, (struct binding){0}, "help");
    // Known to getopt, so that none of them passes as the abbreviation of another option.
    AUTO_FREE char *absent = str_copy(command->absent ? command->absent : "");
    AUTO_VEC string_vec words = str_split(absent, " ");
    VEC_EACH (word, &words)
        if (str_starts(*word, "--"))
            bind_name(parser, (struct binding){0}, *word + 2);
    vec_push(&parser->long_options, (struct option){0});
}

static struct error *store(const struct binding *binding, const char *value) {
    void *member = binding->member;
    char *end;
    switch (binding->spec->kind) {
    case OPTION_FLAG:
        *(bool *)member = !binding->negated;
        break;
    case OPTION_TOGGLE:
        *(enum toggle *)member = binding->negated ? TOGGLE_OFF : TOGGLE_ON;
        break;
    case OPTION_COUNT:
        ++*(unsigned *)member;
        break;
    case OPTION_TEXT:
    case OPTION_PATH:
    case OPTION_OPTIONAL:
        *(const char **)member = value;
        break;
    case OPTION_LIST:
        vec_push((string_vec *)member, value);
        break;
    case OPTION_NUMBER:
        if (!parse_u64(value, member))
            return error_new("'%s' is not a whole number", value);
        break;
    case OPTION_REAL:
        *(double *)member = strtod(value, &end);
        if (end == value || *end || !isfinite(*(double *)member))
            return error_new("'%s' is not a number", value);
        break;
    case OPTION_CALL:
        return binding->spec->call(member, value);
    }
    return NULL;
}

static struct error *not_built(const struct command *command, const char *dashes,
                               const char *name) {
    return error_new("%s%s is an option of perf %s that assay does not have", dashes, name,
                     command->name);
}

static struct error *unknown_option(const struct parser *parser, const char *word) {
    const struct command *command = parser->command;
    AUTO_FREE char *hint = str_format("see 'assay %s --help'", command->name);
    if (optopt >= FIRST_LONG_CODE)
        return error_new("--%s takes no value",
                         parser->by_name.items[optopt - FIRST_LONG_CODE].name);
    if (optopt) {
        char letter[] = {(char)optopt, '\0'}, spaced[] = {' ', '-', (char)optopt, ' ', '\0'};
        AUTO_FREE char *absent = str_format(" %s ", command->absent ? command->absent : "");
        return strstr(absent, spaced) ? not_built(command, "-", letter)
                                      : error_new("unknown option '-%s'; %s", letter, hint);
    }
    AUTO_FREE char *typed = str_copy_n(word + 2, strcspn(word + 2, "="));
    struct suggestion nearest = {.typed = typed};
    VEC_EACH (binding, &parser->by_name)
        if (binding->spec)
            suggestion_offer(&nearest, binding->name);
    if (nearest.best)
        return error_new("unknown option '--%s'; did you mean '--%s'?", typed, nearest.best);
    return error_new("unknown option '--%s'; %s", typed, hint);
}

static _Noreturn void show_help(const struct command *command) {
    struct output out = console_stdout();
    help_print(command, &out);
    struct error *error = output_flush(&out);
    output_deinit(&out);
    exit(exit_status(error));
}

static struct error *apply(const struct parser *parser, int code, int argc, char **argv) {
    const struct command *command = parser->command;
    if (code == '?')
        return unknown_option(parser, argv[optind - 1]);
    if (code == ':')
        return error_new("%s needs a value", argv[optind - 1]);
    bool is_long = code >= FIRST_LONG_CODE;
    const struct binding *binding =
        is_long ? &parser->by_name.items[code - FIRST_LONG_CODE] : &parser->by_letter[code];
    if (!binding->spec && is_long && !str_equal(binding->name, "help"))
        return not_built(command, "--", binding->name);
    if (!binding->spec)
        show_help(command);
    const char *value = optarg ? optarg : "";
    // As in perf, "-g caller" is an option and its value wherever it cannot be an operand.
    if (binding->spec->kind == OPTION_OPTIONAL && !optarg && !command->operands && optind < argc &&
        argv[optind][0] != '-')
        value = argv[optind++];
    struct error *error = store(binding, value);
    return is_long ? error_wrap(error, "--%s", binding->name) : error_wrap(error, "-%c", code);
}

struct error *options_parse(const struct command *command, int *argc, char ***argv, void *values) {
    CLEANUP(parser_deinit) struct parser parser;
    parser_init(&parser, command, values);
    const char *letters = output_string(&parser.letters);
    optind = 0;
    for (int code;
         (code = getopt_long(*argc, *argv, letters, parser.long_options.items, NULL)) >= 0;)
        TRY(apply(&parser, code, *argc, *argv));
    *argc -= optind;
    *argv += optind;
    if (*argc && !command->operands)
        return error_new("unexpected '%s'; see 'assay %s --help'", **argv, command->name);
    return NULL;
}
