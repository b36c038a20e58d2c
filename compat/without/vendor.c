#include "events/vendor.h"

#include "base/shared_library.h"

static struct error *absent(void) {
    return shared_library_absent("libpfm4", "the CPU makers' event names");
}

struct error *vendor_event_find(const char *name, struct vendor_code *code, bool *found) {
    *found = false;
    return absent();
}

struct error *vendor_events_each(void (*visit)(void *context, struct vendor_event event),
                                 void *context) {
    return absent();
}
