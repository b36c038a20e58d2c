#include "view/script/selection.h"

#include <ctype.h>

#include "base/text.h"

enum {
    SHORTEST_BARE_ADDRESS = 8 // that starts with a letter: "add" and "face" are functions
};

static bool parse_address(const char *word, uint64_t *address) {
    char *end;
    *address = strtoull(word, &end, 16);
    return !*end && (isdigit((unsigned char)*word) || end - word >= SHORTEST_BARE_ADDRESS);
}

bool symbols_have_address(const char *list) {
    AUTO_FREE char *copy = str_copy(list);
    AUTO_VEC string_vec words = str_split(copy, ",");
    uint64_t address;
    VEC_EACH (word, &words)
        if (parse_address(*word, &address))
            return true;
    return false;
}

static struct error *find_event(const struct header *header, const char *name,
                                const struct event **found) {
    struct suggestion nearest = {.typed = name};
    VEC_EACH (event, &header->events) {
        *found = *event;
        if (str_equal((*event)->name, name))
            return NULL;
        suggestion_offer(&nearest, (*event)->name);
    }
    return suggestion_error(&nearest, "event", "'assay evlist' names those of the recording");
}

struct error *selection_init(struct selection *selection, const struct selection_options *options,
                             const struct header *header) {
    *selection = (struct selection){.options = options, .is_off = options->on_event};
    if (options->symbols) {
        selection->text = str_copy(options->symbols);
        selection->symbols = str_split(selection->text, ",");
    }
    if (options->on_event)
        TRY(find_event(header, options->on_event, &selection->on));
    return options->off_event ? find_event(header, options->off_event, &selection->off) : NULL;
}

void selection_deinit(struct selection *selection) {
    free(selection->text);
    vec_free(&selection->symbols);
}

static bool is_at_symbol(const struct selection *selection, const struct stream_item *sample,
                         struct names *names) {
    uint64_t address, range = max_u64(selection->options->address_range, 1);
    VEC_EACH (word, &selection->symbols)
        if (parse_address(*word, &address)
                ? sample->ip - address < range
                : function_is_called(place_symbol(names_place(names, sample->stack->locations[0])),
                                     *word))
            return true;
    return !selection->symbols.count;
}

bool selection_keeps(struct selection *selection, const struct stream_item *sample,
                     struct names *names) {
    bool switches = sample->event == (selection->is_off ? selection->on : selection->off);
    selection->is_off ^= switches;
    return (switches ? selection->options->shows_on_off : !selection->is_off) &&
           is_at_symbol(selection, sample, names);
}
