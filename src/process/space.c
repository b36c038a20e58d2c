// In a recording with copied stacks, five mappings in six are nameless: the data of libraries, and
// heaps that grow. Hardly any address is ever looked for in them, so they only go into a log. One
// that covers code also goes into the tree, as a hole through which the log is seen.
#include "process/space.h"

#include "process/mapping_log.h"

enum {
    LONGEST_INHERITED_LOG = 128
};

struct space {
    struct mapping_tree *code, *jit;
    struct mapping_log nameless;
    uint32_t version, files_version;
    char apart[64]; // workers read the above while the reading thread counts references
    uint32_t references;
};

struct space *space_retain(struct space *space) {
    if (space)
        space->references++;
    return space;
}

void space_release(struct space *space) {
    if (!space || --space->references)
        return;
    mapping_tree_release(space->code);
    mapping_tree_release(space->jit);
    mapping_log_release(&space->nameless);
    free(space);
}

static struct space *begin_change(struct space **space, uint32_t version) {
    struct space *old = *space;
    if (!old || old->references > 1) {
        *space = old ? mem_copy(old, sizeof *old) : NEW(struct space);
        (*space)->references = 1;
        mapping_tree_retain((*space)->code);
        mapping_tree_retain((*space)->jit);
        mapping_log_retain(&(*space)->nameless);
        space_release(old);
    }
    (*space)->version = version;
    return *space;
}

// Or else each child might sort the same long log again.
struct space *space_fork(struct space **parent) {
    if (*parent && (*parent)->nameless.length > LONGEST_INHERITED_LOG)
        mapping_log_sort(&begin_change(parent, (*parent)->version)->nameless);
    return space_retain(*parent);
}

static bool is_nameless(const struct mapping *mapping) {
    return mapping->module->identity.kind == MODULE_NAMELESS;
}

void space_map(struct space **space, const struct mapping *mapping, uint32_t version) {
    struct space *own = begin_change(space, version);
    struct mapped_part added = {*mapping, version};
    bool changes_code = !is_nameless(mapping), changes_files = !mapping_is_anonymous(mapping);
    if (!changes_files)
        MAPPING_TREE_EACH (covered, own->code, mapping->start, mapping->end) {
            changes_code |= !is_nameless(&covered->mapping);
            changes_files |= !mapping_is_anonymous(&covered->mapping);
        }
    if (changes_files)
        own->files_version = version;
    if (changes_code)
        mapping_tree_put(&own->code, &added);
    if (is_nameless(mapping))
        mapping_log_add(&own->nameless, &added);
}

void space_map_jit(struct space **space, const struct mapping *mapping, uint32_t version) {
    mapping_tree_put(&begin_change(space, version)->jit, &(struct mapped_part){*mapping, version});
}

void space_forget_jit(struct space **space, uint32_t version) {
    if (!space_has_jit_loads(*space))
        return;
    struct space *own = begin_change(space, version);
    mapping_tree_release(TAKE(own->jit));
}

bool space_has_jit_loads(const struct space *space) {
    return space && space->jit;
}

const struct mapping *space_find_code(const struct space *space, uint64_t address) {
    if (!space)
        return NULL;
    const struct mapping *mapping = mapping_tree_find(space->code, address);
    const struct mapping *load =
        space->jit && mapping_is_anonymous(mapping) ? mapping_tree_find(space->jit, address) : NULL;
    return load ?: mapping && !is_nameless(mapping) ? mapping : NULL;
}

const struct mapping *space_find(const struct space *space, uint64_t address) {
    return space ? space_find_code(space, address) ?: mapping_log_find(&space->nameless, address)
                 : NULL;
}

uint32_t space_version(const struct space *space) {
    return space ? space->version : 0;
}

uint32_t space_files_version(const struct space *space) {
    return space ? space->files_version : 0;
}

void space_add_modules(const struct space *space, struct map *set) {
    if (!space)
        return;
    mapping_tree_add_modules(space->code, set);
    mapping_tree_add_modules(space->jit, set);
    mapping_log_add_modules(&space->nameless, set);
}

void space_list_versions(const struct space *space, u32_vec *versions) {
    if (!space)
        return;
    struct mapping_log all = space->nameless;
    mapping_log_retain(&all);
    mapping_log_sort(&all);
    MAPPING_TREE_EACH (part, space->code, 0, UINT64_MAX)
        if (!is_nameless(&part->mapping))
            mapping_tree_put(&all.sorted, part);
    MAPPING_TREE_EACH (part, all.sorted, 0, UINT64_MAX)
        vec_push(versions, part->version);
    mapping_log_release(&all);
}
