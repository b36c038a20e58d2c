// Counting on the workers must give what adding samples up in their order gives.
#include <glob.h>

#include "profile/profile.h"
#include "stream/stream.h"
#include "support/check.h"
#include "support/made_up.h"

#define FIELDS                                                                                     \
    (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)

static void put_weights(struct output *out, struct weights weights, bool with_time) {
    output_printf(out, " %zu %zu %zu %zu\n", weights.samples, weights.period, weights.scaled,
                  with_time ? weights.time_ns : 0);
}

// Everything that a view could learn of the profile. Keeping moments makes it go in order.
static char *describe(const char *path, struct profile_options options, size_t jobs) {
    AUTO(notes) *notes = notes_create();
    AUTO(input) *input = NULL;
    if (error_discard(input_open(path, true, notes, &input)))
        return str_copy("");
    AUTO(workspace) *workspace = workspace_create(&(struct module_search){0}, jobs, notes);
    AUTO(profile) *profile = NULL;
    assert_ok(profile_create(workspace, &options, &profile));
    assert_ok(profile_read(profile, input));
    profile_finish(profile);

    AUTO_OUTPUT struct output out = {0};
    const struct tally *tally = &profile->recordings.items[0].tally;
    output_printf(&out, "%zu %zu %zu\n", tally_total(tally), tally->first_time, tally->last_time);
    VEC_EACH (event, &profile->events)
        put_weights(&out, event->total, !options.without_time);
    VEC_EACH (entry, &profile->entries) {
        const struct entry_key *key = &entry->key;
        const struct function *symbol = entry_symbol(profile, entry);
        output_printf(&out, "%u %s %d %d %u %s %s", key->event, key->comm, key->tid, key->cpu,
                      entry->path->id, symbol->module->name, symbol->name);
        put_weights(&out, entry->weights, !options.without_time);
    }
    return output_take(&out);
}

// What the reading thread adds up by itself, from whole runs if it delivers no samples.
static char *describe_totals(const char *path, bool only_totals) {
    AUTO(notes) *notes = notes_create();
    AUTO(input) *input = NULL;
    assert_ok(input_open(path, true, notes, &input));
    AUTO(workspace) *workspace = workspace_create(&(struct module_search){0}, 2, notes);
    struct stream_options options = {
        .stacks = STACKS_NONE, .without_time = true, .only_totals = only_totals};
    AUTO(stream) *stream = stream_create(workspace, input->reader, &options);
    while (stream_next(stream))
        continue;
    AUTO_OUTPUT struct output out = {0};
    VEC_EACH (event, &reader_header(input->reader)->events)
        put_weights(&out, stream_totals(stream, *event)->weights, true);
    return output_take(&out);
}

static size_t assert_both_ways_agree(const char *path, struct profile_options options) {
    options.dimensions = BY_TID | BY_CPU;
    AUTO_FREE char *counted = describe(path, options, 3);
    options.moments = true;
    AUTO_FREE char *in_order = describe(path, options, 1);
    if (strcmp(counted, in_order) != 0)
        fail_msg("the two ways differ on %s", path);
    return strlen(counted);
}

static void add_change(struct made_up *made, int32_t tid, uint64_t time, uint64_t *seed) {
    const struct event *event = made->header.events.items[random_next(seed) % 2];
    struct stamp stamp = made_up_stamp(event, tid, time);
    stamp.cpumode = PERF_RECORD_MISC_USER;
    AUTO_FREE char *name = str_format("/no/such/%d", (int)(random_next(seed) % 9));
    switch (random_next(seed) % 3) {
    case 0:
        encode_comm(&made->records, &stamp, &(struct comm_record){tid, tid, false, name});
        break;
    case 1:
        encode_mmap2(&made->records, &stamp,
                     &(struct mmap_record){.pid = tid,
                                           .tid = tid,
                                           .start = 0x1000,
                                           .length = 0x1000,
                                           .executable = true,
                                           .path = name});
        break;
    default:
        encode_counter_reading(&made->records, &stamp,
                               &(struct counter_reading){time, 3 * time + time % 7, time});
    }
}

