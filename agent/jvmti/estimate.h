/* What a set of weighted samples says about the objects that they were drawn from. A zeroed one has no samples. */
#pragma once

#include <math.h>
#include <stdint.h>

struct estimate {
    double objects, bytes, squared_weights;
};

static inline void estimate_add(struct estimate *estimate, double weight, double size) {
    estimate->objects += weight;
    estimate->bytes += weight * size;
    estimate->squared_weights += weight * weight;
}

static inline void estimate_merge(struct estimate *into, struct estimate from) {
    into->objects += from.objects;
    into->bytes += from.bytes;
    into->squared_weights += from.squared_weights;
}

/* The number of equal samples that would be as good. The relative standard error is one over its square root. */
static inline uint32_t estimate_samples(const struct estimate *estimate) {
    double samples = estimate->objects ? estimate->objects * estimate->objects / estimate->squared_weights : 0;
    return (uint32_t)lround(fmin(samples, UINT32_MAX));
}

static inline uint64_t estimate_round(double figure) {
    return (uint64_t)llround(figure);
}
