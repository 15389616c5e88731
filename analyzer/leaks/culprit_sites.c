/* The biggest site of a class is often a healthy one. A leak's site is one whose objects were born after the warm-up
 * and have stayed for a while, so only those count. */
#include "analyzer/leaks/culprit_sites.h"

#include "common/class_name.h"
#include "common/stack_text.h"

#include <string.h>

static bool allocates(const struct census_site *site, const char *key) {
    char *own_key = class_key_create(site->class_name);
    bool same = own_key && strcmp(own_key, key) == 0;
    free(own_key);
    return same && site->stack.depth > 0;
}

static int compare_shares(const void *left, const void *right) {
    const struct finding_site *a = left, *b = right;
    return a->share != b->share ? COMPARE(b->share, a->share) : strcmp(a->place, b->place);
}

void culprit_sites_find(struct inquiry *inquiry, const struct census *census, struct finding *finding) {
    const struct growth *leader = suspect_leader(finding->suspect);
    double from_x = leader->trend.from.x, to_x = from_x + 0.75 * (leader->trend.to.x - from_x), sum = 0;
    double from = timeline_gen_at(finding->verdict->timeline, from_x);
    double to = timeline_gen_at(finding->verdict->timeline, to_x);
    VEC(struct finding_site) places = {0};
    for (size_t i = 0; i < census->site_count; i++) {
        const struct census_site *site = &census->sites[i];
        double stayed = leader->by_size || leader->proof == PROOF_BACKLOG
                            ? (double)site->live
                            : births_between(site->births, site->birth_count, from, to);
        if (stayed <= 0 || !allocates(site, leader->track->name)) {
            continue;
        }
        const struct census_frame *frame = stack_application_frame(site->stack);
        frame = frame ? frame : &site->stack.frames[0];
        const char *place = frame->line ? inquiry_text(inquiry, "%s(%s:%u)", frame->method, frame->file, frame->line)
                                        : inquiry_text(inquiry, "%s", frame->method);
        size_t found = 0;
        while (found < places.count && places.items[found].place != place) {
            found++;
        }
        if (found == places.count &&
            !vec_push(&places, (struct finding_site){inquiry_text(inquiry, "%s", frame->method), place, 0})) {
            inquiry->out_of_memory = true;
            break;
        }
        double bytes = stayed * (double)site->bytes / (double)(site->live ? site->live : 1);
        places.items[found].share += bytes;
        sum += bytes;
    }
    vec_sort(&places, compare_shares);
    for (size_t i = 0; i < places.count && i < FINDING_SITES && places.items[i].share > 0.05 * sum; i++) {
        finding->sites[finding->site_count] = places.items[i];
        finding->sites[finding->site_count++].share /= sum;
    }
    vec_finish(&places);
}
