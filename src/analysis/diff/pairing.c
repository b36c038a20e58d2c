#include "analysis/diff/pairing.h"

#include "base/text.h"

void diffs_deinit(diff_vec *diffs) {
    VEC_EACH (diff, diffs)
        diff_destroy(*diff);
    vec_free(diffs);
}

static const struct profile *profile_of(const struct pairing *pairing, int side) {
    return pairing->options.sides[side].profile;
}

static bool lacks_time(const struct profile_event *event) {
    return event->total.samples && !event->total.time_ns;
}

static struct error *add_pair(diff_vec *diffs, const struct pairing *pairing,
                              const struct profile_event *old, const struct profile_event *new,
                              struct notes *notes) {
    struct diff_options options = pairing->options;
    options.sides[SIDE_OLD].event = (uint32_t)(old - profile_of(pairing, SIDE_OLD)->events.items);
    options.sides[SIDE_NEW].event = (uint32_t)(new - profile_of(pairing, SIDE_NEW)->events.items);
    bool alike = str_equal(old->name, new->name);
    bool is_time =
        profile_of(pairing, SIDE_NEW)->options.wall || new->is_wait || event_is_clock(new->event);
    if (!pairing->chose_measure)
        options.measure = alike && !is_time ? MEASURE_COUNT : MEASURE_TIME;
    if (options.measure == MEASURE_TIME && (lacks_time(old) || lacks_time(new)))
        return error_new("the samples of %s cannot be turned into time; pass --compute %s",
                         lacks_time(old) ? old->name : new->name, alike ? "count" : "share");
    if (!alike)
        notes_add(notes, "the events differ: comparing %s with %s by %s", old->name, new->name,
                  diff_measure_name(options.measure));
    vec_push(diffs, diff_create(&options));
    return NULL;
}

// "cycles" also names "cycles:u".
static bool is_chosen(const struct pairing *pairing, const struct profile_event *event) {
    const char *wanted = pairing->event;
    return !wanted || (str_starts(event->name, wanted) && strchr(":", event->name[strlen(wanted)]));
}

static const struct profile_event *event_named(const struct profile *profile, const char *name) {
    VEC_EACH (event, &profile->events)
        if (str_equal(event->name, name))
            return event;
    return NULL;
}

static const struct profile_event *first_chosen(const struct pairing *pairing, int side) {
    VEC_EACH (event, &profile_of(pairing, side)->events)
        if (event->total.samples && is_chosen(pairing, event))
            return event;
    return NULL;
}

static struct error *check_samples(const struct pairing *pairing, int side) {
    const struct profile *profile = profile_of(pairing, side);
    if (!first_chosen(pairing, side))
        return error_new("%s has no samples%s%s", profile->recordings.items[0].name,
                         pairing->event ? " of " : "", pairing->event ? pairing->event : "");
    VEC_EACH (recording, &profile->recordings)
        if (profile->recordings.count > 1 && !recording->tally.records[PERF_RECORD_SAMPLE])
            return error_new("%s has no samples", recording->name);
    return NULL;
}

static void note_unpaired(const struct pairing *pairing, struct notes *notes) {
    for (int side = 0; side < SIDES; side++)
        VEC_EACH (event, &profile_of(pairing, side)->events)
            if (is_chosen(pairing, event) &&
                !event_named(profile_of(pairing, SIDES - 1 - side), event->name))
                notes_add(notes, "%s is not compared: only %s has it", event->name,
                          profile_of(pairing, side)->recordings.items[0].name);
}

// A run without the event would count as one in which nothing happened.
static struct error *check_runs_agree(const struct profile *profile) {
    const struct recording *first = profile->recordings.items;
    VEC_EACH (recording, &profile->recordings) {
        bool agree = recording->header->events.count == first->header->events.count;
        for (size_t i = 0; agree && i < first->header->events.count; i++)
            agree = str_equal(recording->header->events.items[i]->name,
                              first->header->events.items[i]->name);
        if (!agree)
            return error_new("%s and %s hold different events, so they are not runs of the same "
                             "recording command",
                             first->name, recording->name);
    }
    return NULL;
}

struct error *diffs_add_pairs(diff_vec *diffs, const struct pairing *pairing, struct notes *notes) {
    if (!profile_of(pairing, SIDE_OLD)->entries.count &&
        !profile_of(pairing, SIDE_NEW)->entries.count)
        return error_new("nothing to compare: no sample was recorded, or none passed the filters");
    for (int side = 0; side < SIDES; side++) {
        TRY(check_samples(pairing, side));
        TRY(check_runs_agree(profile_of(pairing, side)));
    }
    size_t before = diffs->count;
    VEC_EACH (old, &profile_of(pairing, SIDE_OLD)->events) {
        const struct profile_event *match = event_named(profile_of(pairing, SIDE_NEW), old->name);
        if (match && is_chosen(pairing, old) && (old->total.samples || match->total.samples))
            TRY(add_pair(diffs, pairing, old, match, notes));
    }
    if (diffs->count == before)
        return add_pair(diffs, pairing, first_chosen(pairing, SIDE_OLD),
                        first_chosen(pairing, SIDE_NEW), notes);
    note_unpaired(pairing, notes);
    return NULL;
}
