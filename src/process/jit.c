#include "process/jit.h"

#include "base/clock.h"
#include "binary/jit/jitdump.h"

#define LIVE_REFRESH_NS (50 * NS_PER_MS)

static uint64_t load_time(const struct jit_stage *stage, const struct jit_load *load) {
    const struct time_conversion *clock = &stage->header->cycles_to_time;
    if (!load->time_in_cycles || !clock->known || clock->shift >= 64)
        return load->time;
    return clock->zero + (uint64_t)((__uint128_t)load->time * clock->mult >> clock->shift);
}

static bool clocks_agree(const struct header *header, const struct jit_load *load) {
    if (load->time_in_cycles)
        return header->cycles_to_time.known;
    const struct perf_event_attr *attr =
        header->events.count ? &header->events.items[0]->attr : NULL;
    return attr && attr->use_clockid && attr->clockid == CLOCK_MONOTONIC;
}

static void apply(const struct jit_player *player, const struct jit_stage *stage,
                  const struct jit_load *load, struct space **space) {
    struct mapping mapping = {load->address, load->address + load->size, load->offset,
                              player->dump};
    space_map_jit(space, &mapping, ++*stage->last_version);
}

void jit_begin(struct jit_player *player, const struct jit_stage *stage, struct module *dump,
               uint64_t time, struct space **space) {
    if (player->dump == dump)
        return;
    *player = (struct jit_player){.dump = dump};
    struct jit_load load;
    size_t count = 0;
    while (module_jit_load(dump, count, &load))
        count++;
    if (!count)
        return;
    // A JVM runs code a moment before it announces it. So until its first load, an address has
    // the name which that load will give it.
    while (count && module_jit_load(dump, --count, &load))
        apply(player, stage, &load, space);
    if (clocks_agree(stage->header, &load))
        return;
    // A JIT maps its dump just before it writes the first load.
    player->lead = time ? time - load_time(stage, &load) : 0;
    notes_add(stage->notes,
              "the recording's clock is not that of its jitdump, so the times at which JIT code "
              "was replaced are estimates; record with -k mono");
}

void jit_advance(struct jit_player *player, const struct jit_stage *stage, uint64_t time,
                 struct space **space) {
    if (stage->live)
        module_jit_refresh(player->dump);
    struct jit_load load;
    for (; module_jit_load(player->dump, player->next, &load); player->next++) {
        player->due = load_time(stage, &load) + player->lead;
        if (player->due > time)
            return;
        apply(player, stage, &load, space);
    }
    player->due = stage->live ? time + LIVE_REFRESH_NS : UINT64_MAX;
}
