#include "profile/filter.h"

#include "base/file.h"
#include "base/text.h"
#include "profile/pattern.h"

enum {
    LARGEST_LIST_FILE = 64 << 20,
    LONGEST_SHORT_LIST = 256
};

struct number_range {
    int64_t first, last;
};

typedef VEC(struct number_range) range_vec;

// An empty list chooses everything.
struct filter {
    struct string_pool comms, dsos, symbols;
    range_vec pids, tids, cpus;
    struct time_filter time;
    struct pattern *focus, *parent, *ignore, *ignore_callees;
    const char *symbol_part;
    bool hide_unresolved;
};

static struct error *add_names_of_file(struct string_pool *names, const char *path) {
    AUTO_OUTPUT struct output contents = {0};
    TRY(file_read(path, LARGEST_LIST_FILE, &contents));
    AUTO_FREE char *text = output_take(&contents);
    AUTO_VEC string_vec lines =
        str_split(text + (str_starts(text, "\xef\xbb\xbf") ? 3 : 0), "\r\n");
    VEC_EACH (line, &lines)
        string_pool_number(names, *line);
    return lines.count ? NULL : error_new("%s lists no names", path);
}

// As in perf, file://PATH stands for the lines of a file.
static struct error *add_name(struct string_pool *names, const char *start, size_t length) {
    AUTO_FREE char *name = str_copy_n(start, length);
    if (str_starts(name, "file://"))
        return add_names_of_file(names, name + strlen("file://"));
    if (length)
        string_pool_number(names, name);
    return NULL;
}

// A C++ name has commas of its own, so what lies between commas outside brackets counts too.
static struct error *parse_names(const char *list, struct string_pool *names) {
    if (!list)
        return NULL;
    const char *piece = list, *whole = list;
    int depth = 0;
    for (const char *at = list;; at++) {
        depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
        if (*at && *at != ',')
            continue;
        TRY(add_name(names, piece, (size_t)(at - piece)));
        if (whole != piece && depth <= 0)
            TRY(add_name(names, whole, (size_t)(at - whole)));
        if (!*at)
            return NULL;
        piece = at + 1;
        if (depth <= 0) {
            whole = piece;
            depth = 0;
        }
    }
}

static struct error *parse_ranges(const char *option, const char *list, range_vec *ranges) {
    AUTO_FREE char *copy = str_copy(list ? list : "");
    AUTO_VEC string_vec pieces = str_split(copy, ", ");
    VEC_EACH (piece, &pieces) {
        const char *dash = strchr(*piece, '-');
        AUTO_FREE char *start = str_copy_n(*piece, strcspn(*piece, "-"));
        uint64_t first, last;
        if (!parse_u64(start, &first) || !parse_u64(dash ? dash + 1 : start, &last) ||
            first > last || last > INT32_MAX)
            return error_new("%s '%s' is not a list of numbers, such as 1,4-6", option, list);
        vec_push(ranges, (struct number_range){(int64_t)first, (int64_t)last});
    }
    return NULL;
}

struct error *filter_create(const struct filter_options *options, struct filter **filter) {
    AUTO(filter) *made = NEW(struct filter);
    TRY(parse_names(options->comms, &made->comms));
    TRY(parse_names(options->dsos, &made->dsos));
    TRY(parse_names(options->symbols, &made->symbols));
    TRY(parse_ranges("--pid", options->pids, &made->pids));
    TRY(parse_ranges("--tid", options->tids, &made->tids));
    TRY(parse_ranges("--cpu", options->cpus, &made->cpus));
    TRY(pattern_create("--focus", options->focus, &made->focus));
    TRY(pattern_create("--parent", options->parent, &made->parent));
    TRY(pattern_create("--ignore", options->ignore, &made->ignore));
    TRY(pattern_create("--ignore-callees", options->ignore_callees, &made->ignore_callees));
    made->symbol_part = options->symbol_part;
    made->hide_unresolved = options->hide_unresolved;
    if (options->time)
        TRY(time_filter_parse(&made->time, options->time));
    *filter = TAKE(made);
    return NULL;
}

void filter_destroy(struct filter *filter) {
    if (!filter)
        return;
    string_pool_deinit(&filter->comms);
    string_pool_deinit(&filter->dsos);
    string_pool_deinit(&filter->symbols);
    vec_free(&filter->pids);
    vec_free(&filter->tids);
    vec_free(&filter->cpus);
    time_filter_deinit(&filter->time);
    pattern_destroy(filter->focus);
    pattern_destroy(filter->parent);
    pattern_destroy(filter->ignore);
    pattern_destroy(filter->ignore_callees);
    free(filter);
}

struct error *filter_begin_recording(struct filter *filter, const char *path) {
    return time_filter_begin_recording(&filter->time, path);
}

static bool has_number(const range_vec *ranges, int32_t number) {
    VEC_EACH (range, ranges)
        if (number >= range->first && number <= range->last)
            return true;
    return !ranges->count;
}

static bool has_name(const struct string_pool *names, const char *name) {
    return !names->strings.count || (name && string_pool_has(names, name));
}

