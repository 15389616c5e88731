/* What a trace means for the figures: a table of what is reachable, and corrections for the ledger and the tracers. */
#pragma once

#include "agent/hotspot/ledger.h"
#include "agent/hotspot/tracers.h"
#include "agent/jvmti/followed.h"

struct reach {
    struct update *table; /* Its `whole`, `defined` and `orphans`, and for a request its allocations. */
    correction_list corrections;
    serial_list dead_tracers, dead_samples;
    uint32_t era;
    uint64_t class_clock;
    uint64_t objects, bytes; /* All that is reachable, with what was allocated since the last collection. */
    int64_t work_ns;
};

struct reach_order {
    uint64_t gen;
    /* The table of a collection leaves out what was allocated after it. That of a request has it, and starts from the
     * allocations in `pending`. */
    bool is_request;
    const struct update *pending;
    const struct followed *samples; /* Those of `sites`. */
    size_t sample_count, threads;
};

/* At the trace's safepoint, or in its snapshot. */
struct reach *reach_create(const struct trace *trace, const struct reach_order *order, struct error *err);
void reach_destroy(struct reach *reach);

/* Carries it from a child to its parent: `transfer` writes these bytes there, and reads them here. */
typedef bool reach_transfer(void *context, void *bytes, size_t size);
bool reach_send(struct reach *reach, reach_transfer *transfer, void *context);
struct reach *reach_receive(reach_transfer *transfer, void *context);
