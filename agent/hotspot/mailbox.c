#include "agent/hotspot/mailbox.h"

#include "agent/output.h"
#include "agent/reporter.h"
#include "common/clock.h"

#include <semaphore.h>
#include <stdatomic.h>

#define MAX_COMPLAINTS 3

static struct note *_Atomic newest;
static sem_t bell;

void mailbox_open(void) {
    sem_init(&bell, 0, 0);
}

void mailbox_post(struct note *note) {
    note->next = newest;
    while (!atomic_compare_exchange_weak(&newest, &note->next, note)) {
    }
    mailbox_ring();
}

void mailbox_collect(struct notes *notes) {
    struct note *last = atomic_exchange(&newest, NULL), *first = NULL;
    for (struct note *note = last, *older; note; note = older) {
        older = note->next;
        note->next = first;
        first = note;
        if (note->dump_is_due) {
            notes->has_due_dump = true;
            notes->due_dump = note->update->event;
        }
    }
    if (first) {
        *(notes->last ? &notes->last->next : &notes->first) = first;
        notes->last = last;
    }
}

void mailbox_ring(void) {
    sem_post(&bell);
}

void mailbox_wait(int64_t deadline_ns) {
    struct timespec deadline = clock_timespec(deadline_ns);
    sem_clockwait(&bell, CLOCK_MONOTONIC, &deadline);
}

void notes_deliver(struct notes *notes, const struct note *keep) {
    static unsigned complaints;
    for (struct note *note; (note = notes->first) && note != keep; free(note)) {
        notes->first = note->next;
        notes->last = notes->first ? notes->last : NULL;
        if (note->complaint.text[0] && complaints++ < MAX_COMPLAINTS) {
            output_say("abandoned a walk of the heap: %s", note->complaint.text);
        }
        reporter_submit(note->update);
    }
}
