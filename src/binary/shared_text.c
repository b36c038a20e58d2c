#include "binary/shared_text.h"

#include <stddef.h>
#include <string.h>

struct counted_text {
    uint64_t key, users;
    char text[];
};

struct shared_slot {
    uint64_t key; // the text's hash, or the next free number after it
    struct counted_text *counted;
};

const char *shared_text_retain(struct shared_texts *texts, const char *text) {
    if (!text)
        return NULL;
    if (!texts->by_hash.item_size)
        texts->by_hash = MAP_OF(struct shared_slot, key);
    size_t size = strlen(text) + 1;
    for (uint64_t key = hash_bytes(text, size);; key++) {
        struct shared_slot *slot = map_upsert(&texts->by_hash, &key, NULL);
        if (!slot->counted) {
            slot->counted = (void *)NEW_ARRAY(char, sizeof *slot->counted + size);
            slot->counted->key = key;
            memcpy(slot->counted->text, text, size);
        }
        if (strcmp(slot->counted->text, text) == 0) {
            slot->counted->users++;
            return slot->counted->text;
        }
    }
}

void shared_text_release(struct shared_texts *texts, const char *shared) {
    if (!shared)
        return;
    struct counted_text *counted = (void *)(shared - offsetof(struct counted_text, text));
    if (--counted->users)
        return;
    map_remove(&texts->by_hash, &counted->key);
    free(counted);
}

void shared_texts_deinit(struct shared_texts *texts) {
    MAP_EACH (struct shared_slot, slot, &texts->by_hash)
        free(slot->counted);
    map_deinit(&texts->by_hash);
}
