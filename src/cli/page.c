#include "cli/page.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/options/analysis.h"
#include "view/page/page.h"

extern const struct command record_command;

// Only record's options can tell where its command starts: in `record ./d -- foo`, that is ./d.
static size_t command_start(const struct header *header) {
    const owned_string_vec *words = &header->command_line;
    for (size_t at = 1; at < words->count; at++) {
        if (!str_equal(words->items[at], "record"))
            continue;
        size_t count = words->count - at;
        AUTO_FREE char **argv = NEW_ARRAY(char *, count + 1);
        memcpy(argv, words->items + at, count * sizeof *argv);
        int operand = options_first_operand(&record_command, (int)count, argv);
        return operand > 0 && (size_t)operand < count ? at + (size_t)operand : 0;
    }
    return 0;
}

struct caption caption_of(const struct profile *profile, struct output *storage) {
    const struct analysis_options typed = {.filter = profile->options.filter};
    for (const struct option_spec *spec = filter_options; spec->letter || spec->name; spec++) {
        const void *member = (const char *)&typed + spec->offset;
        const char *value = spec->kind == OPTION_TEXT ? *(const char *const *)member : NULL;
        if (value && spec->help)
            output_printf(storage, "%s--%s %s", storage->size ? " " : "", spec->name, value);
    }
    return (struct caption){output_string(storage), command_start};
}

struct error *page_save_diff(const struct diff *diff, const char *path) {
    AUTO_OUTPUT struct output filters = {0};
    struct caption caption = caption_of(diff->options.sides[SIDE_NEW].profile, &filters);
    AUTO_STAGED_FILE struct staged_file file = {0};
    TRY(staged_file_open(&file, path, 0666));
    page_write_diff(diff, &caption, &file.out);
    return staged_file_commit(&file);
}
