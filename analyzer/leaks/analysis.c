#include "analyzer/leaks/analysis.h"

#include "analyzer/leaks/culprit_sites.h"
#include "analyzer/leaks/wording.h"
#include "analyzer/terminal.h"

#include <stdarg.h>
#include <stdio.h>

const char *analysis_text(struct analysis *analysis, const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *text = NULL;
    const char *kept = NULL;
    if (vasprintf(&text, format, values) >= 0) {
        kept = names_keep(&analysis->texts, text);
        free(text);
    }
    va_end(values);
    analysis->out_of_memory |= !kept;
    return kept ? kept : "";
}

bool analysis_load_dump(struct analysis *analysis, struct error *err) {
    if (!analysis->timelines.dump || analysis->dump) {
        return true;
    }
    analysis->dump = dump_create(&analysis->timelines.dump->input, false, err);
    progress_clear();
    return analysis->dump;
}

static bool explain(struct analysis *analysis, const struct verdict *verdict, struct error *err) {
    if (!vec_push(&analysis->summaries, wording_summary(analysis, verdict))) {
        return error_no_memory(err);
    }
    if (verdict->outcome != OUTCOME_LEAK) {
        return true;
    }
    const struct moment *last = verdict_last(verdict);
    const struct census *census = series_read(last->series, last->index, err);
    if (!census || !analysis_load_dump(analysis, err)) {
        return false;
    }
    for (size_t i = 0; i < verdict->suspects.count; i++) {
        struct finding finding = {.verdict = verdict, .suspect = &verdict->suspects.items[i]};
        const char *name = suspect_leader(finding.suspect)->track->name;
        if (analysis->dump && !dump_why(analysis->dump, name, &finding.held, err)) {
            return false;
        }
        culprit_sites_find(analysis, census, &finding);
        wording_finding(analysis, &finding);
        if (!vec_push(&analysis->findings, finding)) {
            return error_no_memory(err);
        }
    }
    progress_clear();
    return true;
}

bool analysis_run(struct analysis *analysis, const struct arguments *arguments, struct error *err) {
    *analysis = (struct analysis){.outcome = OUTCOME_HEALTHY};
    if (!timelines_open(&analysis->timelines, arguments->operands, arguments->operand_count, err)) {
        return false;
    }
    if (!vec_extend(&analysis->verdicts, analysis->timelines.runs.count)) {
        return error_no_memory(err);
    }
    for (size_t i = 0; i < analysis->verdicts.count; i++) {
        struct verdict *verdict = &analysis->verdicts.items[i];
        if (!verdict_reach(verdict, &analysis->timelines.runs.items[i], &arguments->filter, err) ||
            !explain(analysis, verdict, err)) {
            return false;
        }
        analysis->outcome = verdict->outcome < analysis->outcome ? verdict->outcome : analysis->outcome;
    }
    return !analysis->out_of_memory || error_no_memory(err);
}

void analysis_finish(struct analysis *analysis) {
    VEC_EACH (verdict, &analysis->verdicts) {
        verdict_finish(verdict);
    }
    vec_finish(&analysis->verdicts);
    vec_finish(&analysis->summaries);
    vec_finish(&analysis->findings);
    dump_destroy(analysis->dump);
    timelines_finish(&analysis->timelines);
    names_finish(&analysis->texts);
}
