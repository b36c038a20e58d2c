// The machine code of the BPF programs that are loaded, named as the kernel names it.
#pragma once

#include "perfdata/record.h"

typedef VEC(struct ksymbol_record) ksymbol_vec;

// One symbol for each function, which owns its name. None if this user may not list programs.
void bpf_programs_list(ksymbol_vec *symbols);
void ksymbols_deinit(ksymbol_vec *symbols);
