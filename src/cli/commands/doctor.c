#include <inttypes.h>

#include "base/text.h"
#include "cli/console.h"
#include "cli/options/options.h"
#include "events/open/diagnosis.h"
#include "view/json.h"

struct doctor_options {
    bool json;
};

static bool has_same_obstacle(const struct finding *a, const struct finding *b) {
    return a->obstacle && b->obstacle && str_equal(a->obstacle->message, b->obstacle->message);
}

// Findings with one cause stand together above it.
static void print_text(struct output *out, const struct diagnosis *diagnosis, bool colour) {
    const char *yes = colour ? "\033[32myes\033[m" : "yes",
               *no = colour ? "\033[31mno\033[m " : "no ";
    output_str(out, "On this machine, can you\n\n");
    VEC_EACH (finding, &diagnosis->findings) {
        output_printf(out, "  %s  %s\n", finding->obstacle ? no : yes, finding->title);
        if (!finding->obstacle ||
            (finding != vec_last(&diagnosis->findings) && has_same_obstacle(finding, finding + 1)))
            continue;
        AUTO_FREE char *message = str_copy(finding->obstacle->message);
        AUTO_VEC string_vec cause_and_cure = str_split(message, ";");
        VEC_EACH (part, &cause_and_cure) {
            output_str(out, "         ");
            output_text(out, *part + strspn(*part, " "));
            output_char(out, '\n');
        }
    }
    output_str(out, "\nSettings\n\n");
    VEC_EACH (setting, &diagnosis->settings) {
        if (setting->value == INT64_MAX)
            output_printf(out, "  %-35s unlimited\n", setting->name);
        else
            output_printf(out, "  %-35s %" PRId64 "\n", setting->name, setting->value);
    }
}

static void print_json(struct output *out, const struct diagnosis *diagnosis) {
    struct json json = {.out = out};
    json_object(&json, NULL);
    json_object(&json, "checks");
    VEC_EACH (finding, &diagnosis->findings) {
        json_object(&json, finding->key);
        json_bool(&json, "possible", !finding->obstacle);
        json_string(&json, "reason", finding->obstacle ? finding->obstacle->message : NULL);
        json_end_object(&json);
    }
    json_end_object(&json);
    json_object(&json, "settings");
    VEC_EACH (setting, &diagnosis->settings) {
        if (setting->value == INT64_MAX)
            json_null(&json, setting->name);
        else
            json_i64(&json, setting->name, setting->value);
    }
    json_end_object(&json);
    json_end_object(&json);
    json_finish(&json);
}

extern const struct command doctor_command;

static int run(int argc, char **argv) {
    struct doctor_options options = {0};
    struct error *error = options_parse(&doctor_command, &argc, &argv, &options);
    if (error)
        return exit_status(error);
    AUTO_DIAGNOSIS struct diagnosis diagnosis;
    diagnosis_init(&diagnosis, &real_kernel);
    AUTO_OUTPUT struct output out = console_stdout();
    if (options.json)
        print_json(&out, &diagnosis);
    else
        print_text(&out, &diagnosis, console_has_colour());
    return exit_status(output_flush(&out)) || diagnosis.findings.items[0].obstacle;
}

static const struct option_spec specs[] = {
    OPTION(0, "json", FLAG, struct doctor_options, json, NULL, "print JSON"),
    {0},
};

static const struct option_group groups[] = {{"Options", specs, 0}, {0}};

const struct command doctor_command = {
    .name = "doctor",
    .summary = "say what you can and cannot profile here, and why",
    .example = "assay doctor",
    .details = "It tries each thing, and names the command that would allow what was refused.\n"
               "It changes no setting. The exit status is 1 if nothing can be profiled.",
    .groups = groups,
    .run = run,
};
