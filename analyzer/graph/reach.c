/* Breadth-first searches, one for each kind of holder from the most lasting to the least. So a path is the shortest
 * among those that explain the most: an object in a static map is shown there, though some frame may hold it too.
 * With all references every root counts alike, as in other tools. */
#include "analyzer/graph/reach.h"

#include "analyzer/graph/big.h"
#include "analyzer/terminal.h"

/* References wait in a ring while their targets come into the cache. */
#define RING_SIZE 32
#define QUEUE_LOOKAHEAD 16

enum strength {
    STRENGTH_SOFT,
    STRENGTH_FINAL,
    STRENGTH_WEAK, /* Or phantom. */
    STRENGTH_COUNT,
};

struct search {
    struct heap *heap;
    uint32_t *queue; /* Every node that has been reached. */
    size_t head, tail;
    struct {
        uint32_t target, holder;
    } ring[RING_SIZE];
    size_t ring_head, ring_tail;
    uint8_t *strengths;                       /* By type. */
    VEC(uint32_t) references[STRENGTH_COUNT]; /* Reached, with referents not yet followed. */
    size_t followed[STRENGTH_COUNT];
    bool is_weak; /* What is reached now is not kept alive. */
    bool has_memory;
};

static inline void reach(struct search *search, uint32_t node, uint32_t via) {
    struct node *header = heap_node(search->heap, node);
    if (header->via == VIA_NOTHING) {
        header->via = search->is_weak ? VIA_WEAK : via;
        search->queue[search->tail++] = node;
    }
}

static inline void settle_oldest(struct search *search) {
    size_t at = search->ring_head++ % RING_SIZE;
    reach(search, search->ring[at].target, search->ring[at].holder);
}

static inline void follow(struct search *search, uint32_t target, uint32_t holder) {
    if (target == 0) {
        return;
    }
    if (search->ring_tail - search->ring_head == RING_SIZE) {
        settle_oldest(search);
    }
    __builtin_prefetch(&heap_node(search->heap, target)->via, 1);
    size_t at = search->ring_tail++ % RING_SIZE;
    search->ring[at].target = target;
    search->ring[at].holder = holder;
}

static inline void expand(struct search *search, uint32_t node) {
    const struct node_type *type = heap_type(search->heap, node);
    struct slots slots = heap_slots(search->heap, node);
    for (uint32_t i = 0; i < slots.count; i++) {
        if (i != type->referent_slot) {
            follow(search, slots.targets[i], node);
        } else if (slots.targets[i] && !vec_push(&search->references[search->strengths[type->class_index]], node)) {
            search->has_memory = false;
        }
    }
    follow(search, type->class_node, node);
}

static void drain(struct search *search) {
    while (search->head < search->tail || search->ring_head < search->ring_tail) {
        if (search->head == search->tail) {
            settle_oldest(search);
            continue;
        }
        if (search->head + QUEUE_LOOKAHEAD < search->tail) {
            heap_prefetch(search->heap, search->queue[search->head + QUEUE_LOOKAHEAD]);
        }
        if (search->head % 0x10000 == 0) {
            progress_show("Finding paths", search->head, search->heap->node_count);
        }
        expand(search, search->queue[search->head++]);
    }
}

static uint32_t *referent_of(const struct heap *heap, uint32_t reference) {
    return &heap_slots(heap, reference).targets[heap_type(heap, reference)->referent_slot];
}

/* Follows referents down to `weakest`, always the strongest first. */
static void drain_references(struct search *search, enum strength weakest) {
    drain(search);
    for (enum strength strength = 0; strength <= weakest;) {
        size_t *followed = &search->followed[strength];
        if (*followed == search->references[strength].count) {
            strength++;
            continue;
        }
        for (; *followed < search->references[strength].count; ++*followed) {
            uint32_t reference = search->references[strength].items[*followed];
            reach(search, *referent_of(search->heap, reference), reference);
        }
        drain(search);
        strength = 0;
    }
}

