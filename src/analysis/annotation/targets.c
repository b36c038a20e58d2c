#include "analysis/annotation/targets.h"

#include <inttypes.h>

#include "binary/symbols/got.h"

static int instruction_at(const void *address, const void *instruction) {
    return compare_u64(*(const uint64_t *)address,
                       ((const struct instruction *)instruction)->address);
}

static int by_address(const void *a, const void *b) {
    return compare_u64(((const struct got_entry *)a)->address,
                       ((const struct got_entry *)b)->address);
}

// "memcpy", "parse+0x20", or NULL.
static const char *name_at(struct annotation *annotation, struct module *module, uint64_t offset) {
    struct description symbol;
    module_describe(module, &offset, 1, 0, NULL, &annotation->arena, &symbol);
    const char *name = symbol.frames[symbol.frame_count - 1].function;
    if (!name)
        return NULL;
    AUTO_FREE char *inside = str_format("%s+0x%" PRIx64, name, offset - symbol.start);
    return string_pool_intern(&annotation->strings, offset == symbol.start ? name : inside);
}

static void link_direct(struct annotation *annotation, struct module *module) {
    struct instruction *first = annotation->instructions.items;
    VEC_EACH (jump, &annotation->instructions) {
        if (!jump->has_target)
            continue;
        struct instruction *target = bsearch(&jump->target, first, annotation->instructions.count,
                                             sizeof *first, instruction_at);
        if (target && jump->flow == FLOW_JUMP) {
            target->is_target = true;
            jump->target_index = (uint32_t)(target - first);
        } else {
            jump->target_name =
                name_at(annotation, module, jump->offset + (jump->target - jump->address));
        }
    }
}

// A jump into the instructions that load the target may bring another one.
static void drop_doubtful_slots(struct annotation *annotation) {
    uint64_t last_join = 0;
    VEC_EACH (instruction, &annotation->instructions) {
        if (instruction->is_target)
            last_join = instruction->address;
        if (last_join > instruction->slot_since)
            instruction->slot = 0;
    }
}

static void link_through_got(struct annotation *annotation, struct module *module) {
    AUTO_VEC VEC(struct got_entry) entries = {0};
    VEC_EACH (call, &annotation->instructions)
        if (call->slot)
            vec_push(&entries, (struct got_entry){.address = call->slot});
    vec_sort(&entries, by_address);
    size_t count = 0;
    VEC_EACH (entry, &entries)
        if (!count || entry->address != entries.items[count - 1].address)
            entries.items[count++] = *entry;
    module_resolve_got(module, entries.items, count);

    VEC_EACH (call, &annotation->instructions) {
        struct got_entry key = {.address = call->slot};
        const struct got_entry *entry =
            call->slot && count ? bsearch(&key, entries.items, count, sizeof key, by_address)
                                : NULL;
        if (entry && entry->name)
            call->target_name = string_pool_intern(&annotation->strings, entry->name);
        else if (entry && entry->offset)
            call->target_name = name_at(annotation, module, entry->offset);
    }
}

void annotation_link_targets(struct annotation *annotation, struct module *module) {
    link_direct(annotation, module);
    drop_doubtful_slots(annotation);
    link_through_got(annotation, module);
}
