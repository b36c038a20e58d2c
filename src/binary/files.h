// The files behind a module, for the rest of this folder. Any thread may ask.
#pragma once

#include "binary/image.h"
#include "binary/module.h"

// The very build that was mapped, or NULL: for MODULE_FILE and MODULE_VDSO. Its segments turn the
// module's offsets into addresses. Images live as long as the module.
const struct image *module_image(struct module *module);
// The separate debug file of that build, or NULL. Its addresses are those of module_image; its
// offsets mean nothing. The first call may search the disk or download, so try the binary first.
const struct image *module_debug_image(struct module *module);

// What rules.c keeps for a module: `create` runs once, and other callers wait for it. It may call
// the two functions above. `destroy` runs with modules_destroy, before the images go.
void *module_rule_cache(struct module *module, void *(*create)(struct module *module),
                        void (*destroy)(void *cache));

// From rules.c: the unwind entry around an address, as the ELF file counts. False if there is none.
bool module_unwind_entry(struct module *module, uint64_t address, uint64_t *start, uint64_t *end);
// From rules.c: false if the function at `start` certainly does not hold the address.
bool module_code_reaches(struct module *module, uint64_t start, uint64_t address);
