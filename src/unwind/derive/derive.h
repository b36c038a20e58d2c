// Derives unwind rules from machine code, for functions that have no CFI: all of musl, hand-written
// assembly, programs built with -fno-asynchronous-unwind-tables.
//
// The first way is to run the code on from the address to a return, which needs no symbols. Where
// there is no return, or the way to it passes a call, the code is also run from the function's
// start to the address, and the two must not contradict each other. A derived rule can still be
// wrong, so the walk checks each return address that one yields against the call before it.
#pragma once

#include "unwind/architecture.h"

struct derivation {
    const struct architecture *architecture;
    const struct section *code;
    uint64_t address;
    bool is_return;
    enum rule_basis basis;
    uint64_t start, end; // of the function, or 0 if they are not known
};

// The rule is unfinished.
bool derive_rule(const struct derivation *derivation, struct unwind_rule *rule);

// One of the first three kinds of site. Bytes that read as both kinds of call count as indirect.
enum return_site call_before(const struct architecture *architecture, const struct section *code,
                             uint64_t address);
// Whether control goes straight from `start` to the address, past nothing but calls and branches.
bool code_runs_straight(const struct architecture *architecture, const struct section *code,
                        uint64_t start, uint64_t address);
// Whether it can get there at all. A computed jump may lead anywhere.
bool code_reaches(const struct architecture *architecture, const struct section *code,
                  uint64_t start, uint64_t address);
