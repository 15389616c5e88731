#include "common/graph_tee.h"

#include <stdlib.h>

struct tee {
    struct graph_sink sink;
    struct graph_sink *first, *second;
};

struct graph_lane {
    const struct tee *tee;
    struct graph_lane *first, *second;
};

static bool begin(struct graph_sink *sink, const struct graph *graph, struct error *err) {
    const struct tee *tee = (struct tee *)sink;
    return tee->first->begin(tee->first, graph, err) && tee->second->begin(tee->second, graph, err);
}

static void lane_destroy(struct graph_lane *lane) {
    if (lane) {
        lane->tee->first->lane_destroy(lane->first);
        lane->tee->second->lane_destroy(lane->second);
    }
    free(lane);
}

static struct graph_lane *lane_create(struct graph_sink *sink) {
    const struct tee *tee = (struct tee *)sink;
    struct graph_lane *lane = malloc(sizeof *lane);
    if (!lane) {
        return NULL;
    }
    *lane = (struct graph_lane){tee, tee->first->lane_create(tee->first), tee->second->lane_create(tee->second)};
    if (!lane->first || !lane->second) {
        lane_destroy(lane);
        return NULL;
    }
    return lane;
}

static bool put_object(struct graph_lane *lane, const struct graph_object *object) {
    return lane->tee->first->object(lane->first, object) && lane->tee->second->object(lane->second, object);
}

static bool end(struct graph_sink *sink, const struct graph_ending *ending, struct error *err) {
    const struct tee *tee = (struct tee *)sink;
    return tee->first->end(tee->first, ending, err) && tee->second->end(tee->second, ending, err);
}

static void destroy_both(struct graph_sink *first, struct graph_sink *second) {
    if (first) {
        first->destroy(first);
    }
    if (second) {
        second->destroy(second);
    }
}

static void destroy(struct graph_sink *sink) {
    struct tee *tee = (struct tee *)sink;
    destroy_both(tee->first, tee->second);
    free(tee);
}

struct graph_sink *graph_tee_create(struct graph_sink *first, struct graph_sink *second) {
    struct tee *tee = first && second ? malloc(sizeof *tee) : NULL;
    if (!tee) {
        destroy_both(first, second);
        return NULL;
    }
    *tee = (struct tee){{begin, lane_create, put_object, lane_destroy, end, destroy}, first, second};
    return &tee->sink;
}
