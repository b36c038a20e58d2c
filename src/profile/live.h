// Keeps a profile up to date with a recording that is being made.
//
//     while (!live.ended)
//         if (live_gather(&live)) {
//             live_refresh(&live);
//             ...show the profile...
//         }
#pragma once

#include "base/containers/map.h"
#include "base/output.h"
#include "profile/profile.h"

struct live {
    struct profile *profile;
    uint64_t interval_ns;
    double keep; // the share of each weight that is left after one interval
    bool zero;   // keep nothing, whatever `keep` says
    bool hide_kernel, hide_user;
    // Told when to stop sampling and when to go on.
    void (*pause)(void *context, bool paused);
    void *context;

    // The rest is set by the functions below.
    struct stream *stream;
    struct map pending; // samples that the profile has not seen yet
    uint64_t due;       // of the next refresh, on the monotonic clock
    uint64_t refreshed_at;
    double samples_per_second; // in the last interval
    bool idle, paused, ended;
};

// The input must outlive the profile.
void live_start(struct live *live, struct input *input);
void live_deinit(struct live *live);
// False once the recording has ended and all of it is shown, or held back by a pause.
static inline bool live_has_more(const struct live *live) {
    return !live->ended || (live->pending.count && !live->paused);
}
// Takes samples for a few hundredths of a second, and tells whether a refresh is due. Rows and
// trees stay valid.
bool live_gather(struct live *live);
// Lets the old samples fade and adds the new ones. Rows, trees and functions become invalid.
void live_refresh(struct live *live);
void live_pause(struct live *live, bool paused);
// "3,998 samples/s, fading 12.5% each 2 s, 0 lost"
void live_describe(const struct live *live, struct output *out);
