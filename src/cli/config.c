#include "cli/config.h"

#include <ctype.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

#define SYSTEM_FILE "/etc/perfconfig"
#define BLANKS " \t\r"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    LARGEST_FILE = 1 << 20
};

// One line of a file, understood.
struct line {
    const char *start, *end;   // the end is past the newline
    struct output section;     // the one that the line is in
    struct output name, value; // `name` is empty unless it sets something
};

static void line_deinit(struct line *line) {
    output_deinit(&line->section);
    output_deinit(&line->name);
    output_deinit(&line->value);
}

static const char *take_name(const char *at, struct output *name) {
    for (; isalnum((unsigned char)*at) || (*at && strchr("-_.", *at)); at++)
        output_char(name, (char)tolower((unsigned char)*at));
    return at + strspn(at, BLANKS);
}

static bool ends_line(char c) {
    return strchr("\n#;", c);
}

// Blanks at the end are dropped, unless they are quoted.
static bool take_value(const char *at, struct output *value) {
    bool quoted = false;
    size_t kept = 0;
    for (; *at && *at != '\n' && (quoted || !ends_line(*at)); at++) {
        bool escaped = *at == '\\' && at[1] && at[1] != '\n';
        at += escaped;
        if (*at == '"' && !escaped)
            quoted = !quoted;
        else
            output_char(value, *at);
        if (quoted || !strchr(BLANKS, *at))
            kept = value->size;
    }
    value->size = kept;
    return !quoted;
}

// Reads the line at line->end. False if it makes no sense.
static bool next_line(struct line *line) {
    const char *at = line->start = line->end;
    line->end = at + strcspn(at, "\n");
    line->end += *line->end == '\n';
    line->name.size = line->value.size = 0;
    at += strspn(at, BLANKS);
    if (*at == '[') {
        line->section.size = 0;
        at = take_name(at + 1, &line->section);
        if (*at == '"') { // [man "viewer"]
            size_t length = strcspn(at + 1, "\"\n");
            output_printf(&line->section, ".%.*s", (int)length, at + 1);
            at += 1 + length + (at[1 + length] == '"');
        }
        return *at == ']' && ends_line(at[1 + strspn(at + 1, BLANKS)]);
    }
    if (ends_line(*at))
        return true;
    output_printf(&line->name, "%s.", output_string(&line->section));
    at = take_name(at, &line->name);
    if (*at == '=')
        return take_value(at + 1 + strspn(at + 1, BLANKS), &line->value);
    output_str(&line->value, "true");
    return ends_line(*at);
}

void config_deinit(struct config *config) {
    vec_free(&config->settings);
    string_pool_deinit(&config->texts);
}

static struct config_entry *find_setting(const struct config *config, const char *name) {
    VEC_EACH (setting, &config->settings)
        if (strcasecmp(setting->name, name) == 0)
            return setting;
    return NULL;
}

const char *config_value(const struct config *config, const char *name) {
    const struct config_entry *setting = find_setting(config, name);
    return setting ? setting->value : NULL;
}

// A file can say where to write, so another user's is not obeyed, as under sudo.
static struct error *load(const char *path, struct output *contents) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    if (status.st_uid && status.st_uid != geteuid())
        return error_new("%s belongs to another user", path);
    return file_read(path, LARGEST_FILE, contents);
}

static struct error *read_file(struct config *config, const char *path) {
    AUTO_OUTPUT struct output contents = {0};
    TRY(load(path, &contents));
    CLEANUP(line_deinit) struct line line = {.end = output_string(&contents)};
    line.end += str_starts(line.end, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    for (size_t number = 1; *line.end; number++) {
        if (!next_line(&line))
            return error_new("line %zu of %s is neither [SECTION] nor NAME = VALUE", number, path);
        if (!line.name.size)
            continue;
        struct config_entry setting = {
            string_pool_intern(&config->texts, output_string(&line.name)),
            string_pool_intern(&config->texts, output_string(&line.value))};
        struct config_entry *earlier = find_setting(config, setting.name);
        if (earlier)
            *earlier = setting;
        else
            vec_push(&config->settings, setting);
    }
    return NULL;
}

// NULL if there is no home.
static char *path_of(enum config_scope scope) {
    const char *chosen = getenv("PERF_CONFIG"), *home = getenv("HOME");
    if (scope == CONFIG_ALL && chosen)
        return str_copy(chosen);
    return scope == CONFIG_SYSTEM ? str_copy(SYSTEM_FILE)
           : home && *home        ? str_format("%s/.perfconfig", home)
                                  : NULL;
}

static bool is_false(const char *value) {
    return !*value || str_equal(value, "0") || strcasecmp(value, "false") == 0 ||
           strcasecmp(value, "no") == 0 || strcasecmp(value, "off") == 0;
}

static bool is_switched_off_by(const char *variable) {
    const char *value = getenv(variable);
    return value && !is_false(value);
}

struct error *config_read(struct config *config, enum config_scope scope) {
    bool both = scope == CONFIG_ALL && !getenv("PERF_CONFIG");
    if (both && !is_switched_off_by("PERF_CONFIG_NOSYSTEM"))
        TRY(read_file(config, SYSTEM_FILE));
    AUTO_FREE char *path = path_of(scope);
    return !path || (both && is_switched_off_by("PERF_CONFIG_NOGLOBAL")) ? NULL
                                                                         : read_file(config, path);
}

static void write_setting(struct output *out, const char *key, const char *value) {
    const char *quote = strpbrk(value, "#;" BLANKS) ? "\"" : "";
    output_printf(out, "\t%s = %s", key, quote);
    for (; *value; value++)
        output_printf(out, "%s%c", strchr("\"\\", *value) ? "\\" : "", *value);
    output_printf(out, "%s\n", quote);
}

struct error *config_write(enum config_scope scope, const char *name, const char *value) {
    AUTO_OUTPUT struct output wanted = {0};
    const char *rest = take_name(name, &wanted), *dot = strchr(output_string(&wanted), '.');
    if (*rest || !dot || dot == wanted.data || !dot[1] || strchr(value, '\n'))
        return error_new("'%s' is not SECTION.NAME, or its value is not one line", name);
    AUTO_FREE char *section = str_copy_n(wanted.data, (size_t)(dot - wanted.data));
    AUTO_FREE char *path = path_of(scope);
    if (!path)
        return error_new("HOME is not set, so there is no ~/.perfconfig");
    AUTO_OUTPUT struct output contents = {0};
    TRY(load(path, &contents));
    if (contents.size && contents.data[contents.size - 1] != '\n')
        output_char(&contents, '\n');

