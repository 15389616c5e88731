/* Dominators by the semi-NCA method of Georgiadis and Tarjan, without recursion.
 *
 * A depth-first search numbers the nodes. Semidominators follow from the edges that lead to an earlier number, and
 * each dominator is then the nearest ancestor of the node's parent that is not above its semidominator. Two things
 * differ from the textbook:
 * - No predecessor lists are built. A heap is nearly a tree, so the search keeps just the edges that are left over.
 * - The climb to the ancestor takes jumps. Step by step it is quadratic on a long list whose items are also held by
 *   something else, which is a common shape. */
#include "analyzer/graph/dominators.h"

#include "analyzer/graph/big.h"
#include "analyzer/terminal.h"

/* The mark of a root that has no number yet. An edge to a root changes no dominator. */
#define MARK_ROOT UINT32_MAX
#define SLOT_LOOKAHEAD 8
#define EDGE_LOOKAHEAD 8

struct late_edge {
    uint32_t from, next; /* `next` is one more than the index of another edge to the same node, or 0. */
};

struct visit {
    uint32_t node, slot;
};

/* Arrays go by depth-first number. Number 0 stands for the roots together. */
struct work {
    struct heap *heap;
    uint32_t count;
    uint32_t *parents; /* Later the dominators. */
    uint32_t *semis;
    uint32_t *lows;      /* First the head of a node's late edges, and then the least semi on its way to `ancestors`. */
    uint32_t *ancestors; /* The parents, with paths compressed. */
    VEC(struct late_edge) late_edges;
    VEC(struct visit) visits;
    VEC(uint32_t) stack;
};

static inline uint32_t give_number(struct work *work, uint32_t node, uint32_t parent) {
    uint32_t number = work->count++;
    heap_node(work->heap, node)->mark = number;
    work->parents[number] = work->semis[number] = parent;
    if (number % 0x10000 == 0) {
        progress_show("Finding dominators", number, 2 * work->heap->node_count);
    }
    struct slots slots = heap_slots(work->heap, node);
    for (uint32_t i = 0; i < slots.count && i < SLOT_LOOKAHEAD; i++) {
        heap_prefetch(work->heap, slots.targets[i]);
    }
    return number;
}

static inline bool note_edge(struct work *work, uint32_t from, uint32_t to) {
    if (to == MARK_ROOT || work->semis[to] == 0 || from == to) {
        return true;
    }
    if (from < to) {
        work->semis[to] = from < work->semis[to] ? from : work->semis[to];
        return true;
    }
    if (!vec_push(&work->late_edges, (struct late_edge){from, work->lows[to]})) {
        return false;
    }
    work->lows[to] = (uint32_t)work->late_edges.count;
    return true;
}

/* The slot after a node's last one stands for the edge to its class. */
static bool search_from(struct work *work, uint32_t root) {
    const struct heap *heap = work->heap;
    struct visit visit = {root, 0};
    uint32_t number = give_number(work, root, 0);
    for (;;) {
        struct slots slots = heap_slots(heap, visit.node);
        uint32_t child = 0;
        for (; child == 0 && visit.slot <= slots.count; visit.slot++) {
            if (visit.slot + SLOT_LOOKAHEAD < slots.count) {
                heap_prefetch(heap, slots.targets[visit.slot + SLOT_LOOKAHEAD]);
            }
            uint32_t target = visit.slot < slots.count ? slots.targets[visit.slot] : heap_held_class(heap, visit.node);
            if (target == 0) {
                continue;
            }
            uint32_t mark = heap_node(heap, target)->mark;
            if (mark == 0) {
                child = target;
            } else if (!note_edge(work, number, mark)) {
                return false;
            }
        }
        if (child) {
            if (!vec_push(&work->visits, visit)) {
                return false;
            }
            visit = (struct visit){child, 0};
            number = give_number(work, child, number);
        } else if (work->visits.count > 0) {
            visit = work->visits.items[--work->visits.count];
            number = work->parents[number];
        } else {
            return true;
        }
    }
}

/* A file that is cut off may have lost any root, so there every structure counts as held. */
static bool search(struct work *work) {
    struct heap *heap = work->heap;
    VEC(uint32_t) roots = {0};
    bool ok = true;
    VEC_EACH (root, &heap->roots) {
        ok = ok && vec_push(&roots, root->node);
    }
    HEAP_EACH(node, heap) {
        heap_node(heap, node)->mark = 0;
        if (heap->hprof->partial && heap_node(heap, node)->via == VIA_UNROOTED) {
            ok = ok && vec_push(&roots, node);
        }
    }
    VEC_EACH (root, &roots) {
        heap_node(heap, *root)->mark = MARK_ROOT;
    }
    work->count = 1;
    VEC_EACH (root, &roots) {
        ok = ok && search_from(work, *root);
    }
    vec_finish(&roots);
    vec_finish(&work->visits);
    return ok;
}

