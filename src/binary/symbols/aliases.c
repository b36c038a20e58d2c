#include "binary/symbols/aliases.h"

#include "base/text.h"
#include "binary/symbols/demangle.h"
#include "binary/symbols/load.h"

// ELF does not say why two symbols share an address. But deliberate aliases in C are weak,
// versioned or reserved names, or the name of the function with a suffix.
static bool is_ordinary_c_name(const struct symbol *symbol) {
    return symbol->name[0] != '_' && (symbol->rank & RANK_NOT_WEAK) &&
           !strpbrk(symbol->name, "@.") && !str_ends(symbol->name, "64");
}

static bool is_folded_into(const struct symbol *other, const struct symbol *shown) {
    if (other->size != shown->size || !(other->rank & RANK_TYPED) || other->size_is_guessed)
        return false;
    return (may_be_mangled(other->name) || is_ordinary_c_name(other)) &&
           (may_be_mangled(shown->name) || is_ordinary_c_name(shown));
}

void module_aliases(struct module *module, uint64_t offset, alias_vec *aliases) {
    if (module_is_jit(module))
        return;
    const struct module_symbols *symbols = module_symbols(module);
    uint64_t address;
    if (!symbols->functions || !symbols_address_of(symbols, offset, &address))
        return;
    const struct symbol *shown = symbol_table_find(symbols->functions, address);
    if (!shown || shown->start != address)
        return;
    for (const struct symbol *other = shown; other->next_alias;) {
        other = &symbols->functions->symbols.items[other->next_alias - 1];
        const char *name = module_shown_name(module, other->name, false);
        // The variants of a constructor differ only while they are mangled.
        if (!str_equal(name, module_shown_name(module, shown->name, false)))
            vec_push(aliases, (struct alias){name, is_folded_into(other, shown)});
    }
}
