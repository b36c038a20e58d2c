#include "base/notes.h"

#include "base/containers/string_pool.h"
#include "base/threads/workers.h"

struct notes {
    pthread_mutex_t lock;
    struct string_pool texts;
    size_t taken;
};

struct notes *notes_create(void) {
    struct notes *notes = NEW(struct notes);
    pthread_mutex_init(&notes->lock, NULL);
    return notes;
}

void notes_destroy(struct notes *notes) {
    if (!notes)
        return;
    string_pool_deinit(&notes->texts);
    pthread_mutex_destroy(&notes->lock);
    free(notes);
}

void notes_add(struct notes *notes, const char *format, ...) {
    if (!notes)
        return;
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = str_vformat(format, arguments);
    va_end(arguments);
    HOLD_LOCK(&notes->lock);
    string_pool_number(&notes->texts, text);
}

const char *notes_take(struct notes *notes) {
    HOLD_LOCK(&notes->lock);
    const string_vec *texts = &notes->texts.strings;
    return notes->taken < texts->count ? texts->items[notes->taken++] : NULL;
}
