// An address space as a value. A copy costs nothing and never sees later changes, so a sample can
// keep the space of its moment while the process goes on mapping.
#pragma once

#include "base/containers/vec.h"
#include "process/mapping_tree.h"

// Memory of no file, in which a JIT may put code. So is what no mapping holds: this accepts NULL.
static inline bool mapping_is_anonymous(const struct mapping *mapping) {
    return !mapping || mapping->module->identity.kind == MODULE_JIT_MAP ||
           mapping->module->identity.kind == MODULE_NAMELESS;
}

// NULL is the empty space. One thread changes spaces and their references; any may search them.
struct space;

struct space *space_retain(struct space *space);
void space_release(struct space *space);
// As space_retain, for a copy that will go its own way.
struct space *space_fork(struct space **parent);

// The new mapping wins over whatever it overlaps. `version` must never have been used before.
void space_map(struct space **space, const struct mapping *mapping, uint32_t version);
// The same for a load of JIT code, which covers anonymous memory whichever was mapped first.
void space_map_jit(struct space **space, const struct mapping *mapping, uint32_t version);
void space_forget_jit(struct space **space, uint32_t version);

const struct mapping *space_find(const struct space *space, uint64_t address);
// The same, and quicker, but NULL for what is nameless.
const struct mapping *space_find_code(const struct space *space, uint64_t address);
// Without such loads, what space_find gives for one address holds for all of that mapping, unless
// it is nameless.
bool space_has_jit_loads(const struct space *space);
// Equal versions have equal mappings. The empty space has 0.
uint32_t space_version(const struct space *space);
// The same, but for JIT code and anonymous memory, which changes each time that a heap grows.
uint32_t space_files_version(const struct space *space);
// Adds all that it maps to a MODULE_SET.
void space_add_modules(const struct space *space, struct map *set);
// Adds the version given to each space_map of which a part is still in effect, once for each part.
void space_list_versions(const struct space *space, u32_vec *versions);
