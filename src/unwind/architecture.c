#include "unwind/architecture.h"

#include <elf.h>

const struct architecture *architecture_of(uint16_t machine) {
    return machine == EM_X86_64    ? &x86_64_architecture
           : machine == EM_386     ? &i386_architecture
           : machine == EM_AARCH64 ? &aarch64_architecture
                                   : NULL;
}

bool unwind_supports(uint16_t machine) {
    return architecture_of(machine) != NULL;
}

uint64_t unwind_register_mask(uint16_t machine) {
    const struct architecture *architecture = architecture_of(machine);
    return architecture ? architecture->sampled_registers : 0;
}

void rule_at_entry(const struct architecture *architecture, struct unwind_rule *rule) {
    bool linked = has_link_register(architecture);
    int32_t word = architecture->word_size;
    *rule = (struct unwind_rule){
        .cfa = recovery_from_register(architecture->sp, linked ? 0 : word),
        .return_address =
            linked ? recovery_from_register(architecture->link, 0) : recovery_at_cfa(-word),
    };
}
