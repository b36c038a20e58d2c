// For the build, which installs what this writes. Help does not list it.
#include "base/file.h"
#include "cli/console.h"
#include "cli/help/reference.h"

static struct error *save(const char *folder, const char *name, struct output *text) {
    AUTO_FREE char *path = str_format("%s/%s", folder, name);
    AUTO_FREE char *contents = output_take(text);
    AUTO_STAGED_FILE struct staged_file file = {0};
    TRY(staged_file_open(&file, path, 0666));
    output_str(&file.out, contents);
    return staged_file_commit(&file);
}

static struct error *write_reference(const char *folder) {
    AUTO_FREE char *pages = str_format("%s/man1", folder);
    TRY(make_directories(pages, 0777));
    AUTO_OUTPUT struct output text = {0};
    manual_print_overview(&text);
    TRY(save(pages, "assay.1", &text));
    AUTO_VEC command_vec commands = listed_commands();
    VEC_EACH (command, &commands) {
        AUTO_FREE char *name = manual_name(*command);
        AUTO_FREE char *page = str_format("%s.1", name);
        manual_print(*command, &text);
        TRY(save(pages, page, &text));
    }
    completion_print_bash(&text);
    TRY(save(folder, "assay.bash", &text));
    completion_print_zsh(&text);
    return save(folder, "_assay", &text);
}

extern const struct command write_reference_command;

static int run(int argc, char **argv) {
    struct error *error = options_parse(&write_reference_command, &argc, &argv, NULL);
    if (!error)
        error = argc == 1 ? write_reference(argv[0]) : error_new("name one folder");
    return exit_status(error);
}

const struct command write_reference_command = {
    .name = "write-reference",
    .example = "assay write-reference build/reference",
    .operands = "DIR",
    .details = "Writes the manual pages, and the completions for bash and zsh.",
    .run = run,
};
