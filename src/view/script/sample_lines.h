// The text of one sample in `script`, with the fields that were chosen for its event.
#pragma once

#include "view/script/script.h"

struct sample_lines;

// `detail` is that of `names`.
struct sample_lines *sample_lines_create(struct workspace *workspace, struct stream *stream,
                                         const struct header *header, struct names *names,
                                         unsigned detail, const struct script_options *options);
void sample_lines_destroy(struct sample_lines *lines);

// For the reading thread, in the order of the stream.
void sample_lines_print(struct sample_lines *lines, const struct stream_item *item,
                        struct output *out);
// For any worker, in any order. False, with nothing printed, if this sample needs the above.
bool sample_lines_print_early(struct sample_lines *lines, size_t worker,
                              const struct stream_item *item, struct output *out);

// The line of any other record starts as a sample of its event would.
void sample_lines_open(struct sample_lines *lines, const struct stream_item *item,
                       struct output *out);
void sample_lines_add_cgroup(struct sample_lines *lines, const struct record *record);

bool has_stack_to_show(const struct script_options *options, const struct event *event);