static void start_from_roots(struct search *search, bool lasting) {
    VEC_EACH (root, &search->heap->roots) {
        bool is_lasting =
            root->is_thread || root->kind == GRAPH_ROOT_SYSTEM_CLASS || root->kind == GRAPH_ROOT_JNI_GLOBAL;
        if (lasting == (is_lasting || search->heap->all_references)) {
            reach(search, root->node, VIA_ROOT);
        }
    }
    drain(search);
}

/* What is left starts from the nodes that nothing refers to, and then from anywhere in each cycle. */
static void start_from_unrooted(struct search *search, enum strength weakest) {
    struct heap *heap = search->heap;
    VEC(uint32_t) left = {0};
    HEAP_EACH(node, heap) {
        if (heap_node(heap, node)->via != VIA_NOTHING) {
            continue;
        }
        search->has_memory = search->has_memory && vec_push(&left, node);
        struct slots slots = heap_slots(heap, node);
        for (uint32_t i = 0; i < slots.count; i++) {
            if (slots.targets[i] && i != heap_type(heap, node)->referent_slot) {
                heap_node(heap, slots.targets[i])->mark = 1;
            }
        }
    }
    VEC_EACH (node, &left) {
        if (heap_node(heap, *node)->mark == 0) {
            reach(search, *node, VIA_UNROOTED);
        }
    }
    drain_references(search, weakest);
    VEC_EACH (node, &left) {
        reach(search, *node, VIA_UNROOTED);
        drain_references(search, weakest);
    }
    vec_finish(&left);
}

/* The finalizer's reference counts only for an object that awaits it. Otherwise every object with a finalize method
 * would seem to have two holders, and belong to neither. */
static void clear_referents(struct search *search) {
    VEC_EACH (reference, &search->references[STRENGTH_WEAK]) {
        *referent_of(search->heap, *reference) = 0;
    }
    VEC_EACH (reference, &search->references[STRENGTH_FINAL]) {
        uint32_t *referent = referent_of(search->heap, *reference);
        if (heap_node(search->heap, *referent)->via != *reference) {
            *referent = 0;
        }
    }
}

static void search_all(struct search *search) {
    struct heap *heap = search->heap;
    enum strength weakest = heap->all_references ? STRENGTH_WEAK : STRENGTH_FINAL;
    start_from_roots(search, true);
    start_from_roots(search, false);
    drain_references(search, weakest);
    /* A file that is cut off may have lost the strong path, so nothing in it can be called weakly reachable. */
    if (!heap->all_references && !heap->hprof->partial) {
        search->is_weak = true;
        drain_references(search, STRENGTH_WEAK);
        search->is_weak = false;
    }
    if (search->tail < heap->node_count) {
        start_from_unrooted(search, weakest);
    }
    if (!heap->all_references) {
        clear_referents(search);
    }
}

bool reach_all(struct heap *heap) {
    const struct graph *graph = &heap->hprof->graph;
    struct search search = {
        .heap = heap,
        .queue = big_create(heap->node_count, sizeof *search.queue),
        .strengths = malloc(graph->class_count + 1),
    };
    search.has_memory = search.queue && search.strengths;
    if (search.has_memory) {
        for (size_t i = 0; i < graph->class_count; i++) {
            bool is_soft = hprof_extends(&graph->classes[i], "java/lang/ref/SoftReference");
            bool is_final = hprof_extends(&graph->classes[i], "java/lang/ref/FinalReference");
            search.strengths[i] = is_soft ? STRENGTH_SOFT : is_final ? STRENGTH_FINAL : STRENGTH_WEAK;
        }
        search_all(&search);
    }
    for (size_t i = 0; i < STRENGTH_COUNT; i++) {
        vec_finish(&search.references[i]);
    }
    free(search.strengths);
    free(search.queue);
    return search.has_memory;
}
