// A sample's branch stack, as `script` prints it.
#pragma once

#include "view/script/frames.h"

// "CALL", "COND" and so on; empty if the hardware did not report it.
const char *branch_type_name(const struct sample *sample, uint64_t index);

// In the first form that the printer's fields ask for: addresses, symbols or offsets.
void branches_print(const struct frame_printer *printer, struct stream *stream,
                    const struct stream_item *item, const struct sample *sample,
                    struct output *out);
