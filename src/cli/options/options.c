#include "cli/options/options.h"

#include <getopt.h>
#include <inttypes.h>
#include <math.h>

#include "base/containers/arena.h"
#include "base/text.h"
#include "cli/config.h"
#include "cli/console.h"
#include "cli/help/help.h"

enum {
    FIRST_LONG_CODE = 256 // getopt's code for a long option: above all letters
};

enum action {
    ACTION_NONE,
    ACTION_STORE,
    ACTION_NEGATE,
    ACTION_ACCEPT,
    ACTION_REFUSE,
    ACTION_HELP
};

// One spelling of an option.
struct binding {
    enum action action;
    int argument; // getopt's no_argument, required_argument or optional_argument
    const char *name;
    const char *reason; // for refusing it
    const struct option_spec *spec;
    void *member;
    uint64_t initial; // the member's bytes before parsing
};

struct parser {
    const struct command *command;
    struct binding by_letter[128];
    VEC(struct binding) by_name;
    VEC(struct option) long_options;
    struct output letters;
    struct arena names;
    VEC(const void *) given; // the members that options have set
};

static void parser_deinit(struct parser *parser) {
    vec_free(&parser->by_name);
    vec_free(&parser->long_options);
    output_deinit(&parser->letters);
    arena_deinit(&parser->names);
    vec_free(&parser->given);
}

static void bind_name(struct parser *parser, struct binding binding, const char *name) {
    VEC_EACH (known, &parser->by_name)
        if (str_equal(known->name, name))
            return;
    binding.name = arena_string(&parser->names, name, strlen(name));
    int code = FIRST_LONG_CODE + (int)parser->by_name.count;
    vec_push(&parser->long_options, (struct option){binding.name, binding.argument, NULL, code});
    vec_push(&parser->by_name, binding);
}

static void bind_letter(struct parser *parser, struct binding binding, char letter) {
    if (parser->by_letter[(int)letter].action != ACTION_NONE)
        return;
    parser->by_letter[(int)letter] = binding;
    output_char(&parser->letters, letter);
    output_repeat(&parser->letters, ':', (size_t)binding.argument);
}

// Of the members whose --no- form copies the default back; otherwise 0.
static size_t restored_size(enum option_kind kind) {
    switch (kind) {
    case OPTION_COUNT:
        return sizeof(unsigned);
    case OPTION_TEXT:
    case OPTION_PATH:
    case OPTION_OPTIONAL:
        return sizeof(const char *);
    case OPTION_NUMBER:
    case OPTION_REAL:
        return sizeof(uint64_t);
    default:
        return 0;
    }
}

static void bind_spec(struct parser *parser, const struct option_spec *spec, void *member) {
    struct binding binding = {.action = ACTION_STORE, .spec = spec, .member = member};
    binding.argument = spec->kind == OPTION_OPTIONAL ? optional_argument
                       : spec->value                 ? required_argument
                                                     : no_argument;
    if (member)
        memcpy(&binding.initial, member, restored_size(spec->kind));
    if (spec->letter)
        bind_letter(parser, binding, spec->letter);
    if (spec->name)
        bind_name(parser, binding, spec->name);
}

static void bind_perf_options(struct parser *parser, const struct perf_options *list,
                              enum action action) {
    for (; list && list->spellings; list++) {
        AUTO_FREE char *copy = str_copy(list->spellings);
        AUTO_VEC string_vec words = str_split(copy, " ");
        VEC_EACH (word, &words) {
            struct binding binding = {.action = action, .reason = list->reason};
            // Whatever follows a refused option, the error is the refusal.
            binding.argument = action == ACTION_REFUSE || str_ends(*word, "[=]") ? optional_argument
                               : str_ends(*word, "=")                            ? required_argument
                                                                                 : no_argument;
            AUTO_FREE char *bare = str_copy_n(*word, strcspn(*word, "[="));
            if (str_starts(bare, "--"))
                bind_name(parser, binding, bare + 2);
            else
                bind_letter(parser, binding, bare[1]);
        }
    }
}

// Last, so that an option that is declared with such a name keeps it.
static void bind_negations(struct parser *parser) {
    for (size_t i = 0, count = parser->by_name.count; i < count; i++) {
        struct binding binding = parser->by_name.items[i];
        AUTO_FREE char *opposite = str_starts(binding.name, "no-")
                                       ? str_copy(binding.name + 3)
                                       : str_format("no-%s", binding.name);
        binding.action = binding.spec ? ACTION_NEGATE : ACTION_ACCEPT;
        binding.argument = no_argument;
        bind_name(parser, binding, opposite);
    }
}

