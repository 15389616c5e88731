/* What `leaks`, `check` and `report` start from: a verdict on each run among the inputs, and the words for it. */
#pragma once

#include "analyzer/command.h"
#include "analyzer/graph/dump.h"
#include "analyzer/leaks/verdict.h"

#define FINDING_SITES 3

struct finding_site {
    const char *method; /* The innermost method outside the JDK. */
    const char *place;  /* "com.shop.Cart.add(Cart.java:12)" */
    double share;       /* Of the leader's instances that the sampled sites have kept. */
};

/* A suspect, explained. A text is "" where there is nothing to say. */
struct finding {
    const struct verdict *verdict;
    const struct suspect *suspect;
    const char *evidence, *pace, *companions, *full, *next;
    double full_in_s; /* NAN if unknown. */
    struct finding_site sites[FINDING_SITES];
    size_t site_count;
    struct dump_answer held; /* Zeroed without a dump. */
};

#define SUMMARY_NOTES 3

/* A verdict in words. */
struct summary {
    const struct verdict *verdict;
    const char *name;     /* Of the input, or the first and last of several. */
    const char *headline; /* "no leak found" */
    const char *basis;    /* "LeakyShop, 20.1 s, 214 collections, 96 with reachable figures" */
    const char *notes[SUMMARY_NOTES];
    size_t note_count;
};

struct inquiry {
    struct timelines timelines;
    VEC(struct verdict) verdicts;  /* One per run. */
    VEC(struct summary) summaries; /* Likewise. */
    VEC(struct finding) findings;  /* Run by run, and fastest first within each. */
    enum outcome outcome;          /* The worst. */
    struct dump *dump;             /* NULL until inquiry_load_dump(). */
    struct names texts;
    bool out_of_memory;
};

void inquiry_finish(struct inquiry *inquiry);

/* Does nothing if no input is a dump, or it is loaded. */
bool inquiry_load_dump(struct inquiry *inquiry, struct error *err);

/* A text that lasts as long as the inquiry. When memory runs out it is "", and the inquiry fails. */
const char *inquiry_text(struct inquiry *inquiry, const char *format, ...) PRINTF_LIKE(2);
