#include "profile/names.h"

#include <stdatomic.h>

#include "base/containers/map.h"
#include "base/containers/sort.h"
#include "profile/function_table.h"

enum {
    PLACES_PER_TASK = 512,
    STACKS_PER_TASK = 1024,
    RECENT_FUNCTIONS = 128,
    READ_AHEAD = 8,
    FRAME_BITS = 16 // of a rank, below the number of its stack
};

struct named {
    const struct place *place;
    // A location's function ids lie side by side, as stacks are spelt out by the million.
    uint32_t first_id, id_count;
};

struct names {
    const struct stacks *stacks;
    unsigned detail;
    struct workers *workers;
    struct arena arena;
    struct function_table *functions;
    VEC(struct named) locations;
    VEC(bool) is_wanted;
    u32_vec ids, wanted;
    bool has_reused;
};

// The wanted locations of one module.
struct request {
    struct module *module;
    u64_vec offsets;
    struct description *descriptions;
    struct arena frames; // of the descriptions
};

struct resolution {
    struct names *names;
    struct map requests;
    struct keyed *order; // of the requests
    struct workers *workers;
    pthread_mutex_t arena_lock;
    // By position in `wanted`.
    struct asked {
        uint32_t request_after, position; // the first is 0 for a marker
    } * asked;
    struct place *places;
};

// One task's memory of the functions that it has met, by the pointer that a module gave for their
// names. That saves hashing long names again.
struct placer {
    struct names *names;
    struct recent_function {
        struct function like;
        const struct function *function;
    } recent[RECENT_FUNCTIONS];
    size_t slots;
    uint64_t rank; // of the location at hand
};

struct names *names_create(const struct stacks *stacks, unsigned detail, struct workers *workers) {
    struct names *names = NEW(struct names);
    names->stacks = stacks;
    names->detail = detail;
    names->workers = workers;
    names->functions = function_table_create();
    return names;
}

void names_destroy(struct names *names) {
    if (!names)
        return;
    arena_deinit(&names->arena);
    function_table_destroy(names->functions);
    vec_free(&names->locations);
    vec_free(&names->is_wanted);
    vec_free(&names->ids);
    vec_free(&names->wanted);
    free(names);
}

// Wanting.

static void make_room(struct names *names) {
    vec_resize(&names->locations, stacks_location_count(names->stacks));
    vec_resize(&names->is_wanted, names->locations.count);
}

void names_want(struct names *names, uint32_t location) {
    if (location >= names->locations.count)
        make_room(names);
    if (!names->is_wanted.items[location]) {
        names->is_wanted.items[location] = true;
        vec_push(&names->wanted, location);
    }
}

void names_want_stack(struct names *names, const struct stack *stack) {
    for (uint32_t i = 0; i < stack->depth; i++)
        names_want(names, stack->locations[i]);
}

struct survey {
    const struct stack *(*stack_at)(const void *context, size_t index);
    const void *context;
    _Atomic(uint64_t) *first; // by location: the complement of its lowest rank, or 0
};

static void survey_stacks(void *context, size_t start, size_t end, size_t worker) {
    (void)worker;
    const struct survey survey = *(struct survey *)context;
    for (size_t i = start; i < end; i++) {
        if (i + READ_AHEAD < end)
            prefetch_bytes(survey.stack_at(survey.context, i + READ_AHEAD), 128);
        const struct stack *stack = survey.stack_at(survey.context, i);
        for (uint32_t frame = 0; frame < stack->depth; frame++) {
            _Atomic(uint64_t) *first = &survey.first[stack->locations[frame]];
            uint64_t here = ~((uint64_t)i << FRAME_BITS | frame);
            uint64_t known = atomic_load_explicit(first, memory_order_relaxed);
            while (known < here && !atomic_compare_exchange_weak(first, &known, here))
                continue;
        }
    }
}

