#include "profile/names.h"

#include <inttypes.h>

#include "base/containers/map.h"
#include "base/containers/string_pool.h"
#include "base/text.h"
#include "binary/symbols/demangle.h"
#include "profile/labels.h"

struct named {
    const struct place *place;
    // A location's function ids lie side by side, as stacks are spelt out by the million.
    uint32_t first_id, id_count;
};

struct known_function {
    struct function_key {
        const char *name, *linkage_name;
        struct module *module;
        uint64_t start;
        uint32_t kind, cpumode;
    } key;
    const struct function *function;
};

struct names {
    const struct stacks *stacks;
    unsigned detail;
    struct workers *workers;
    struct arena arena;
    struct string_pool texts;
    // Holds each function under the pool's copy of its name, and under each pointer that a module
    // gave for that name, which saves hashing long names again.
    struct map known;
    struct labels labels;
    VEC(const struct function *) functions;
    VEC(struct named) locations;
    VEC(bool) is_wanted;
    u32_vec ids, wanted;
};

// The wanted locations of one module.
struct request {
    struct module *module;
    u64_vec offsets;
    struct description *descriptions;
    struct arena frames; // of the descriptions
    size_t taken;
};

struct resolution {
    struct names *names;
    struct map requests;
    struct workers *workers;
};

struct names *names_create(const struct stacks *stacks, unsigned detail, struct workers *workers) {
    struct names *names = NEW(struct names);
    names->stacks = stacks;
    names->detail = detail;
    names->workers = workers;
    names->known = MAP_OF(struct known_function, key);
    names->labels = (struct labels){.texts = &names->texts, .arena = &names->arena};
    return names;
}

void names_destroy(struct names *names) {
    if (!names)
        return;
    arena_deinit(&names->arena);
    string_pool_deinit(&names->texts);
    map_deinit(&names->known);
    labels_deinit(&names->labels);
    vec_free(&names->functions);
    vec_free(&names->locations);
    vec_free(&names->is_wanted);
    vec_free(&names->ids);
    vec_free(&names->wanted);
    free(names);
}

// A symbol is told from others of its name by its address. But a JIT compiles one function many
// times, and a linker may give one several stubs.
static struct function_key key_of(const struct function *function) {
    bool by_address = function->kind == FUNCTION_SYMBOL && !module_is_jit(function->module) &&
                      !module_is_script(function->module) && !str_ends(function->name, "@plt");
    return (struct function_key){function->name,   function->linkage_name,
                                 function->module, by_address ? function->start : 0,
                                 function->kind,   function->cpumode};
}

static const struct function *intern_function(struct names *names, struct function function) {
    function.name = string_pool_intern(&names->texts, function.name);
    struct function_key key = key_of(&function);
    struct known_function *known = map_upsert(&names->known, &key, NULL);
    if (!known->function) {
        function.id = (uint32_t)names->functions.count;
        struct function *added = arena_copy(&names->arena, &function, sizeof function);
        labels_add(&names->labels, added);
        known->function = added;
        vec_push(&names->functions, added);
    }
    return known->function;
}

// Inlined instances of a Rust generic stay together: there are many, and a hash tells nothing.
static const char *linkage_name_of(struct names *names, const struct function *function) {
    const char *mangled = module_linkage_name(function->module, function->name);
    if (!mangled || (function->kind == FUNCTION_INLINED && has_rust_hash(mangled)))
        return NULL;
    return string_pool_intern(&names->texts, mangled);
}

// For a name that lives as long as its module.
static const struct function *intern_lasting(struct names *names, struct function function) {
    struct function_key key = key_of(&function);
    const struct known_function *known = map_find(&names->known, &key);
    if (known)
        return known->function;
    function.linkage_name = linkage_name_of(names, &function);
    const struct function *interned = intern_function(names, function);
    ((struct known_function *)map_upsert(&names->known, &key, NULL))->function = interned;
    return interned;
}

static char *marker_name(const struct location *location) {
    if (location->kind == LOCATION_WAIT)
        return str_copy(location->offset == WAIT_PREEMPTED ? "[preempted]" : "[blocked]");
    if (location->kind == LOCATION_SKID)
        return str_copy("[skid into the kernel]");
    switch ((enum stack_end)location->offset) {
    case STACK_COPY_TOO_SHORT:
        return str_copy("[stack copy too short]");
    case STACK_NO_RULES:
        return str_format("[no unwind rules for %s]", location->module->name);
    case STACK_BINARY_MISSING:
        return str_format("[binary missing: %s]", location->module->name);
    case STACK_NO_MAPPING:
        return str_copy("[no mapping at this address]");
    case STACK_TOO_DEEP:
        return str_copy("[stack too deep]");
    case STACK_COPY_DROPPED:
        return str_copy("[no stack copy]");
    case STACK_UNREADABLE:
        return str_copy("[stack unreadable]");
    case STACK_SWITCHED:
        return str_copy("[callers on another stack]");
    default:
        return str_copy("[stack corrupt]");
    }
}

