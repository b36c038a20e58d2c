#include "profile/place.h"

#include <inttypes.h>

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

const struct description *marker_description(void) {
    static const struct source_frame no_frame = {0};
    static const struct description of_marker = {.frames = &no_frame, .frame_count = 1};
    return &of_marker;
}

static const struct function *keep_nameless(struct function_keeper keeper, struct function like,
                                            const struct location *location,
                                            const struct description *description) {
    AUTO_FREE char *name = NULL;
    if (!location_is_code(location)) {
        like.kind = FUNCTION_MARKER;
        name = marker_name(location);
    } else if (description->size) {
        like.kind = FUNCTION_STRIPPED;
        uint64_t start =
            description->link_address - (location_named_offset(location) - description->start);
        name = str_format("%s+0x%" PRIx64, location->module->name, start);
    } else {
        like.kind = FUNCTION_UNKNOWN;
        like.start = location->offset;
        name = str_format("0x%016" PRIx64, location->offset);
    }
    like.name = name;
    return keeper.keep(keeper.context, like, false);
}

void place_fill(struct place *place, const struct location *location,
                const struct description *description, struct function_keeper keeper) {
    uint32_t last = description->frame_count - 1;
    struct function like = {.name = description->frames[last].function,
                            .module = location->module,
                            .start = description->start,
                            .size = description->size,
                            .cpumode = (uint8_t)location->cpumode};
    const struct function *symbol = like.name ? keeper.keep(keeper.context, like, true)
                                              : keep_nameless(keeper, like, location, description);
    bool has_start = symbol->kind == FUNCTION_SYMBOL || symbol->kind == FUNCTION_STRIPPED;
    place->link_address = description->link_address + (location->kind == LOCATION_RETURN);
    place->is_reused = description->is_reused;
    place->symbol_offset = has_start ? location->offset - description->start : 0;
    like.kind = FUNCTION_INLINED;
    like.start = has_start ? like.start : location->offset;
    for (uint32_t i = 0; i <= last; i++) {
        const struct source_frame *source = &description->frames[i];
        like.name = source->function ?: "[unnamed]";
        ((struct frame *)place->frames)[i] =
            (struct frame){i < last ? keeper.keep(keeper.context, like, true) : symbol,
                           source->file, source->line};
    }
}

static const struct function *keep_in_arena(void *arena, struct function like,
                                            bool is_the_modules) {
    if (!is_the_modules)
        like.name = arena_string(arena, like.name, strlen(like.name));
    return arena_copy(arena, &like, sizeof like);
}

struct place place_alone(const struct location *location, unsigned detail, struct arena *arena) {
    struct description description = *marker_description();
    uint64_t offset = location_named_offset(location);
    if (location_is_code(location))
        module_describe(location->module, &offset, 1, detail, NULL, arena, &description);
    struct place place = {.frames =
                              arena_take(arena, description.frame_count * sizeof(struct frame)),
                          .frame_count = description.frame_count};
    place_fill(&place, location, &description, (struct function_keeper){keep_in_arena, arena});
    return place;
}
