/* One heap dump on its way into one or more files.
 *
 * It is created and finished in the JVM's process. In between, a source writes it: there, or in a forked child that
 * may be killed at any moment. Its files have no name until it is finished, so no failure leaves anything behind. */
#pragma once

#include "agent/files.h"
#include "agent/options.h"
#include "common/graph.h"

#define DUMP_MAX_DESCRIPTORS (OPTIONS_MAX_FILES + 1)

struct dump;

/* A dump that was asked for: HPROF or text, by its name. */
struct dump *dump_create(const char *path, uint64_t gen, struct error *err);
/* Has dump_finish store the name that it gave, which is numbered if the one asked for was taken. */
void dump_tell_name(struct dump *dump, struct path *written);

/* Whether the collection that has just brought Gen to `gen` is to get a dump, by `dump`, `every` and `limit`. An
 * active engine asks once after each collection, and may do so in a GC callback. While an earlier dump is open the
 * collection is counted as skipped. After `true` the engine must call dump_create_due. */
bool dump_is_due(uint64_t gen);
/* That dump, into the files that the options name. Returns NULL, having said why, on failure. Not in a GC callback. */
struct dump *dump_create_due(uint64_t gen, enum census_kind kind);
/* Lets `limit` count from 0: gcprof was switched on again, or has new options. */
void dump_reset_limit(void);

/* The descriptors that a child must keep open. Returns their number. */
size_t dump_descriptors(const struct dump *dump, int descriptors[DUMP_MAX_DESCRIPTORS]);
bool dump_has_values(const struct dump *dump);
/* Only text shows ages. */
bool dump_has_text(const struct dump *dump);

/* These are for a source. They use no JNI, JVMTI, stdio or shared lock. */
/* Fills in the graph's heading, empties the files, and returns a sink that the caller destroys. So a source may try
 * again after another has failed. Refuses if the disks have no room for that many objects of that many bytes. */
struct graph_sink *dump_open(struct dump *dump, struct graph *graph, uint64_t objects, uint64_t bytes,
                             struct error *err);
/* Ends the sink, and on success records that the dump is whole, where the parent of a child sees it too. */
bool dump_end(struct dump *dump, struct graph_sink *sink, struct census_orphans orphans, struct error *err);

/* Gives a whole dump its names, and frees it in any case. `failure` is why it could not be written, or NULL; it may
 * be `err` itself. A due dump's failure is said here, so its caller may ignore the result. */
bool dump_finish(struct dump *dump, const struct error *failure, struct error *err);
