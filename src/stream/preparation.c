#include "stream/preparation.h"

#include "binary/describe.h"

enum {
    SHORT_READ = 16 << 20 // bytes, for one worker
};

struct loads {
    struct task symbols, debug_info;
    struct module *module;
    unsigned detail;
    struct workers *workers;
};

struct started {
    struct module *module;
    struct loads *loads;
};

struct preparation preparation_of(struct workers *workers) {
    return (struct preparation){workers, 0, PTHREAD_MUTEX_INITIALIZER,
                                MAP_OF(struct started, module)};
}

// Debug info is large. To hold it beside the input pays only where inflating it takes about as long
// as the reading.
void preparation_want_detail(struct preparation *preparation, unsigned detail,
                             uint64_t input_size) {
    bool pays = input_size && input_size / workers_count(preparation->workers) <= SHORT_READ;
    preparation->detail = pays ? detail : 0;
}

void preparation_finish(struct preparation *preparation) {
    MAP_EACH (struct started, each, &preparation->started) {
        workers_wait(preparation->workers, &each->loads->debug_info);
        workers_wait(preparation->workers, &each->loads->symbols);
        free(each->loads);
    }
    map_deinit(&preparation->started);
}

static void load_symbols(void *module, size_t worker) {
    (void)worker;
    module_load_symbols(module);
}

static void load_debug_info(void *context, size_t worker) {
    (void)worker;
    const struct loads *loads = context;
    module_load_debug_info(loads->module, loads->detail, loads->workers);
}

// NULL if the module has them already.
static struct loads *add_loads(struct preparation *preparation, struct module *module) {
    HOLD_LOCK(&preparation->lock);
    struct started *known = map_upsert(&preparation->started, &module, NULL);
    if (known->loads)
        return NULL;
    struct loads *loads = known->loads = NEW(struct loads);
    // To inflate debug info is often the longest task of a report, and so starts first.
    *loads = (struct loads){
        {load_symbols, module, .length = TASK_LONG},
        {load_debug_info, loads, .length = TASK_LONG, .jumps_queue = true, .state = TASK_DONE},
        module,
        preparation->detail,
        preparation->workers};
    return loads;
}

void preparation_add(struct preparation *preparation, const module_vec *modules) {
    VEC_EACH (module, modules) {
        struct loads *loads = add_loads(preparation, *module);
        if (!loads)
            continue;
        if (workers_count(preparation->workers) == 1) {
            load_symbols(*module, 0);
            loads->symbols.state = TASK_DONE;
            continue;
        }
        workers_start(preparation->workers, &loads->symbols);
        if (preparation->detail)
            workers_start(preparation->workers, &loads->debug_info);
    }
}