// Threads and events take turns on a few CPUs, at times that often tie.
static void add_ring(struct made_up *made, uint64_t round, int32_t cpu, uint64_t *seed) {
    uint64_t steadiness = 1 + random_next(seed) % 200;
    int32_t tid = 1;
    size_t event = 0;
    for (uint64_t time = round * 1000 - random_next(seed) % 900; time < round * 1000 + 100;
         time += random_next(seed) % 4) {
        if (random_next(seed) % steadiness == 0) {
            tid = 1 + (int32_t)(random_next(seed) % 3);
            event = random_next(seed) % 2;
        }
        if (random_next(seed) % 150 == 0) {
            int32_t changed = 1 + (int32_t)(random_next(seed) % 3);
            add_change(made, changed, time, seed);
            while (random_next(seed) % 2) // as a library is mapped in several parts
                add_change(made, changed, time += random_next(seed) % 8, seed);
        }
        struct sample_head head = {.ip = 0x1000 + random_next(seed) % 40,
                                   .time = time,
                                   .period = 1 + random_next(seed) % 9,
                                   .pid = tid,
                                   .tid = tid,
                                   .cpu = cpu};
        made_up_sample(made, made->header.events.items[event], (struct sample){.head = head});
    }
}

static void they_agree_on_random_recordings(void **state) {
    (void)state;
    for (uint64_t trial = 0; trial < 16; trial++) {
        uint64_t seed = trial + 1;
        AUTO_MADE_UP struct made_up made = made_up_init();
        made_up_event(&made, "clock", FIELDS);
        made_up_event(&made, "cycles", FIELDS)->attr.type = PERF_TYPE_HARDWARE;
        VEC_EACH (event, &made.header.events)
            (*event)->attr.read_format =
                PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
        for (uint64_t round = 1; round <= 12; round++) {
            for (int32_t cpu = 0; cpu < 4; cpu++)
                add_ring(&made, round, cpu, &seed);
            made_up_end_round(&made);
        }
        made_up_write(&made,
                      (struct writer_options){.pipe = trial & 1, .compression = trial & 2 ? 1 : 0});
        struct profile_options options = {.without_time = trial & 4};
        if (trial & 8)
            options.filter = (struct filter_options){.tids = "1,3", .time = "0.000002,0.000009"};
        assert_true(assert_both_ways_agree(made.path, options) > 10000);
    }
}

// Threads that sleep and move between CPUs, too briefly at times to leave a trace in a ring.
static void add_moving_threads(struct made_up *made, uint64_t trial) {
    enum {
        CPUS = 3,
        THREADS = 5
    };
    const struct event *event = made->header.events.items[0];
    uint64_t seed = trial + 1, steadiness = trial & 8 ? 3 : 150;
    struct output rings[CPUS] = {0};
    int32_t running[CPUS] = {1, 2, 0};
    for (uint64_t step = 1, time = 1; step <= (trial & 8 ? 40000 : 5000); step++) {
        size_t cpu = random_next(&seed) % CPUS, start = made->records.size;
        time += random_next(&seed) % (random_next(&seed) % 50 ? 700 : 9000) / 200 * 200;
        if (trial % 8 == 1 && step == 4001)
            time /= 4; // so that records come too late to be sorted
        if (random_next(&seed) % steadiness == 0)
            running[cpu] = (int32_t)(random_next(&seed) % THREADS);
        int32_t tid = running[cpu];
        struct stamp stamp = made_up_stamp(event, 1 + (int32_t)(random_next(&seed) % 2), time);
        if (trial & 1 && random_next(&seed) % 40 == 0)
            encode_switch(&made->records, &stamp,
                          &(struct switch_record){.out = random_next(&seed) % 3 == 0}, false);
        else if (trial & 2 && random_next(&seed) % 500 == 0)
            add_change(made, tid, time, &seed);
        else
            made_up_sample(made,
                           made->header.events.items[trial & 16 && random_next(&seed) % 30 == 0],
                           (struct sample){.head = {.ip = 0x1000 + random_next(&seed) % 40,
                                                    .time = time,
                                                    .period = 7,
                                                    .pid = tid,
                                                    .tid = tid,
                                                    .cpu = (int32_t)cpu}});
        output_bytes(&rings[cpu], made->records.data + start, made->records.size - start);
        made->records.size = start;
        if (step % (trial & 8 ? 40000 : 1000))
            continue;
        for (size_t i = 0; i < CPUS; i++) {
            output_bytes(&made->records, rings[i].data, rings[i].size);
            output_deinit(&rings[i]);
        }
        made_up_end_round(made);
    }
}

