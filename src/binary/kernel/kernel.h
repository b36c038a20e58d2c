// Finds the symbols of the kernel and its modules, and undoes address randomisation.
#pragma once

#include "binary/state.h"

void kernel_load_symbols(struct module *module, struct module_symbols *symbols);
void kernel_module_load_symbols(struct module *module, struct module_symbols *symbols);
// Frees the files that those two have read.
void kernel_free_kallsyms(struct modules *modules);

// The vmlinux of a MODULE_KERNEL if it is on this machine, or NULL.
const struct image *kernel_image(struct module *module);
// What turns an address at run time into one in that file.
uint64_t kernel_image_shift(const struct module *module, const struct image *vmlinux);

// Where the recorded kernel's kallsyms can be read: the `nth` best place, for the caller to free.
// NULL where that place does not apply.
char *kallsyms_place(const struct module *module, size_t nth);

enum {
    KALLSYMS_PLACES = 4,
    LARGEST_KERNEL_FILE = 1 << 30
};

const char *kernel_naming_advice(struct module *module);