    // The new line replaces the last one that sets the name, or else ends the section.
    CLEANUP(line_deinit) struct line line = {.end = output_string(&contents)};
    line.end += str_starts(line.end, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    const char *cut = NULL, *resume = NULL;
    while (*line.end) {
        next_line(&line);
        if (str_equal(output_string(&line.name), wanted.data)) {
            cut = line.start;
            resume = line.end;
        } else if (cut == resume && str_equal(output_string(&line.section), section) &&
                   (line.name.size || !cut)) {
            cut = resume = line.end;
        }
    }
    struct stat status;
    AUTO_STAGED_FILE struct staged_file file = {0};
    TRY(staged_file_open(&file, path, stat(path, &status) == 0 ? status.st_mode & 0777 : 0666));
    output_bytes(&file.out, contents.data, cut ? (size_t)(cut - contents.data) : contents.size);
    if (!cut)
        output_printf(&file.out, "[%s]\n", section);
    write_setting(&file.out, dot + 1, value);
    output_str(&file.out, resume ? resume : "");
    return staged_file_commit(&file);
}

static void add_flags(const struct config *config, const char *command,
                      configured_option_vec *options) {
    static const struct {
        const char *setting, *command, *if_true, *if_false;
    } flags[] = {{"report.children", "report", "children", "no-children"},
                 {"report.group", "report", NULL, "no-group"},
                 {"report.skip-empty", "report", "skip-empty", NULL},
                 {"top.children", "top", NULL, "no-children"},
                 {"annotate.hide_src_code", "annotate", "no-source", NULL},
                 {"annotate.show_nr_samples", "annotate", "show-nr-samples", NULL},
                 {"stat.big-num", "stat", NULL, "no-big-num"},
                 {"stat.no-csv-summary", "stat", "no-csv-summary", NULL},
                 {"tui.report", "report", NULL, "stdio"}};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        const char *value = config_value(config, flags[i].setting);
        const char *name = !value ? NULL : is_false(value) ? flags[i].if_false : flags[i].if_true;
        if (name && str_equal(command, flags[i].command))
            vec_push(options,
                     (struct configured_option){.setting = flags[i].setting, .name = name});
    }
}

static void add_values(struct config *config, const char *command, configured_option_vec *options) {
    static const struct {
        const char *setting, *commands, *name, *prefix;
    } values[] = {
        {"report.sort_order", " report ", "sort", ""},
        {"report.percent-limit", " report ", "percent-limit", ""},
        {"hist.percentage", " report top diff ", "percentage", ""},
        {"call-graph.print-type", " report ", "configured-call-graph", ""},
        {"call-graph.order", " report ", "configured-call-graph", ""},
        {"call-graph.threshold", " report ", "configured-call-graph", ""},
        {"call-graph.print-limit", " report ", "configured-call-graph", "limit="},
        {"annotate.disassembler_style", " annotate report top ", "disassembler-style", ""},
        {"diff.compute", " diff ", "compute", ""},
        {"diff.order", " diff ", "order", ""}};
    AUTO_FREE char *spaced = str_format(" %s ", command);
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        const char *value = config_value(config, values[i].setting);
        if (!value || !strstr(values[i].commands, spaced))
            continue;
        AUTO_FREE char *whole = str_format("%s%s", values[i].prefix, value);
        vec_push(options, (struct configured_option){values[i].setting, values[i].name,
                                                     string_pool_intern(&config->texts, whole), 0});
    }
}

// What -g means.
static void add_stack_mode(struct config *config, const char *command,
                           configured_option_vec *options) {
    if (!str_equal(command, "record") && !str_equal(command, "top"))
        return;
    const char *setting = *command == 'r' ? "record.call-graph" : "top.call-graph";
    if (!config_value(config, setting))
        setting = "call-graph.record-mode";
    const char *mode = config_value(config, setting);
    const char *size = config_value(config, "call-graph.dump-size");
    if (!mode)
        return;
    AUTO_FREE char *value =
        size && str_equal(mode, "dwarf") ? str_format("%s,%s", mode, size) : str_copy(mode);
    vec_push(options, (struct configured_option){setting, "call-graph",
                                                 string_pool_intern(&config->texts, value), 'g'});
}

configured_option_vec config_options(struct config *config, const char *command) {
    configured_option_vec options = {0};
    add_flags(config, command, &options);
    add_values(config, command, &options);
    add_stack_mode(config, command, &options);
    return options;
}

void config_set_environment(const struct config *config, const char *command) {
    AUTO_FREE char *name = str_format("pager.%s", command);
    const char *cache = config_value(config, "buildid.dir"), *pages = config_value(config, name);
    if (cache && *cache)
        setenv("PERF_BUILDID_DIR", cache, 0);
    if (pages && is_false(pages))
        setenv("PERF_PAGER", "", 1);
}
