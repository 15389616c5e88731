#include "agent/update.h"

#include "agent/host.h"

struct update *update_create(void) {
    struct update *update = calloc(1, sizeof *update);
    if (update) {
        update->event = (struct census_event){
            .time_s = host_time_s(), .pause_ms = -1, .gcprof_ms = -1, .heap_before = -1, .heap_after = -1};
        update->orphans.is = QUALITY_UNKNOWN;
    }
    return update;
}

static void population_finish(struct population *population) {
    vec_finish(&population->counts);
    vec_finish(&population->births);
}

void update_destroy(struct update *update) {
    if (!update) {
        return;
    }
    VEC_EACH (definition, &update->defined) {
        free(definition->name);
        free(definition->loader);
    }
    vec_finish(&update->defined);
    vec_finish(&update->gone);
    vec_finish(&update->allocations);
    population_finish(&update->changes);
    population_finish(&update->whole);
    free(update);
}