static bool is_code(const struct location *location) {
    return location->kind == LOCATION_EXACT || location->kind == LOCATION_RETURN;
}

static uint64_t offset_to_describe(const struct location *location) {
    return location->offset - (location->kind == LOCATION_RETURN);
}

static const struct function *symbol_of(struct names *names, const struct location *location,
                                        const struct description *description) {
    struct function function = {.name = description->frames[description->frame_count - 1].function,
                                .module = location->module,
                                .start = description->start,
                                .size = description->size,
                                .cpumode = (uint8_t)location->cpumode};
    if (function.name)
        return intern_lasting(names, function);
    AUTO_FREE char *name = NULL;
    if (!is_code(location)) {
        function.kind = FUNCTION_MARKER;
        name = marker_name(location);
    } else if (description->size) {
        function.kind = FUNCTION_STRIPPED;
        uint64_t start =
            description->link_address - (offset_to_describe(location) - description->start);
        name = str_format("%s+0x%" PRIx64, location->module->name, start);
    } else {
        function.kind = FUNCTION_UNKNOWN;
        function.start = location->offset;
        name = str_format("0x%016" PRIx64, location->offset);
    }
    function.name = name;
    return intern_function(names, function);
}

static void set_place(struct names *names, uint32_t id, const struct description *description) {
    const struct location *location = stacks_location(names->stacks, id);
    uint32_t count = description->frame_count;
    struct frame *frames = arena_alloc(&names->arena, count * sizeof *frames);
    struct place *place = ARENA_NEW(&names->arena, struct place);
    const struct function *symbol = symbol_of(names, location, description);
    bool has_start = symbol->kind == FUNCTION_SYMBOL || symbol->kind == FUNCTION_STRIPPED;
    *place = (struct place){frames, count,
                            description->link_address + (location->kind == LOCATION_RETURN),
                            has_start ? location->offset - description->start : 0};
    names->locations.items[id] = (struct named){place, (uint32_t)names->ids.count, count};
    for (uint32_t i = 0; i < count; i++) {
        const struct source_frame *source = &description->frames[i];
        struct function inlined = {.name = source->function ?: "[unnamed]",
                                   .module = symbol->module,
                                   .start = symbol->start,
                                   .size = symbol->size,
                                   .kind = FUNCTION_INLINED,
                                   .cpumode = symbol->cpumode};
        frames[i] = (struct frame){i + 1 < count ? intern_lasting(names, inlined) : symbol,
                                   source->file, source->line};
        vec_push(&names->ids, frames[i].function->id);
    }
}

static void set_marker(struct names *names, uint32_t id) {
    set_place(names, id,
              &(struct description){.frames = &(struct source_frame){0}, .frame_count = 1});
}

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

static void describe_request(void *context, size_t index, size_t worker) {
    (void)worker;
    struct resolution *resolution = context;
    struct request *request = map_at(&resolution->requests, index);
    request->descriptions = NEW_ARRAY(struct description, request->offsets.count);
    module_describe(request->module, request->offsets.items, request->offsets.count,
                    resolution->names->detail, resolution->workers, &request->frames,
                    request->descriptions);
}

// Neighbours are mostly of one module.
static struct request *request_for(struct resolution *resolution, struct request *last,
                                   struct module *module) {
    return last && last->module == module ? last : map_upsert(&resolution->requests, &module, NULL);
}

static void resolve_wanted(struct names *names, struct workers *workers) {
    struct resolution resolution = {names, MAP_OF(struct request, module), workers};
    struct request *request = NULL;
    VEC_EACH (id, &names->wanted) {
        const struct location *location = stacks_location(names->stacks, *id);
        if (!is_code(location))
            continue;
        request = request_for(&resolution, request, location->module);
        vec_push(&request->offsets, offset_to_describe(location));
    }
    if (workers)
        workers_for(workers, resolution.requests.count, describe_request, &resolution);
    for (size_t i = 0; !workers && i < resolution.requests.count; i++)
        describe_request(&resolution, i, 0);

    // In the order in which they were wanted, so that functions get the same ids in every run.
    VEC_EACH (id, &names->wanted) {
        const struct location *location = stacks_location(names->stacks, *id);
        if (is_code(location)) {
            request = request_for(&resolution, request, location->module);
            set_place(names, *id, &request->descriptions[request->taken++]);
        } else {
            set_marker(names, *id);
        }
    }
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
    for (uint32_t i = 0; i < stack->depth; i++) {
        const struct named *named = &names->locations.items[stack->locations[i]];
        vec_reserve(ids, ids->count + named->id_count);
        for (uint32_t j = 0; j < named->id_count; j++)
            ids->items[ids->count++] = names->ids.items[named->first_id + j];
    }
}

uint32_t names_function_count(const struct names *names) {
    return (uint32_t)names->functions.count;
}

const struct function *names_function(const struct names *names, uint32_t id) {
    return names->functions.items[id];
}
