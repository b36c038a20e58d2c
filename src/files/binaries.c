#include "files/binaries.h"

#include "base/containers/map.h"

static struct error *read_modules(struct workspace *workspace, struct input *input,
                                  module_vec *mapped, module_vec *hit) {
    struct stream_options options = {.stacks = hit ? STACKS_FULL : STACKS_NONE,
                                     .archive = input->archive};
    AUTO(stream) *stream = stream_create(workspace, input->reader, &options);
    while (stream_next(stream))
        continue;
    TRY(stream_finish(stream));
    if (hit)
        *hit = stream_hit_modules(stream);
    if (mapped)
        VEC_EACH (module, stream_modules(stream))
            vec_push(mapped, *module);
    return NULL;
}

struct error *recording_hit_modules(struct workspace *workspace, struct input *input,
                                    module_vec *hit) {
    return read_modules(workspace, input, NULL, hit);
}

// Numbers stand for paths, so that a pair is a key.
struct pair {
    struct {
        uint32_t path;
        uint8_t id[BUILD_ID_MAX];
    } key;
    struct listed_binary binary;
    bool listed;
};

struct catalogue {
    struct string_pool paths;
    struct map pairs;
    VEC(u32_vec) identified; // by path: the positions of its pairs that have an id
};

static void catalogue_deinit(struct catalogue *catalogue) {
    string_pool_deinit(&catalogue->paths);
    map_deinit(&catalogue->pairs);
    VEC_EACH (positions, &catalogue->identified)
        vec_free(positions);
    vec_free(&catalogue->identified);
}

static struct pair *add_pair(struct catalogue *catalogue, const char *path,
                             const struct build_id *id) {
    struct pair wanted = {.key.path = string_pool_number(&catalogue->paths, path)};
    memcpy(wanted.key.id, id->bytes, BUILD_ID_MAX);
    vec_resize(&catalogue->identified, catalogue->paths.strings.count);
    bool added;
    struct pair *pair = map_upsert(&catalogue->pairs, &wanted.key, &added);
    if (added && id->size)
        vec_push(&catalogue->identified.items[wanted.key.path],
                 map_position(&catalogue->pairs, pair));
    if (added || id->size < pair->binary.id.size) // the longer is padded
        pair->binary = (struct listed_binary){path, *id};
    return pair;
}

static bool is_binary(const struct module *module) {
    enum module_kind kind = module->identity.kind;
    return kind == MODULE_FILE || kind == MODULE_VDSO || kind == MODULE_KERNEL ||
           kind == MODULE_KERNEL_MODULE;
}

// A mapping can lack the id that another mapping or a later record gives for its path.
static void list_module(struct catalogue *catalogue, const struct module_identity *identity) {
    struct pair *pair = add_pair(catalogue, identity->path, &identity->build_id);
    const u32_vec *identified = &catalogue->identified.items[pair->key.path];
    if (identity->build_id.size || !identified->count)
        pair->listed = true;
    else
        VEC_EACH (position, identified)
            ((struct pair *)map_at(&catalogue->pairs, *position))->listed = true;
}

// The table may know the kernel by the path of a vmlinux file.
static const char *path_of_entry(const struct build_id_entry *entry, const struct module *kernel) {
    return kernel && entry->id.size && build_id_equal(&entry->id, &kernel->identity.build_id)
               ? kernel->identity.path
               : entry->path;
}

struct error *recording_binaries(struct workspace *workspace, struct input *input, bool only_hit,
                                 listed_binary_vec *binaries) {
    AUTO_VEC module_vec mapped = {0};
    AUTO_VEC module_vec hit = {0};
    TRY(read_modules(workspace, input, &mapped, only_hit ? &hit : NULL));

    CLEANUP(catalogue_deinit) struct catalogue catalogue = {.pairs = MAP_OF(struct pair, key)};
    const struct module *kernel = NULL;
    VEC_EACH (module, &mapped) {
        if (is_binary(*module))
            add_pair(&catalogue, (*module)->identity.path, &(*module)->identity.build_id);
        if ((*module)->identity.kind == MODULE_KERNEL)
            kernel = *module;
    }
    VEC_EACH (entry, &reader_header(input->reader)->build_ids)
        if (entry->id.size)
            add_pair(&catalogue, path_of_entry(entry, kernel), &entry->id)->listed = !only_hit;
    VEC_EACH (module, only_hit ? &hit : &mapped)
        if (is_binary(*module))
            list_module(&catalogue, &(*module)->identity);
    MAP_EACH (struct pair, pair, &catalogue.pairs)
        if (pair->listed)
            vec_push(binaries, pair->binary);
    return NULL;
}
