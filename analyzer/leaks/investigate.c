#include "analyzer/leaks/investigate.h"

#include "analyzer/leaks/culprit_sites.h"
#include "analyzer/leaks/wording.h"
#include "analyzer/terminal.h"

static bool explain(struct inquiry *inquiry, const struct verdict *verdict, struct error *err) {
    if (!vec_push(&inquiry->summaries, wording_summary(inquiry, verdict))) {
        return error_no_memory(err);
    }
    if (verdict->outcome != OUTCOME_LEAK) {
        return true;
    }
    const struct moment *last = verdict_last(verdict);
    const struct census *census = series_read(last->series, last->index, err);
    if (!census || !inquiry_load_dump(inquiry, err)) {
        return false;
    }
    for (size_t i = 0; i < verdict->suspects.count; i++) {
        struct finding finding = {.verdict = verdict, .suspect = &verdict->suspects.items[i]};
        const char *name = suspect_leader(finding.suspect)->track->name;
        if (inquiry->dump && !dump_why(inquiry->dump, name, &finding.held, err)) {
            return false;
        }
        culprit_sites_find(inquiry, census, &finding);
        wording_finding(inquiry, &finding);
        if (!vec_push(&inquiry->findings, finding)) {
            return error_no_memory(err);
        }
    }
    progress_clear();
    return true;
}

bool investigate(struct inquiry *inquiry, const struct arguments *arguments, struct error *err) {
    *inquiry = (struct inquiry){.outcome = OUTCOME_HEALTHY};
    if (!timelines_open(&inquiry->timelines, arguments->operands, arguments->operand_count, err)) {
        return false;
    }
    if (!vec_extend(&inquiry->verdicts, inquiry->timelines.runs.count)) {
        return error_no_memory(err);
    }
    for (size_t i = 0; i < inquiry->verdicts.count; i++) {
        struct verdict *verdict = &inquiry->verdicts.items[i];
        if (!verdict_reach(verdict, &inquiry->timelines.runs.items[i], &arguments->filter, err) ||
            !explain(inquiry, verdict, err)) {
            return false;
        }
        inquiry->outcome = verdict->outcome < inquiry->outcome ? verdict->outcome : inquiry->outcome;
    }
    return !inquiry->out_of_memory || error_no_memory(err);
}