static void parser_init(struct parser *parser, const struct command *command, void *values) {
    *parser = (struct parser){.command = command};
    output_str(&parser->letters, command->options_first ? "+:" : ":");
    for (const struct option_group *group = command->groups; group && group->specs; group++)
        for (const struct option_spec *spec = group->specs; spec->letter || spec->name; spec++)
            bind_spec(parser, spec, values ? (char *)values + group->offset + spec->offset : NULL);
    bind_perf_options(parser, command->accepted, ACTION_ACCEPT);
    bind_perf_options(parser, command->refused, ACTION_REFUSE);
    bind_negations(parser);
    bind_perf_options(parser, PERF_OPTIONS({"-h --help", NULL}), ACTION_HELP);
    vec_push(&parser->long_options, (struct option){0});
}

// What stands between the values of a repeated option; 0 if the last one counts.
static char joiner_of(const struct option_spec *spec) {
    if (spec->kind != OPTION_TEXT)
        return 0;
    bool is_list = str_equal(spec->value, "LIST") || str_equal(spec->value, "KEYS") ||
                   str_ends(spec->value, ",...");
    return is_list ? ',' : str_equal(spec->value, "PATTERN") ? '|' : 0;
}

// A copy that stands in for a word of argv, and so lasts as long: until the program exits.
static const char *lasting_word(const char *text) {
    static struct arena words;
    return arena_string(&words, text, strlen(text));
}

static const char *join_words(const char *first, char joiner, const char *second) {
    AUTO_FREE char *text = str_format("%s%c%s", first, joiner, second);
    return lasting_word(text);
}

static bool was_given(const struct parser *parser, const void *member) {
    VEC_EACH (given, &parser->given)
        if (*given == member)
            return true;
    return false;
}

