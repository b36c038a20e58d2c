#include "profile/labels.h"

#include <inttypes.h>

#include "base/text.h"
#include "binary/describe.h"
#include "binary/symbols/aliases.h"
#include "binary/symbols/demangle.h"

#define GLIBC_INTERNAL "__GI_"

enum {
    MOST_FOLDED_NAMES = 3 // in a label, besides the function's own
};

enum label_length {
    PLAIN,
    WITH_SIGNATURE,
    WITH_ADDRESS
};

struct claim {
    struct claim_key {
        const char *label;
        const struct module *module;
        uint32_t kind, cpumode;
    } key;
    struct function *holder; // NULL once a second function has wanted it
    bool is_taken;
};

void labels_deinit(struct labels *labels) {
    shared_set_deinit(&labels->claims);
}

// Without the version, as in memcpy@@GLIBC_2.14, and the prefix of glibc's internal aliases.
static const char *tidy(struct labels *labels, const char *name) {
    if (str_starts(name, GLIBC_INTERNAL) && name[strlen(GLIBC_INTERNAL)])
        name += strlen(GLIBC_INTERNAL);
    const char *version = strchr(name, '@');
    if (!version || version == name || str_ends(name, "@plt"))
        return shared_set_intern(labels->texts, name);
    return shared_set_intern_n(labels->texts, name, (size_t)(version - name));
}

// __GI___qsort_r is better known as qsort_r.
static const char *public_name(struct labels *labels, const char *name, const alias_vec *aliases) {
    if (!str_starts(name, GLIBC_INTERNAL))
        return strchr(name, '@') ? tidy(labels, name) : name;
    const char *best = tidy(labels, name);
    VEC_EACH (alias, aliases) {
        const char *other = tidy(labels, alias->name);
        if (best[0] == '_' && other[0] != '_' && str_ends(best, other))
            best = other;
    }
    return best;
}

static int compare_aliases(const void *left, const void *right) {
    const struct alias *a = left, *b = right;
    return strcmp(a->name, b->name);
}

static const char *with_folded_names(struct labels *labels, const char *name,
                                     const alias_vec *aliases) {
    if (!aliases->count)
        return name;
    AUTO_OUTPUT struct output label = {0};
    output_str(&label, name);
    size_t count = 0;
    const char *last = "";
    VEC_EACH (alias, aliases) {
        if (!alias->is_folded || str_equal(alias->name, last))
            continue;
        last = alias->name;
        if (++count <= MOST_FOLDED_NAMES)
            output_printf(&label, " | %s", alias->name);
    }
    if (count > MOST_FOLDED_NAMES)
        output_printf(&label, " | %zu more", count - MOST_FOLDED_NAMES);
    return count ? shared_set_intern(labels->texts, output_string(&label)) : name;
}

static const char *longer_label(struct labels *labels, const struct function *function,
                                enum label_length length) {
    AUTO_FREE char *label = NULL;
    if (length == WITH_ADDRESS) {
        label = str_format("%s [0x%" PRIx64 "]", function->label,
                           module_link_address(function->module, function->start));
    } else if (function->linkage_name && str_starts(function->label, function->name)) {
        AUTO_FREE char *signature = demangle_signature(function->linkage_name);
        if (signature)
            label = str_format("%s%s", signature, function->label + strlen(function->name));
    }
    return label ? shared_set_intern(labels->texts, label) : function->label;
}

static struct claim *claim_on(struct set_shard *claims, const struct claim_key *key) {
    uint64_t hash = hash_bytes(key, sizeof *key);
    struct hash_probe probe = hash_probe(hash);
    for (struct claim *known; (known = set_shard_next(claims, &probe));)
        if (memcmp(&known->key, key, sizeof *key) == 0)
            return known;
    return set_shard_add(claims, hash, ARENA_NEW(&claims->arena, struct claim));
}

// Whoever wants a label that is taken, and whoever had it, both go on to a longer one.
static void claim(struct labels *labels, struct set_shard *claims, struct function *function,
                  enum label_length length) {
    if (length == WITH_ADDRESS && function->kind != FUNCTION_SYMBOL)
        return;
    if (length != PLAIN)
        function->label = longer_label(labels, function, length);
    if (length == WITH_ADDRESS)
        return;
    struct claim_key key = {function->label, function->module, function->kind << 1 | length,
                            function->cpumode};
    struct claim *found = claim_on(claims, &key);
    bool is_free = !found->is_taken;
    struct function *holder = found->holder;
    *found = (struct claim){key, is_free ? function : NULL, true};
    if (holder)
        claim(labels, claims, holder, length + 1);
    if (!is_free)
        claim(labels, claims, function, length + 1);
}

void labels_add(struct labels *labels, struct function *function) {
    function->label = function->name;
    if (function->kind != FUNCTION_SYMBOL && function->kind != FUNCTION_INLINED)
        return;
    if (module_is_script(function->module)) {
        AUTO_FREE char *label = str_format("%s (%s)", function->name, function->module->name);
        function->label = shared_set_intern(labels->texts, label);
        return;
    }
    AUTO_VEC alias_vec aliases = {0};
    if (function->kind == FUNCTION_SYMBOL)
        module_aliases(function->module, function->start, &aliases);
    vec_sort(&aliases, compare_aliases);
    // A JIT's names are free text, in which an @ is no version.
    const char *plain = module_is_jit(function->module)
                            ? function->name
                            : public_name(labels, function->name, &aliases);
    function->label = with_folded_names(labels, plain, &aliases);

    // All functions of one plain label meet in one shard, which has their longer labels too.
    HOLD_SHARD(shard, &labels->claims, hash_u64((uintptr_t)function->label));
    const char **names = arena_alloc(&shard->arena, (aliases.count + 1) * sizeof *names);
    function->aliases = names;
    function->alias_count = 0;
    VEC_EACH (alias, &aliases)
        names[function->alias_count++] = alias->name;
    if (plain != function->name)
        names[function->alias_count++] = plain;
    claim(labels, shard, function, PLAIN);
}
