#include "base/notes.h"

#include <string.h>

#include "base/containers/string_pool.h"
#include "base/threads/workers.h"

struct notes {
    pthread_mutex_t lock;
    struct string_pool texts;
    size_t taken;
    struct notes *of_workers; // or NULL
    string_vec waiting;       // taken from those, and sorted from the last
};

struct notes *notes_create(void) {
    struct notes *notes = NEW(struct notes);
    pthread_mutex_init(&notes->lock, NULL);
    return notes;
}

void notes_destroy(struct notes *notes) {
    if (!notes)
        return;
    notes_destroy(notes->of_workers);
    vec_free(&notes->waiting);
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

struct notes *notes_of_workers(struct notes *notes) {
    if (!notes)
        return NULL;
    HOLD_LOCK(&notes->lock);
    return notes->of_workers = notes->of_workers ?: notes_create();
}

static int compare_backward(const void *left, const void *right) {
    return strcmp(*(const char *const *)right, *(const char *const *)left);
}

const char *notes_take(struct notes *notes) {
    HOLD_LOCK(&notes->lock);
    if (notes->of_workers && !notes->waiting.count) {
        for (const char *note; (note = notes_take(notes->of_workers));)
            vec_push(&notes->waiting, note);
        vec_sort(&notes->waiting, compare_backward);
    }
    if (notes->waiting.count)
        return notes->waiting.items[--notes->waiting.count];
    const string_vec *texts = &notes->texts.strings;
    return notes->taken < texts->count ? texts->items[notes->taken++] : NULL;
}
