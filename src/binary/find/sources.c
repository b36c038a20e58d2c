#include "binary/find/sources.h"

#include "base/file.h"
#include "binary/identify.h"
#include "binary/jit/jit.h"
#include "binary/kernel/kernel.h"
#include "binary/symbols/load.h"

struct visitor {
    struct error *(*visit)(void *context, const struct module_source *source);
    void *context;
};

// `entry` counts only if there is a build id to file it under.
static struct error *visit_image(const struct visitor *visitor, const char *entry, const char *path,
                                 struct build_id id, const struct image *image) {
    struct module_source source = {.build_id = image ? image->build_id : id, .path = path};
    source.entry = source.build_id.size ? entry : NULL;
    if (image && !image_overwritten(image)) {
        source.data = image->file.data;
        source.size = image->file.size;
    }
    return visitor->visit(visitor->context, &source);
}

static struct error *visit_companion(void *visitor, const char *path, const struct image *image) {
    return visit_image(visitor, "debug", path, image->build_id, image);
}

static struct error *visit_binary(struct visitor *visitor, struct module *module,
                                  enum source_scope scope) {
    const struct module_identity *identity = &module->identity;
    const struct image *binary = module_image(module);
    TRY(visit_image(visitor, identity->kind == MODULE_VDSO ? "vdso" : "elf", identity->path,
                    identity->build_id, binary));
    if (scope == SOURCES_BINARY)
        return NULL;
    const struct image *debug =
        image_section(binary, ".debug_info") ? NULL : module_debug_image(module);
    if (debug)
        TRY(visit_image(visitor, "debug", debug->build_id.size ? identity->path : debug->path,
                        debug->build_id, debug));
    struct debug_info *info = module_debug_info(module, 0, NULL);
    return info ? debug_info_each_companion(info, visit_companion, visitor) : NULL;
}

// Addresses that the kernel hides are all zero.
static bool shows_addresses(struct output *kallsyms) {
    const char *text = output_string(kallsyms);
    for (const char *line = text; line; line = strchr(line + 1, '\n'))
        if (strtoull(line, NULL, 16))
            return true;
    return false;
}

static struct error *visit_kallsyms(const struct visitor *visitor, struct module *module) {
    const struct module_identity *identity = &module->identity;
    struct module_source source = {
        .entry = "kallsyms",
        .build_id =
            identity->kind == MODULE_KERNEL ? identity->build_id : identity->kernel_build_id,
        .path = "[kernel.kallsyms]",
    };
    if (!source.build_id.size && module_search_of(module)->live)
        source.build_id = build_id_of_running_kernel();
    AUTO_OUTPUT struct output text = {0};
    for (size_t i = 0; i < KALLSYMS_PLACES && !source.data; i++) {
        AUTO_FREE char *path = kallsyms_place(module, i);
        text.size = 0;
        if (path && !error_discard(file_read(path, LARGEST_KERNEL_FILE, &text)) &&
            shows_addresses(&text) &&
            (identity->kind == MODULE_KERNEL || strstr(text.data, module->name))) {
            source.data = text.data;
            source.size = text.size;
        }
    }
    return visitor->visit(visitor->context, &source);
}

static struct error *visit_jit_file(const struct visitor *visitor, struct module *module) {
    AUTO_OUTPUT struct output contents = {0};
    struct module_source source = {.path = module->identity.path};
    if (jit_read_file(module, &contents)) {
        source.data = output_string(&contents);
        source.size = contents.size;
    }
    return visitor->visit(visitor->context, &source);
}

struct error *module_each_source(struct module *module, enum source_scope scope,
                                 struct error *(*visit)(void *context,
                                                        const struct module_source *source),
                                 void *context) {
    struct visitor visitor = {visit, context};
    switch (module->identity.kind) {
    case MODULE_FILE:
    case MODULE_VDSO:
        return visit_binary(&visitor, module, scope);
    case MODULE_KERNEL:
    case MODULE_KERNEL_MODULE:
        return visit_kallsyms(&visitor, module);
    case MODULE_JIT_MAP:
    case MODULE_JIT_DUMP:
        return scope == SOURCES_ALL || jit_needs_saving(module) ? visit_jit_file(&visitor, module)
                                                                : NULL;
    default:
        return NULL;
    }
}