static void they_agree_on_time_that_is_estimated(void **state) {
    (void)state;
    for (uint64_t trial = 0; trial < 32; trial++) {
        AUTO_MADE_UP struct made_up made = made_up_init();
        made_up_event(&made, "cycles", FIELDS)->attr.freq = true;
        made_up_event(&made, "misses", FIELDS);
        VEC_EACH (event, &made.header.events) {
            (*event)->attr.type = PERF_TYPE_HARDWARE;
            (*event)->attr.sample_freq = 1000000;
            (*event)->attr.read_format =
                PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
        }
        if (trial & 4)
            vec_push(&made.header.command_line, str_copy("-a"));
        add_moving_threads(&made, trial);
        made_up_write(&made, (struct writer_options){0});
        assert_true(assert_both_ways_agree(made.path, (struct profile_options){0}) > 10000);
    }
}

// Each CPU goes from thread to thread after a sample or two, and no two times are equal.
static void add_server_round(struct made_up *made, uint64_t round, uint64_t *seed) {
    enum {
        CPUS = 3,
        ROUND_NS = 100000
    };
    uint64_t threads = 2 + random_next(seed) % 60;
    for (int32_t cpu = 0; cpu < CPUS; cpu++) {
        int32_t tid = 1;
        uint64_t time =
            round * ROUND_NS - random_next(seed) % (ROUND_NS / 8) * CPUS + (uint64_t)cpu;
        for (; time < (round + 1) * ROUND_NS; time += CPUS * (1 + random_next(seed) % 40)) {
            if (random_next(seed) % 3)
                tid = 1 + (int32_t)(random_next(seed) % threads);
            const struct event *event = made->header.events.items[random_next(seed) % 9 == 0];
            uint64_t chain[] = {PERF_CONTEXT_USER, 0x1000 + random_next(seed) % 9, 0x1100, 0x1200};
            if (random_next(seed) % 900 == 0)
                add_change(made, tid, time, seed);
            else
                made_up_sample(made, event,
                               (struct sample){.head = {.ip = chain[1],
                                                        .time = time,
                                                        .period = 1 + random_next(seed) % 9,
                                                        .pid = tid,
                                                        .tid = tid,
                                                        .cpu = cpu},
                                               .chain = (const uint8_t *)chain,
                                               .chain_length = 2 + random_next(seed) % 3});
        }
    }
    made_up_end_round(made);
}

static void they_agree_where_threads_take_short_turns(void **state) {
    (void)state;
    for (uint64_t trial = 0; trial < 16; trial++) {
        uint64_t seed = trial + 1, fields = FIELDS | (trial & 1 ? PERF_SAMPLE_CALLCHAIN : 0);
        AUTO_MADE_UP struct made_up made = made_up_init();
        made_up_event(&made, "first", fields);
        made_up_event(&made, "second", fields | (trial & 2 ? PERF_SAMPLE_ADDR : 0));
        VEC_EACH (event, &made.header.events) {
            (*event)->attr.type = trial & 4 ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE;
            (*event)->attr.freq = true;
            (*event)->attr.sample_freq = 1000000;
            (*event)->attr.read_format =
                PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
        }
        for (uint64_t round = 1; round <= 6; round++)
            add_server_round(&made, round, &seed);
        made_up_write(&made, (struct writer_options){0});
        struct profile_options options = {0};
        if (trial & 8)
            options.filter = (struct filter_options){.tids = "1,3,9", .time = "0.00025,0.00061"};
        assert_true(assert_both_ways_agree(made.path, options) > 5000);
        AUTO_FREE char *from_runs = describe_totals(made.path, true);
        AUTO_FREE char *from_samples = describe_totals(made.path, false);
        assert_string_equal(from_runs, from_samples);
    }
}

static void they_agree_on_the_corpus(void **state) {
    (void)state;
    const char *shared = getenv("ASSAY_SHARED");
    char *pattern = str_format("%s/*/*.data*", shared ? shared : SHARED);
    glob_t found;
    int failure = glob(pattern, 0, NULL, &found);
    free(pattern); // skipping jumps past cleanups
    if (failure)
        skip_inapplicable("the folder of public recordings is absent");
    size_t described = 0;
    for (size_t i = 0; i < found.gl_pathc; i++)
        described += assert_both_ways_agree(found.gl_pathv[i],
                                            (struct profile_options){.without_time = true}) +
                     assert_both_ways_agree(found.gl_pathv[i], (struct profile_options){0});
    globfree(&found);
    assert_true(described > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(they_agree_on_random_recordings),
        cmocka_unit_test(they_agree_on_time_that_is_estimated),
        cmocka_unit_test(they_agree_where_threads_take_short_turns),
        cmocka_unit_test(they_agree_on_the_corpus),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
