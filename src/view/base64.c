#include "view/base64.h"

void output_base64(struct output *out, const void *bytes, size_t size) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < size; at += 3) {
        size_t count = min_u64(size - at, 3);
        uint32_t bits = 0;
        for (size_t i = 0; i < 3; i++)
            bits = bits << 8 | (i < count ? ((const uint8_t *)bytes)[at + i] : 0);
        char *group = output_extend(out, 4);
        for (size_t i = 0; i < 4; i++)
            group[i] = (char)(i <= count ? digits[bits >> (18 - 6 * i) & 63] : '=');
    }
}
