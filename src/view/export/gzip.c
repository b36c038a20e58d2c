#include "view/export/gzip.h"

#include <libdeflate.h>

enum {
    LEVEL = 6
};

void output_gzip(struct output *out, const struct output *plain) {
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(LEVEL);
    if (!compressor)
        out_of_memory();
    size_t room = libdeflate_gzip_compress_bound(compressor, plain->size);
    char *packed = output_extend(out, room);
    out->size -=
        room - libdeflate_gzip_compress(compressor, plain->data, plain->size, packed, room);
    libdeflate_free_compressor(compressor);
}
