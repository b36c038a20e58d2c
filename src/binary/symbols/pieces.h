// Makes a symbol table searchable a piece at a time.
//
// A large binary has 200,000 symbols, of which a profile needs a few thousand, and every worker
// waits while they are loaded. So they are only dealt into buckets by address. The table is cut
// between buckets wherever no symbol reaches across, and a piece is sorted when it is first
// searched, by whichever thread does so. Each answers as the whole table would.
#pragma once

#include "binary/symbols/symbols.h"

// The symbols must not move afterwards, and there must be at least one.
struct symbol_pieces *symbol_pieces_create(struct symbol *symbols, size_t count);
void symbol_pieces_destroy(struct symbol_pieces *pieces);

// The ranges of the piece that holds the address. Cuts `same` down to that piece.
const range_vec *symbol_pieces_around(struct symbol_pieces *pieces, uint64_t address,
                                      struct range *same);
