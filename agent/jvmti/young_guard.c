/* Two things can be held. A bulky sample holds itself, which is known as it happens, and so is rationed from the start.
 * A small one may lead to a whole tree or chain of garbage, which shows only when a major cycle frees what the minor
 * ones could not. Then the groups that have no survivors are cut back. */
#include "agent/jvmti/young_guard.h"

#include "agent/host.h"
#include "common/random.h"

#include <math.h>
#include <pthread.h>

#define GROUPS 8192 /* Groups that collide are taken for one. */
#define BULKY_BYTES (4 << 10)
#define DEATHS_TO_JUDGE 4
#define MAX_DEATHS 4096
#define CUT_BACK_TO (1.0 / 64)
/* Bulky samples are all followed up to this share of the free heap, and ever fewer of them after that. */
#define BULKY_SHARE 0.1

struct fates {
    int32_t died, alive;
};

static struct {
    pthread_mutex_t lock;
    struct fates groups[GROUPS];
    double doomed_admission;
    double bulky_bytes; /* Offered since the last major cycle. */
    uint64_t after_major, peak;
} guard = {.lock = PTHREAD_MUTEX_INITIALIZER, .doomed_admission = 1};

static struct fates *fates_of(uint64_t group, uint64_t size) {
    uint64_t seed = group << 1 | (size >= BULKY_BYTES);
    return &guard.groups[random_below(&seed, GROUPS)];
}

/* A survivor or two may only have been in use at the moment of a cycle. */
static bool is_doomed(const struct fates *fates) {
    return fates->alive <= 2 && fates->died >= DEATHS_TO_JUDGE * (fates->alive + 1);
}

double young_guard_admission(uint64_t group, uint64_t size) {
    pthread_mutex_lock(&guard.lock);
    const struct fates *fates = fates_of(group, size);
    double chance = is_doomed(fates) ? guard.doomed_admission : 1;
    if (size >= BULKY_BYTES && fates->alive <= fates->died + DEATHS_TO_JUDGE) {
        chance = is_doomed(fates) ? fmin(chance, CUT_BACK_TO) : chance;
        guard.bulky_bytes += chance * (double)size;
        double ration = BULKY_SHARE * fmax((double)host_run()->heap_max - (double)guard.after_major, (double)size);
        chance *= fmin(1, ration / fmax(guard.bulky_bytes, 1));
    }
    pthread_mutex_unlock(&guard.lock);
    return chance;
}

bool young_guard_bans(uint64_t group, uint64_t size) {
    pthread_mutex_lock(&guard.lock);
    bool is_banned = !guard.doomed_admission && is_doomed(fates_of(group, size));
    pthread_mutex_unlock(&guard.lock);
    return is_banned;
}

double young_guard_odds(uint64_t group, uint64_t size) {
    pthread_mutex_lock(&guard.lock);
    struct fates fates = *fates_of(group, size);
    pthread_mutex_unlock(&guard.lock);
    return is_doomed(&fates) ? 0 : fates.died ? (double)fates.alive / (fates.alive + fates.died) : 1;
}

void young_guard_note(uint64_t group, uint64_t size, enum young_fate fate) {
    pthread_mutex_lock(&guard.lock);
    struct fates *fates = fates_of(group, size);
    fates->alive += (fate == YOUNG_SURVIVED) - (fate == YOUNG_SURVIVOR_GONE);
    fates->died += fate == YOUNG_DIED && fates->died < MAX_DEATHS;
    pthread_mutex_unlock(&guard.lock);
}

void young_guard_note_cycle(bool is_major, uint64_t used) {
    pthread_mutex_lock(&guard.lock);
    uint64_t peak = guard.peak, max = (uint64_t)host_run()->heap_max;
    /* A major cycle frees nothing that young samples hold, so what it leaves counts towards the next one's peak. */
    guard.peak = is_major || used > peak ? used : peak;
    if (is_major) {
        if (peak > max / 4 * 3 && used < peak / 3 * 2) {
            /* One sample of a chain holds all of it. Once part of it is old, ZGC keeps promoting the rest even with no
             * sample held, until a thread stalls. So letting go does not help, and there is no second try. */
            guard.doomed_admission = 0;
        } else if (peak > used + max / 8) {
            guard.doomed_admission = fmin(guard.doomed_admission, CUT_BACK_TO);
        }
        guard.after_major = used;
        guard.bulky_bytes = 0;
    }
    pthread_mutex_unlock(&guard.lock);
}
