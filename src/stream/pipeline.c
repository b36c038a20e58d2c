#include "stream/pipeline.h"

#include <assert.h>

enum {
    BATCHES_PER_WORKER = 8, // enough to keep them busy while a round is read in
    MOST_BATCHES = 128,
    FILLED_AT_ONCE =
        8 // while it waits the reading thread resolves batches, which empties its cache
};

struct job {
    struct task task;
    struct batch batch;
    const struct pipeline_stages *stages;
};

struct pipeline {
    struct workers *workers;
    struct pipeline_stages stages;
    enum fill_result input;
    bool oldest_is_lent; // to the caller of pipeline_next
    size_t job_count, oldest, started;
    struct job jobs[]; // a ring
};

struct pipeline *pipeline_create(struct workers *workers, struct pipeline_stages stages) {
    size_t count = workers_count(workers);
    count = count == 1 || !stages.resolve ? 1 : min_u64(count * BATCHES_PER_WORKER, MOST_BATCHES);
    struct pipeline *pipeline = mem_zeroed(1, sizeof *pipeline + count * sizeof(struct job));
    pipeline->workers = workers;
    pipeline->stages = stages;
    pipeline->job_count = count;
    return pipeline;
}

static struct job *job_at(struct pipeline *pipeline, size_t age) {
    assert(age < pipeline->job_count);
    return &pipeline->jobs[(pipeline->oldest + age) % pipeline->job_count];
}

void pipeline_wait(struct pipeline *pipeline) {
    for (size_t i = 0; i < pipeline->started; i++)
        workers_wait(pipeline->workers, &job_at(pipeline, i)->task);
}

void pipeline_destroy(struct pipeline *pipeline) {
    if (!pipeline)
        return;
    pipeline_wait(pipeline);
    for (size_t i = 0; i < pipeline->job_count; i++)
        batch_deinit(&pipeline->jobs[i].batch);
    free(pipeline);
}

static void run_job(void *context, size_t worker) {
    struct job *job = context;
    job->stages->resolve(job->stages->context, &job->batch, worker);
}

static void start_jobs(struct pipeline *pipeline) {
    const struct pipeline_stages *stages = &pipeline->stages;
    if (pipeline->job_count - pipeline->started < min_u64(FILLED_AT_ONCE, pipeline->job_count / 2))
        return;
    if (pipeline->input == FILL_ROUND_OVER && !pipeline->started)
        pipeline->input = FILL_MORE;
    while (pipeline->input == FILL_MORE && pipeline->started < pipeline->job_count) {
        struct job *job = job_at(pipeline, pipeline->started++);
        pipeline->input = stages->fill(stages->context, &job->batch);
        job->stages = stages;
        job->task = (struct task){.run = run_job, .context = job, .state = TASK_DONE};
        if (!stages->resolve || !job->batch.items.count)
            continue;
        // Waking a worker is not worth it for a batch that must be waited for at once.
        if (pipeline->started == 1 && pipeline->input != FILL_MORE)
            run_job(job, 0);
        else
            workers_start(pipeline->workers, &job->task);
    }
}

enum read_result pipeline_next(struct pipeline *pipeline, struct batch **batch) {
    *batch = NULL;
    if (pipeline->oldest_is_lent) {
        batch_clear(&job_at(pipeline, 0)->batch);
        pipeline->oldest = (pipeline->oldest + 1) % pipeline->job_count;
        pipeline->started--;
    }
    start_jobs(pipeline);
    pipeline->oldest_is_lent = pipeline->started;
    if (pipeline->started) {
        workers_wait(pipeline->workers, &job_at(pipeline, 0)->task);
        *batch = &job_at(pipeline, 0)->batch;
        return READ_RECORD;
    }
    if (pipeline->input == FILL_ENDED)
        return READ_END;
    pipeline->input = FILL_MORE;
    return READ_IDLE;
}
