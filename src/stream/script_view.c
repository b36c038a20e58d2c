#include "stream/script_view.h"

static bool is_shown(enum frame_view view, const struct location *location, uint64_t address,
                     const struct module *interpreter) {
    if (is_script_address(address))
        return view != FRAMES_NATIVE;
    if (view == FRAMES_NATIVE || location->kind == LOCATION_WAIT)
        return true;
    return view == FRAMES_ALL &&
           (location->module != interpreter || location->kind == LOCATION_STACK_END);
}

void script_view_apply(enum frame_view view, const struct stacks *stacks, u32_vec *locations,
                       u64_vec *addresses) {
    size_t count = locations->count, first = 1, kept = 0;
    while (first < count && !is_script_address(addresses->items[first]))
        first++;
    if (first >= count)
        return;
    const struct module *interpreter = stacks_location(stacks, locations->items[first - 1])->module;
    for (size_t i = 0; i < count; i++) {
        const struct location *location = stacks_location(stacks, locations->items[i]);
        // _start stays, though it is the interpreter's: it shows that the stack is complete.
        bool is_root = view == FRAMES_ALL && i + 1 == count;
        if (is_root || is_shown(view, location, addresses->items[i], interpreter)) {
            locations->items[kept] = locations->items[i];
            addresses->items[kept++] = addresses->items[i];
        }
    }
    locations->count = addresses->count = kept;
}