void names_want_stacks(struct names *names, size_t count,
                       const struct stack *(*stack_at)(const void *context, size_t index),
                       const void *context) {
    size_t locations = stacks_location_count(names->stacks);
    if (count <= max_u64(STACKS_PER_TASK, locations / 8)) {
        for (size_t i = 0; i < count; i++)
            names_want_stack(names, stack_at(context, i));
        return;
    }
    AUTO_FREE _Atomic(uint64_t) *first = mem_zeroed(locations, sizeof *first);
    workers_for_slices(names->workers, count, STACKS_PER_TASK, survey_stacks,
                       &(struct survey){stack_at, context, first});
    AUTO_VEC VEC(struct keyed) seen = {0};
    vec_reserve(&seen, locations);
    for (size_t id = 0; id < locations; id++)
        if (first[id])
            vec_push(&seen, (struct keyed){~first[id], {.number = id}});
    sort_keyed(seen.items, seen.count);
    VEC_EACH (location, &seen)
        names_want(names, (uint32_t)location->number);
}

// From descriptions to places.

static const struct function *add_function(void *context, struct function like,
                                           bool is_the_modules) {
    struct placer *placer = context;
    if (!is_the_modules)
        return function_table_add(placer->names->functions, like, false, placer->rank);
    struct recent_function *recent =
        &placer->recent[hash_u64((uintptr_t)like.name) & (placer->slots - 1)];
    if (recent->like.name != like.name || recent->like.module != like.module ||
        recent->like.start != like.start || recent->like.kind != like.kind ||
        recent->like.cpumode != like.cpumode)
        *recent = (struct recent_function){
            like, function_table_add(placer->names->functions, like, true, placer->rank)};
    return recent->function;
}

static const struct description *description_at(const struct resolution *resolution, size_t at) {
    struct asked asked = resolution->asked[at];
    if (!asked.request_after)
        return marker_description();
    const struct request *request = map_at(&resolution->requests, asked.request_after - 1);
    return &request->descriptions[asked.position];
}

// A name is several pointers away, so each is followed a few places after the last.
static void prefetch_later_places(const struct resolution *resolution, size_t at, size_t end) {
    if (end - at <= READ_AHEAD)
        return;
    const struct names *names = resolution->names;
    prefetch(stacks_location(names->stacks, names->wanted.items[at + READ_AHEAD]));
    prefetch(description_at(resolution, at + READ_AHEAD)->frames);
    prefetch_bytes(description_at(resolution, at + READ_AHEAD / 2)->frames->function, 128);
}

static struct frame *take_frames(struct resolution *resolution, size_t count) {
    HOLD_LOCK(&resolution->arena_lock);
    return arena_take(&resolution->names->arena, count * sizeof(struct frame));
}

static void make_places(struct resolution *resolution, size_t start, size_t end) {
    size_t frame_count = 0;
    for (size_t i = start; i < end; i++)
        frame_count += description_at(resolution, i)->frame_count;
    struct frame *frames = take_frames(resolution, frame_count);
    for (size_t i = start; i < end; i++) {
        uint32_t count = description_at(resolution, i)->frame_count;
        resolution->places[i] = (struct place){.frames = frames, .frame_count = count};
        frames += count;
    }
}

static void fill_places(void *context, size_t start, size_t end, size_t worker) {
    (void)worker;
    struct resolution *resolution = context;
    struct names *names = resolution->names;
    make_places(resolution, start, end);
    struct placer placer;
    placer.names = names;
    placer.slots = end - start < RECENT_FUNCTIONS ? 1 : RECENT_FUNCTIONS;
    memset(placer.recent, 0, placer.slots * sizeof *placer.recent);
    for (placer.rank = start; placer.rank < end; placer.rank++) {
        prefetch_later_places(resolution, placer.rank, end);
        place_fill(&resolution->places[placer.rank],
                   stacks_location(names->stacks, names->wanted.items[placer.rank]),
                   description_at(resolution, placer.rank),
                   (struct function_keeper){add_function, &placer});
    }
}

// Resolving.

static void describe_request(void *context, size_t index, size_t worker) {
    (void)worker;
    struct resolution *resolution = context;
    struct request *request = map_at(&resolution->requests, resolution->order[index].number);
    request->descriptions = NEW_ARRAY(struct description, request->offsets.count);
    module_describe(request->module, request->offsets.items, request->offsets.count,
                    resolution->names->detail, resolution->workers, &request->frames,
                    request->descriptions);
}

// The largest first, so that the workers end together.
static void describe_requests(struct resolution *resolution) {
    size_t count = resolution->requests.count;
    AUTO_FREE struct keyed *order = resolution->order = NEW_ARRAY(struct keyed, count);
    for (size_t i = 0; i < count; i++) {
        const struct request *request = map_at(&resolution->requests, i);
        order[i] = (struct keyed){~(uint64_t)request->offsets.count, {.number = i}};
    }
    sort_keyed(order, count);
    workers_for(resolution->workers, count, describe_request, resolution);
}