/* Makes `lows[number]` cover the whole way up to the first ancestor that is not after `limit`. */
static bool compress(struct work *work, uint32_t number, uint32_t limit) {
    uint32_t *ancestors = work->ancestors;
    for (; ancestors[number] > limit; number = ancestors[number]) {
        if (!vec_push(&work->stack, number)) {
            return false;
        }
    }
    while (work->stack.count > 0) {
        uint32_t below = work->stack.items[--work->stack.count];
        work->lows[below] = work->lows[number] < work->lows[below] ? work->lows[number] : work->lows[below];
        ancestors[below] = ancestors[number];
        number = below;
    }
    return true;
}

/* In two stages: a node's first late edge, and then what is known of its source. */
static inline void prefetch_edges(const struct work *work, uint32_t number) {
    if (number > 2 * EDGE_LOOKAHEAD && work->lows[number - 2 * EDGE_LOOKAHEAD]) {
        __builtin_prefetch(&work->late_edges.items[work->lows[number - 2 * EDGE_LOOKAHEAD] - 1]);
    }
    if (number > EDGE_LOOKAHEAD && work->lows[number - EDGE_LOOKAHEAD]) {
        const struct late_edge *edge = &work->late_edges.items[work->lows[number - EDGE_LOOKAHEAD] - 1];
        __builtin_prefetch(&work->ancestors[edge->from]);
        __builtin_prefetch(&work->lows[edge->from]);
        __builtin_prefetch(edge->next ? &work->late_edges.items[edge->next - 1] : edge);
    }
}

static bool find_semis(struct work *work) {
    for (uint32_t number = work->count - 1; number > 0; number--) {
        prefetch_edges(work, number);
        uint32_t semi = work->semis[number];
        for (uint32_t edge = work->lows[number]; edge && semi; edge = work->late_edges.items[edge - 1].next) {
            uint32_t from = work->late_edges.items[edge - 1].from;
            if (!compress(work, from, number)) {
                return false;
            }
            semi = work->lows[from] < semi ? work->lows[from] : semi;
        }
        work->semis[number] = work->lows[number] = semi;
        work->ancestors[number] = work->parents[number];
        if (number % 0x10000 == 0) {
            progress_show("Finding dominators", 2 * (uint64_t)work->count - number, 2 * (uint64_t)work->count);
        }
    }
    return true;
}

/* Each node gets one pointer far up the tree, placed as in a skew-binary list, so any climb takes log n steps. */
static void find_dominators(struct work *work) {
    uint32_t *dominators = work->parents;
    uint32_t *jumps = work->ancestors;
    uint32_t *depths = work->lows;
    for (uint32_t number = 1; number < work->count; number++) {
        uint32_t semi = work->semis[number];
        uint32_t above = dominators[number];
        while (above > semi) {
            above = jumps[above] > semi ? jumps[above] : dominators[above];
        }
        uint32_t far = jumps[above];
        dominators[number] = above;
        depths[number] = depths[above] + 1;
        jumps[number] = depths[above] - depths[far] == depths[far] - depths[jumps[far]] ? jumps[far] : above;
    }
}

/* Takes over two of the work's arrays. */
static void arrange(struct work *work, struct dominator_tree *tree) {
    const uint32_t *dominators = work->parents;
    uint32_t *sizes = work->semis; /* Once a node has its entry: where the entry of its next child goes. */
    uint32_t *entries = work->parents;
    uint32_t *spans = work->lows;
    for (uint32_t number = 0; number < work->count; number++) {
        sizes[number] = 1;
    }
    for (uint32_t number = work->count - 1; number > 0; number--) {
        sizes[dominators[number]] += sizes[number];
    }
    spans[0] = work->count;
    sizes[0] = 1;
    for (uint32_t number = 1; number < work->count; number++) {
        uint32_t entry = sizes[dominators[number]];
        sizes[dominators[number]] += sizes[number];
        spans[entry] = sizes[number];
        sizes[number] = entry + 1;
        entries[number] = entry;
    }
    *tree = (struct dominator_tree){.nodes = work->ancestors, .spans = spans, .count = work->count};
    work->ancestors = work->lows = NULL;
    HEAP_EACH(node, work->heap) {
        tree->nodes[entries[heap_node(work->heap, node)->mark]] = node;
    }
    tree->nodes[0] = 0;
}

bool dominator_tree_init(struct dominator_tree *tree, struct heap *heap) {
    struct work work = {.heap = heap};
    uint32_t **arrays[] = {&work.parents, &work.semis, &work.lows, &work.ancestors};
    bool ok = true;
    for (size_t i = 0; i < COUNT_OF(arrays); i++) {
        ok = ok && (*arrays[i] = big_create(heap->node_count + 1, sizeof(uint32_t)));
    }
    ok = ok && search(&work) && find_semis(&work);
    vec_finish(&work.late_edges);
    vec_finish(&work.stack);
    if (ok) {
        find_dominators(&work);
        arrange(&work, tree);
    }
    for (size_t i = 0; i < COUNT_OF(arrays); i++) {
        free(*arrays[i]);
    }
    return ok;
}

void dominator_tree_finish(struct dominator_tree *tree) {
    free(tree->nodes);
    free(tree->spans);
    *tree = (struct dominator_tree){0};
}
