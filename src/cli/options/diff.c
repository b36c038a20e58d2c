#include "cli/options/diff.h"

#include <inttypes.h>
#include <math.h>

#include "base/file.h"

#define DEFAULT_PERCENT_LIMIT 0.5

#define SPEC(letter, name, kind, member, value, help)                                              \
    OPTION(letter, name, kind, struct diff_common_options, member, value, help)

const struct option_spec diff_row_options[] = {
    SPEC('s', "sort", TEXT, sort, "KEYS", "match rows by comm, dso or sym (default: sym)"),
    SPEC(0, "children", FLAG, children, NULL, "include in each function the time of its callees"),
    SPEC(0, "wall", FLAG, wall, NULL, "compare wall time: on-CPU and off-CPU time together"),
    SPEC(0, "percent-limit", REAL, percent_limit, "PERCENT",
         "leave out rows below this share on both sides (default: 0.5, and 0 for --json)"),
    {0},
};

const struct option_spec diff_output_options[] = {
    SPEC(0, "json", FLAG, json, NULL, "print JSON"),
    SPEC(0, "markdown", FLAG, markdown, NULL, "print Markdown, for a pull request"),
    SPEC(0, "html", PATH, html, "FILE", "also write a differential flame graph"),
    {0},
};

struct error *diff_common_settle(const struct diff_common_options *common,
                                 struct diff_options *options, struct diff_style *style) {
    if (common->fail_above < 0)
        return error_new("--fail-above takes a percentage of 0 or more");
    if (common->json + common->markdown + !!style->separator > 1)
        return error_new("choose one of --json%s",
                         style->separator ? ", --markdown and -t" : " and --markdown");
    style->layout = common->markdown   ? GRID_MARKDOWN
                    : style->separator ? GRID_SEPARATED
                                       : GRID_COLUMNS;
    style->colour = console_has_colour();
    style->percent_limit = !isnan(common->percent_limit) ? common->percent_limit
                           : common->json                ? 0
                                                         : DEFAULT_PERCENT_LIMIT;
    options->children = common->children;
    struct sort_keys *keys = &options->keys;
    TRY(sort_keys_parse(keys, common->sort ? common->sort : "sym"));
    for (size_t i = 0; i < keys->count; i++)
        if (keys->keys[i] != SORT_COMM && keys->keys[i] != SORT_DSO && keys->keys[i] != SORT_SYMBOL)
            return error_new("two runs cannot be matched by %s; sort by comm, dso or sym",
                             sort_key_name(keys->keys[i]));
    return NULL;
}

struct error *diff_read_side(const struct diff_common_options *common, int side,
                             struct analysis *analysis, struct notes *notes) {
    VEC_EACH (path, &analysis->options.inputs)
        if (common->html && file_is_same(common->html, *path))
            return error_new("%s is a recording that is being compared; name another page",
                             common->html);
    TRY(analysis_open(analysis));
    bool needs_stacks = common->children || common->html || common->wall;
    TRY(analysis_read(analysis,
                      (struct profile_options){.stacks = needs_stacks ? STACKS_FULL : STACKS_LEAF,
                                               .wall = common->wall}));
    uint64_t lost = profile_lost(analysis->profile);
    if (lost)
        notes_add(analysis->notes,
                  "%" PRIu64 " samples were lost while recording, so its values are too low", lost);
    for (const char *note; (note = notes_take(analysis->notes));)
        notes_add(notes, "%s: %s", side == SIDE_OLD ? "old" : "new", note);
    return NULL;
}