static struct error *store(struct parser *parser, const struct binding *binding,
                           const char *value) {
    void *member = binding->member;
    const char **text = member;
    bool is_repeat = was_given(parser, member);
    if (!is_repeat)
        vec_push(&parser->given, member);
    char *end;
    switch (binding->spec->kind) {
    case OPTION_FLAG:
        *(bool *)member = true;
        break;
    case OPTION_TOGGLE:
        *(enum toggle *)member = TOGGLE_ON;
        break;
    case OPTION_COUNT:
        ++*(unsigned *)member;
        break;
    case OPTION_TEXT:
    case OPTION_PATH:
    case OPTION_OPTIONAL:
        *text = is_repeat && *text && joiner_of(binding->spec)
                    ? join_words(*text, joiner_of(binding->spec), value)
                    : value;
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

static void negate(const struct binding *binding) {
    enum option_kind kind = binding->spec->kind;
    if (kind == OPTION_FLAG)
        *(bool *)binding->member = false;
    else if (kind == OPTION_TOGGLE)
        *(enum toggle *)binding->member = TOGGLE_OFF;
    else if (kind == OPTION_LIST)
        ((string_vec *)binding->member)->count = 0;
    else
        memcpy(binding->member, &binding->initial, restored_size(kind));
}

static struct error *unknown_option(const struct parser *parser, const char *word) {
    const struct command *command = parser->command;
    AUTO_FREE char *hint = str_format("see 'assay %s --help'", command->name);
    if (optopt >= FIRST_LONG_CODE)
        return error_new("--%s takes no value",
                         parser->by_name.items[optopt - FIRST_LONG_CODE].name);
    if (optopt)
        return error_new("unknown option '-%c'; %s", optopt, hint);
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

// Takes the next word as a value, where it can be neither an option nor an operand.
static const char *take_free_word(const struct command *command, int argc, char **argv) {
    return !command->operands && optind < argc && argv[optind][0] != '-' ? argv[optind++] : NULL;
}

static struct error *store_values(struct parser *parser, const struct binding *binding, int argc,
                                  char **argv) {
    const struct option_spec *spec = binding->spec;
    const char *value = optarg;
    if (!value && spec->kind == OPTION_OPTIONAL) // as in perf's "-g caller"
        value = take_free_word(parser->command, argc, argv);
    TRY(store(parser, binding, value ? value : ""));
    if (spec->kind == OPTION_LIST && str_equal(spec->value, "FILE..."))
        while ((value = take_free_word(parser->command, argc, argv)))
            TRY(store(parser, binding, value));
    return NULL;
}

static struct error *apply(struct parser *parser, int code, int argc, char **argv) {
    if (code == '?')
        return unknown_option(parser, argv[optind - 1]);
    if (code == ':')
        return error_new("%s needs a value", argv[optind - 1]);
    bool is_long = code >= FIRST_LONG_CODE;
    const struct binding *binding =
        is_long ? &parser->by_name.items[code - FIRST_LONG_CODE] : &parser->by_letter[code];
    AUTO_FREE char *spelling =
        is_long ? str_format("--%s", binding->name) : str_format("-%c", code);
    switch (binding->action) {
    case ACTION_STORE:
        return error_wrap(store_values(parser, binding, argc, argv), "%s", spelling);
    case ACTION_NEGATE:
        if (binding->spec->kind == OPTION_CALL && was_given(parser, binding->member))
            return error_new("%s cannot undo an earlier option; leave that one out", spelling);
        negate(binding);
        return NULL;
    case ACTION_REFUSE:
        return error_new("%s is an option of perf %s that assay does not have: %s", spelling,
                         parser->command->name, binding->reason);
    case ACTION_HELP:
        show_help(parser->command);
    default:
        return NULL;
    }
}

static const struct binding *binding_named(const struct parser *parser, const char *name) {
    VEC_EACH (binding, &parser->by_name)
        if (binding->spec && str_equal(binding->name, name))
            return binding;
    return NULL;
}

static struct error *apply_setting(struct parser *parser, const struct configured_option *option) {
    const struct binding *binding = binding_named(parser, option->name);
    if (!binding)
        return NULL;
    if (binding->action == ACTION_NEGATE) {
        negate(binding);
        return NULL;
    }
    return error_wrap(store(parser, binding, lasting_word(option->value ? option->value : "")),
                      "the setting %s (see 'assay config')", option->setting);
}

static struct error *apply_words(struct parser *parser, const configured_option_vec *settings,
                                 int argc, char **argv) {
    VEC_EACH (setting, settings)
        if (!setting->after)
            TRY(apply_setting(parser, setting));
    parser->given.count = 0; // a list that is typed replaces the configured one

    bool has_letter[COUNT_OF(parser->by_letter)] = {0};
    AUTO_VEC string_vec typed = {0};
    const char *letters = output_string(&parser->letters);
    optind = 0;
    for (int code;
         (code = getopt_long(argc, argv, letters, parser->long_options.items, NULL)) >= 0;) {
        TRY(apply(parser, code, argc, argv));
        if (code >= FIRST_LONG_CODE)
            vec_push(&typed, parser->by_name.items[code - FIRST_LONG_CODE].name);
        else
            has_letter[code] = true;
    }
    VEC_EACH (setting, settings) {
        bool applies = has_letter[(int)setting->after];
        VEC_EACH (name, &typed)
            applies &= !str_equal(*name, setting->name);
        if (applies)
            TRY(apply_setting(parser, setting));
    }
    return NULL;
}

struct error *options_parse(const struct command *command, int *argc, char ***argv, void *values) {
    CLEANUP(parser_deinit) struct parser parser;
    parser_init(&parser, command, values);
    AUTO_CONFIG struct config config = {0};
    struct error *damage = config_read(&config, CONFIG_ALL);
    if (damage && !str_equal(command->name, "config"))
        console_say("some settings are ignored: %s", damage->message);
    error_free(damage);
    config_set_environment(&config, command->name);
    AUTO_VEC configured_option_vec settings = config_options(&config, command->name);
    TRY(apply_words(&parser, &settings, *argc, *argv));
    *argc -= optind;
    *argv += optind;
    if (*argc && !command->operands)
        return error_new("unexpected '%s'; see 'assay %s --help'", **argv, command->name);
    return NULL;
}

int options_first_operand(const struct command *command, int argc, char **argv) {
    CLEANUP(parser_deinit) struct parser parser;
    parser_init(&parser, command, NULL);
    const char *letters = output_string(&parser.letters);
    optind = 0;
    for (int code; (code = getopt_long(argc, argv, letters, parser.long_options.items, NULL)) >= 0;)
        if (code == '?' || code == ':')
            return -1;
    return optind;
}