bool filter_keeps_moment(const struct filter *filter, uint64_t time, int32_t cpu) {
    return has_number(&filter->cpus, cpu) && filter_clip(filter, &(struct time_range){time, time});
}

bool filter_clip(const struct filter *filter, struct time_range *range) {
    return time_filter_clip(&filter->time, range);
}

uint64_t filter_chosen_ns(const struct filter *filter, struct time_range whole) {
    uint64_t length = 0;
    for (struct time_range part = whole; part.start < whole.end && filter_clip(filter, &part);
         part = (struct time_range){part.end, whole.end})
        length += part.end - part.start;
    return length;
}

bool filter_keeps_time(const struct filter *filter, const struct stream_item *item) {
    if (!item->is_wait)
        return filter_keeps_moment(filter, item->record.time, item->cpu);
    struct time_range range = wait_range(item);
    return has_number(&filter->cpus, item->cpu) && filter_clip(filter, &range);
}

bool filter_keeps_thread(const struct filter *filter, const char *comm, int32_t pid, int32_t tid) {
    return has_name(&filter->comms, comm) && has_number(&filter->pids, pid) &&
           has_number(&filter->tids, tid);
}

// By its name, its path, or the end of its path, as a report shows namesakes.
static bool has_module(const struct string_pool *names, const struct module *module) {
    const char *path = module->identity.path;
    if (has_name(names, module->name) || has_name(names, path))
        return true;
    while ((path = strchr(path, '/')))
        if (has_name(names, ++path))
            return true;
    return false;
}

// Trying every spelling takes time for each name, so a long list must use those that reports show.
static bool has_function(const struct string_pool *names, const struct function *function) {
    if (has_name(names, function->name) || has_name(names, function->label) ||
        has_name(names, function->linkage_name))
        return true;
    for (size_t i = 0; names->strings.count <= LONGEST_SHORT_LIST && i < names->strings.count; i++)
        if (function_is_called(function, names->strings.items[i]))
            return true;
    return false;
}

bool filter_keeps_function(const struct filter *filter, const struct function *function) {
    if (filter->hide_unresolved &&
        (function->kind == FUNCTION_STRIPPED || function->kind == FUNCTION_UNKNOWN))
        return false;
    if (filter->symbol_part && !strstr(function->name, filter->symbol_part) &&
        !strstr(function->label, filter->symbol_part))
        return false;
    return has_module(&filter->dsos, function->module) && has_function(&filter->symbols, function);
}

static bool chooses_stacks(const struct filter *filter) {
    return filter->focus || filter->parent || filter->ignore;
}

bool filter_chooses_functions(const struct filter *filter) {
    return filter->dsos.strings.count || filter->symbols.strings.count || filter->symbol_part ||
           filter->hide_unresolved || chooses_stacks(filter);
}

static bool keeps_stack(const struct filter *filter, const struct names *names,
                        const uint32_t *functions, uint32_t depth) {
    return (!filter->focus || pattern_find(filter->focus, names, functions, depth) < depth) &&
           (!filter->parent || pattern_find(filter->parent, names, functions, depth) < depth) &&
           (!filter->ignore || pattern_find(filter->ignore, names, functions, depth) == depth);
}

bool filter_keeps_frames(const struct filter *filter, const struct names *names,
                         const uint32_t *functions, uint32_t depth, uint32_t self) {
    return filter_keeps_function(filter, names_function(names, functions[self])) &&
           keeps_stack(filter, names, functions, depth);
}

void filter_forget_functions(struct filter *filter) {
    pattern_forget(filter->focus);
    pattern_forget(filter->parent);
    pattern_forget(filter->ignore);
    pattern_forget(filter->ignore_callees);
}

bool filter_cuts_callees(const struct filter *filter) {
    return filter->ignore_callees;
}

const struct stack *filter_cut_callees(const struct filter *filter, struct names *names,
                                       struct stacks *stacks, const struct stack *stack) {
    uint32_t first = stack->depth - 1;
    while (first && !pattern_matches(filter->ignore_callees,
                                     place_symbol(names_place(names, stack->locations[first]))))
        first--;
    const uint32_t *kept = stack->locations + first;
    uint32_t depth = stack->depth - first;
    return depth == 1 ? stacks_alone(stacks, *kept)
                      : stacks_intern(stacks, kept, depth, stacks_hash(kept, depth));
}

bool filter_keeps(const struct filter *filter, const struct stream_item *item,
                  struct names *names) {
    if (!filter_keeps_time(filter, item) ||
        !filter_keeps_thread(filter, item->comm, item->pid, item->tid))
        return false;
    if (!filter_chooses_functions(filter) || !item->stack)
        return true;
    if (!filter_keeps_function(filter, place_symbol(names_place(names, item->stack->locations[0]))))
        return false;
    AUTO_VEC u32_vec functions = {0};
    for (uint32_t i = 0; chooses_stacks(filter) && i < item->stack->depth; i++) {
        const struct place *place = names_place(names, item->stack->locations[i]);
        for (uint32_t j = 0; j < place->frame_count; j++)
            vec_push(&functions, place->frames[j].function->id);
    }
    return keeps_stack(filter, names, functions.items, (uint32_t)functions.count);
}
