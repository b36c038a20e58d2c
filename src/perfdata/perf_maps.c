#include "perfdata/perf_maps.h"

#include <zstd.h>

#include "base/cursor.h"
#include "perfdata/write/encode.h"

enum {
    MOST_COMPRESSION = 256 // real maps reach about 10; a small file must not claim much memory
};

void perf_maps_encode(struct output *payload, int32_t pid, const struct output *text) {
    size_t room = ZSTD_compressBound(text->size);
    AUTO_FREE char *frame = mem_resize(NULL, room, 1);
    size_t size = ZSTD_compress(frame, room, text->data, text->size, 1);
    if (ZSTD_isError(size))
        out_of_memory();
    put_i32(payload, pid);
    put_u32(payload, (uint32_t)size);
    put_u64(payload, hash_bytes(text->data, text->size));
    output_bytes(payload, frame, size);
}

void perf_maps_store(struct header *header, const struct output *payload) {
    struct stored_feature *earlier =
        (struct stored_feature *)header_feature(header, FEATURE_PERF_MAPS);
    if (earlier) {
        free(earlier->payload.bytes);
        *earlier = header->features.items[--header->features.count];
    }
    if (payload->size)
        vec_push(&header->features,
                 (struct stored_feature){FEATURE_PERF_MAPS,
                                         payload->size,
                                         {mem_copy(payload->data, payload->size), payload->size}});
}

struct kept_perf_map perf_maps_find(const struct header *header, int32_t pid) {
    const struct stored_feature *feature = header_feature(header, FEATURE_PERF_MAPS);
    struct cursor entries =
        feature ? cursor_over(feature->payload.bytes, feature->payload.size) : cursor_over(NULL, 0);
    while (cursor_left(&entries)) {
        int32_t owner = cursor_i32(&entries);
        struct kept_perf_map map = {.size = cursor_u32(&entries)};
        map.hash = cursor_u64(&entries);
        map.frame = cursor_bytes(&entries, map.size);
        if (owner == pid && !entries.failed)
            return map;
    }
    return (struct kept_perf_map){0};
}

bool perf_map_expand(struct kept_perf_map map, struct output *text) {
    // Both of the codes for an unknown size are above the limit too.
    unsigned long long size = ZSTD_getFrameContentSize(map.frame, map.size);
    if (!size || size > min_u64(LARGEST_KEPT_PERF_MAP, map.size * MOST_COMPRESSION))
        return false;
    char *bytes = output_extend(text, size);
    return ZSTD_decompress(bytes, size, map.frame, map.size) == size &&
           hash_bytes(bytes, size) == map.hash;
}
