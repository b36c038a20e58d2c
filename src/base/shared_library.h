// Optional libraries. They are loaded with dlopen when first needed, because linking them would
// slow every start. The static build links them, and there "loading" only copies their addresses.
#pragma once

#include "base/error.h"

struct library_function {
    const char *name;
    size_t offset;
    void *linked; // in the static build
};

// For a struct whose members are named like the functions: `__typeof__(name) *name;`
#ifdef ASSAY_STATIC
#define LIBRARY_FUNCTION(type, name)                                                               \
    { #name, offsetof(type, name), name }
#else
#define LIBRARY_FUNCTION(type, name)                                                               \
    { #name, offsetof(type, name), NULL }
#endif

// Fills in the struct at `pointers`. The library stays loaded. An error names Debian's `package`.
MUST_USE struct error *shared_library_load(const char *soname, const char *package,
                                           const struct library_function *functions, size_t count,
                                           void *pointers);

// The error of a feature whose library was not there when assay was built.
MUST_USE struct error *shared_library_absent(const char *library, const char *feature);
