#include "binary/expand.h"

#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>

enum {
    MOST_EXPANSION = 1032, // the best that deflate can do
    XZ_MOST_MEMORY = 256 << 20,
    XZ_MOST_BYTES = 1 << 30
};

static uint8_t *room_for(struct bytes packed, uint64_t size) {
    return size && size / MOST_EXPANSION <= packed.size ? mem_try_block(size) : NULL;
}

struct bytes expand_zlib(struct bytes packed, uint64_t size) {
    AUTO_FREE uint8_t *plain = room_for(packed, size);
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool whole = plain && inflater &&
                 libdeflate_zlib_decompress(inflater, packed.data, packed.size, plain, size,
                                            NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return whole ? (struct bytes){TAKE(plain), size} : (struct bytes){0};
}

struct bytes expand_zstd(struct bytes packed, uint64_t size) {
    AUTO_FREE uint8_t *plain = room_for(packed, size);
    bool whole = plain && ZSTD_decompress(plain, size, packed.data, packed.size) == size;
    return whole ? (struct bytes){TAKE(plain), size} : (struct bytes){0};
}

struct bytes expand_xz(struct bytes packed) {
    lzma_stream stream = {.next_in = packed.data, .avail_in = packed.size};
    AUTO_FREE uint8_t *plain = NULL;
    lzma_ret state = lzma_stream_decoder(&stream, XZ_MOST_MEMORY, 0);
    while (state == LZMA_OK && stream.total_out < XZ_MOST_BYTES) {
        stream.avail_out = max_u64(stream.total_out, 1 << 16);
        plain = mem_resize(plain, stream.total_out + stream.avail_out, 1);
        stream.next_out = plain + stream.total_out;
        state = lzma_code(&stream, LZMA_FINISH);
    }
    size_t size = stream.total_out;
    lzma_end(&stream);
    return state == LZMA_STREAM_END ? (struct bytes){TAKE(plain), size} : (struct bytes){0};
}
