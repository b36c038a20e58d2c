#include "record/source/source.h"

void sample_source_destroy(struct sample_source *source) {
    if (!source)
        return;
    source->methods->stop(source);
    source->methods->finish(source);
    source->methods->destroy(source);
}

uint64_t source_time(const struct sample_source *source) {
    const struct perf_event_attr *attr = &source->header->events.items[0]->attr;
    return attr->use_clockid ? clock_ns(attr->clockid) : 0;
}

void source_describe_clock(struct header *header) {
    const struct perf_event_attr *attr = &header->events.items[0]->attr;
    struct timespec resolution;
    if (!attr->use_clockid || clock_getres(attr->clockid, &resolution) < 0)
        return;
    header->clock_id = (uint32_t)attr->clockid;
    header->clock_resolution_ns = (uint64_t)resolution.tv_nsec;
    header->wall_clock_ns = clock_ns(CLOCK_REALTIME);
    header->sample_clock_ns = clock_ns(attr->clockid);
}
