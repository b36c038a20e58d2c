// The columns of a DWARF 5 package index, which elfutils 0.183 and older do not declare.
#pragma once

#include_next <dwarf.h>

#define DW_SECT_INFO 1
#define DW_SECT_ABBREV 3
#define DW_SECT_LINE 4
#define DW_SECT_STR_OFFSETS 6
#define DW_SECT_RNGLISTS 8
