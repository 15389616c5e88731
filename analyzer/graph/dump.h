/* A heap dump, explained: what retains the memory, and by which paths. This is what `leaks`, `report` and `export`
 * see of analyzer/graph/.
 *
 * Every array and text belongs to the dump and lasts as long as it does. Texts come from the user's program, so they
 * may hold any character. */
#pragma once

#include "analyzer/graph/answer.h"
#include "analyzer/readers/hprof.h"
#include "common/vec.h"

/* One class in one loader. */
struct dump_class {
    const char *name, *loader;
    uint64_t id, count, bytes;
    uint64_t retained;   /* An instance that another one retains is counted once. */
    const char *held_by; /* The field or root that owns most of `retained`, or "". */
};

/* The objects that one field holds at one place in the dominator tree. The insides of collections and strings are
 * folded into them, and so is recursion. */
struct dump_branch {
    const char *field; /* "static Pool.shared", "Connection.openStatements", "element", "thread \"main\"" */
    const char *type;  /* "java.util.ArrayList" */
    uint64_t count;    /* Objects that the field holds. */
    uint64_t own_objects, own_bytes; /* With what is folded in, and without the branches below. */
    uint64_t retained;               /* With the branches below. */
    uint32_t parent, depth;
    uint32_t span; /* The branches of its subtree, itself included. */
};

struct dump {
    const char *name;
    const char *layout; /* "compressed references, 12-byte headers" */
    const char *remark; /* The layout and `partial` in a sentence. */
    bool partial;       /* The file is cut off, so counts are lower bounds and retained sizes estimates. */
    uint64_t objects, bytes;
    uint64_t reachable_objects, reachable_bytes;

    VEC(struct dump_class) classes; /* Largest `retained` first. */
    /* The dominator tree, merged. Branch 0 is the whole heap. Each is followed by its subtree, largest child first. */
    VEC(struct dump_branch) branches;
    /* Indexes of the few branches where the memory sits, largest first. None is inside another. */
    VEC(uint32_t) retainers;

    struct dump_state *state;
};

/* Borrows `input`, which must stay open. Shows progress, and prints nothing else. Errors start with the input's name.
 */
struct dump *dump_create(const struct input *input, bool all_references, struct error *err);
void dump_destroy(struct dump *dump);

/* Takes a full Java name, or its class_key_create() key. Each call costs a few passes over the heap. */
bool dump_why(struct dump *dump, const char *class_name, struct dump_answer *answer, struct error *err);