static void gather_requests(struct resolution *resolution) {
    const struct names *names = resolution->names;
    struct request *request = NULL;
    uint32_t request_after = 0;
    for (size_t i = 0; i < names->wanted.count; i++) {
        if (i + 2 * READ_AHEAD < names->wanted.count)
            prefetch(stacks_location(names->stacks, names->wanted.items[i + 2 * READ_AHEAD]));
        const struct location *location = stacks_location(names->stacks, names->wanted.items[i]);
        if (!location_is_code(location))
            continue;
        if (!request || request->module != location->module) { // neighbours mostly agree
            request = map_upsert(&resolution->requests, &location->module, NULL);
            request_after = map_position(&resolution->requests, request) + 1;
        }
        resolution->asked[i] = (struct asked){request_after, (uint32_t)request->offsets.count};
        vec_push(&request->offsets, location_named_offset(location));
    }
}

// In the order in which they were wanted, so that functions get the same ids in every run.
static void number_functions(struct names *names, const struct place *places) {
    for (size_t i = 0; i < names->wanted.count; i++) {
        const struct place *place = &places[i];
        if (i + 4 * READ_AHEAD < names->wanted.count)
            prefetch_bytes(place[4 * READ_AHEAD].frames->function, sizeof(struct function) + 1);
        names->locations.items[names->wanted.items[i]] =
            (struct named){place, (uint32_t)names->ids.count, place->frame_count};
        names->has_reused |= place->is_reused;
        function_table_number(names->functions, place_symbol(place));
        for (uint32_t j = 0; j < place->frame_count; j++)
            vec_push(&names->ids,
                     function_table_number(names->functions, place->frames[j].function));
    }
}

static void resolve_wanted(struct names *names, struct workers *workers) {
    size_t count = names->wanted.count;
    if (!count)
        return;
    AUTO_FREE struct asked *asked = NEW_ARRAY(struct asked, count);
    struct resolution resolution = {.names = names,
                                    .requests = MAP_OF(struct request, module),
                                    .workers = workers,
                                    .arena_lock = PTHREAD_MUTEX_INITIALIZER,
                                    .asked = asked,
                                    .places =
                                        arena_take(&names->arena, count * sizeof(struct place))};
    gather_requests(&resolution);
    describe_requests(&resolution);
    workers_for_slices(workers, count, PLACES_PER_TASK, fill_places, &resolution);
    number_functions(names, resolution.places);
    function_table_label(names->functions, workers);
    names->wanted.count = 0;
    MAP_EACH (struct request, each, &resolution.requests) {
        vec_free(&each->offsets);
        free(each->descriptions);
        arena_deinit(&each->frames);
    }
    map_deinit(&resolution.requests);
}

void names_resolve(struct names *names) {
    resolve_wanted(names, names->workers);
}

const struct place *names_place(struct names *names, uint32_t location) {
    if (location >= names->locations.count || !names->locations.items[location].place) {
        names_want(names, location);
        resolve_wanted(names, NULL);
    }
    return names->locations.items[location].place;
}

void names_append_functions(const struct names *names, const struct stack *stack, u32_vec *ids) {
    const struct named *all = names->locations.items;
    const uint32_t *known = names->ids.items;
    size_t count = ids->count, depth = stack->depth;
    vec_reserve(ids, count + depth);
    for (size_t i = 0; i < depth; i++) {
        const struct named named = all[stack->locations[i]];
        if (named.id_count > 1)
            vec_reserve(ids, count + named.id_count + depth - i);
        for (uint32_t j = 0; j < named.id_count; j++)
            ids->items[count++] = known[named.first_id + j];
    }
    ids->count = count;
}

bool names_has_reused(const struct names *names) {
    return names->has_reused;
}

bool names_is_reused(const struct names *names, uint32_t location) {
    return names->locations.items[location].place->is_reused;
}

uint32_t names_function_count(const struct names *names) {
    return function_table_count(names->functions);
}

const struct function *names_function(const struct names *names, uint32_t id) {
    return function_table_at(names->functions, id);
}

const struct map *names_modules(const struct names *names) {
    return function_table_modules(names->functions);
}
