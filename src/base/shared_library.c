#include "base/shared_library.h"

#include <dlfcn.h>
#include <string.h>

#ifdef ASSAY_STATIC

#define CURE "use a build that is not static"

struct error *shared_library_load(const char *soname, const char *package,
                                  const struct library_function *functions, size_t count,
                                  void *pointers) {
    (void)soname, (void)package;
    for (size_t i = 0; i < count; i++)
        memcpy((char *)pointers + functions[i].offset, &functions[i].linked, sizeof(void *));
    return NULL;
}

#else

#define CURE "install the library's development package, and build again"

struct error *shared_library_load(const char *soname, const char *package,
                                  const struct library_function *functions, size_t count,
                                  void *pointers) {
    void *library = dlopen(soname, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return error_new("%s; install the package %s", dlerror(), package);
    for (size_t i = 0; i < count; i++) {
        void *function = dlsym(library, functions[i].name);
        if (!function)
            return error_new("%s has no %s; upgrade the package %s", soname, functions[i].name,
                             package);
        memcpy((char *)pointers + functions[i].offset, &function, sizeof function);
    }
    return NULL;
}

#endif

struct error *shared_library_absent(const char *library, const char *feature) {
    return error_new("this assay was built without %s, which it needs for %s; " CURE, library,
                     feature);
}
