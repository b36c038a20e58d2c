// An annotation laid out as lines to show, for the text report and the browser alike.
#pragma once

#include "analysis/annotation/annotation.h"

// What the columns of a listing hold.
struct annotation_measure {
    enum {
        SHOW_PERCENT,
        SHOW_SAMPLES,
        SHOW_PERIOD
    } unit;
    bool of_event; // a percentage is of the whole event, and not of the function
    bool of_hits;  // a percentage compares numbers of samples, and not their periods
};

// All zeroes lists by address, with each run of instructions under its source line.
struct listing_options {
    bool by_line;   // file by file, each hot line with its instructions
    bool no_source; // instructions alone
    bool no_fold;   // keep long stretches without samples
    bool raw_bytes, full_paths;
    struct annotation_measure measure;
};

enum listing_line_kind {
    LISTING_FILE,
    LISTING_SOURCE,
    LISTING_INSTRUCTION,
    LISTING_GAP
};

struct listing_line {
    enum listing_line_kind kind;
    const char *margin;                    // an address or a line number
    const char *text;                      // foreign text
    const struct code_cost *cost;          // NULL where none is shown; each sample is shown once
    const struct code_cost *line_cost;     // of a whole source line, above its instructions
    const struct instruction *instruction; // or NULL
};

struct code_listing {
    VEC(struct listing_line) lines;
    size_t margin_width;
    struct arena arena;
};

// Where the wanted layout lacks source or instructions, another takes its place.
struct code_listing code_listing_make(const struct annotation *annotation,
                                      const struct listing_options *options);
void code_listing_deinit(struct code_listing *listing);

// "> " at the target of a jump; " ^" or " v" at a jump within the function. Always two characters.
const char *listing_jump_marks(const struct listing_line *line);
// Self and calls together, of the whole source line that it heads; else zero.
struct weights listing_line_sum(const struct listing_line *line);
bool listing_has_line_sums(const struct code_listing *listing);

// `function` is the whole of which a local percentage is taken.
double measure_percent(const struct annotation_measure *measure,
                       const struct annotation *annotation, const struct weights *part,
                       const struct weights *function);
// Shares are of the function's samples, calls included.
double listing_percent(const struct annotation *annotation, const struct weights *part);
