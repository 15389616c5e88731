#include "analyzer/leaks/wording.h"

#include "common/format.h"

#include <math.h>
#include <string.h>

#define COMPANIONS_NAMED 3

static struct figure count_of(double count) {
    return format_count((uint64_t)fmin(fmax(0, round(count)), 0x1p63));
}

static struct figure size_of(double bytes) {
    return format_size((uint64_t)fmin(fmax(0, round(bytes)), 0x1p63));
}

static const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

static const char *table_word(const struct timeline *timeline) {
    enum series_source source = timeline_last(timeline)->series->source;
    return source == SOURCE_HISTOGRAM ? "histogram" : source == SOURCE_DUMP ? "dump" : "collection";
}

static const char *moment_name(struct inquiry *inquiry, const struct timeline *timeline, double x) {
    return inquiry_text(inquiry, "%s %.0f", timeline_has_gens(timeline) ? "GC" : table_word(timeline),
                        timeline_gen_at(timeline, x));
}

/* Quoted for a shell, since most class names have a $ or [] in them. */
static const char *shell_word(struct inquiry *inquiry, const char *word) {
    if (!word[strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.,/@:=+-")]) {
        return word;
    }
    const char *quoted = "'";
    for (const char *quote; (quote = strchr(word, '\'')); word = quote + 1) {
        quoted = inquiry_text(inquiry, "%s%.*s'\\''", quoted, (int)(quote - word), word);
    }
    return inquiry_text(inquiry, "%s%s'", quoted, word);
}

static const char *describe_rise(struct inquiry *inquiry, const struct timeline *timeline,
                                 const struct growth *growth) {
    static const char *const subjects[] = {
        [PROOF_WANTING] = "Live instances",
        [PROOF_COUNT] = "Live instances",
        [PROOF_BACKLOG] = "Live instances",
        [PROOF_FLOOR] = "The count swings, but its floor",
        [PROOF_SIZE] = "The arrays' size",
        [PROOF_SURVIVORS] = "Instances that stay",
        [PROOF_DOUBLING] = "In ever larger steps, as when one array is outgrown again and again, the size",
    };
    struct figure (*figure_of)(double) = growth->by_size ? size_of : count_of;
    bool estimated = growth->trend.shape == TREND_NOISY || growth->proof == PROOF_SURVIVORS ||
                     growth->track->latest.live_is == QUALITY_ESTIMATE;
    const char *mark = estimated ? "~" : "";
    return inquiry_text(inquiry, "%s rose from %s%s at %s to %s%s at %s, with no sign of levelling off.",
                        subjects[growth->proof], mark, figure_of(growth->trend.from.y).text,
                        moment_name(inquiry, timeline, growth->trend.from.x), mark, figure_of(growth->trend.to.y).text,
                        moment_name(inquiry, timeline, growth->trend.to.x));
}

static bool has_member(const struct suspect *suspect, const char *pattern) {
    for (size_t i = 0; i < suspect->members.count; i++) {
        const struct growth *member = &suspect->members.items[i];
        if (glob_matches(pattern, member->track->name) &&
            fabs(member->live / suspect_leader(suspect)->live - 1) < 0.1) {
            return true;
        }
    }
    return false;
}

static const char *describe_cause(struct inquiry *inquiry, const struct suspect *suspect) {
    const struct growth *leader = suspect_leader(suspect);
    if (suspect->copied) {
        return inquiry_text(inquiry, " This is a class loader leak: %s classes are named %s.",
                            format_count(suspect->copied->copies).text, suspect->copied->name);
    }
    if (suspect->is_loader_leak) {
        return " This is a class loader leak: the number of classes rises with them.";
    }
    if (leader->proof == PROOF_BACKLOG) {
        return " Old ones do die, but ever later, as in a queue that falls behind.";
    }
    if (has_member(suspect, "java.lang.ref.SoftReference")) {
        return " Soft references keep pace; if those hold them, the JVM will free them when memory is short.";
    }
    if (has_member(suspect, "java.util.WeakHashMap$Entry")) {
        return " WeakHashMap entries keep pace; those stay while a value refers to its key, or until a dead key is "
               "collected.";
    }
    if (!leader->by_size && leader->track->latest.age_is != QUALITY_UNKNOWN && leader->track->latest.gens > 2) {
        return inquiry_text(inquiry, " Survivors of %s%s different collections are alive.",
                            leader->track->latest.age_is == QUALITY_EXACT ? "" : "at least ",
                            format_count(leader->track->latest.gens).text);
    }
    return "";
}

static const char *describe_companions(struct inquiry *inquiry, const struct suspect *suspect) {
    size_t count = suspect->members.count - 1, named = count <= COMPANIONS_NAMED + 1 ? count : COMPANIONS_NAMED;
    const char *text = "";
    for (size_t i = 1; i <= named; i++) {
        text = inquiry_text(inquiry, "%s%s%s", text, i > 1 ? ", " : "", suspect->members.items[i].track->name);
    }
    return named < count ? inquiry_text(inquiry, "%s and %zu more classes", text, count - named) : text;
}

static void describe_pace(struct inquiry *inquiry, struct finding *finding) {
    const struct timeline *timeline = finding->verdict->timeline;
    const struct series_table *table = moment_table(verdict_last(finding->verdict));
    double rate = finding->suspect->rate, room = (double)table->run->heap_max - (double)table->bytes;
    finding->pace =
        isnan(finding->suspect->bytes_per_gc)
            ? ""
            : inquiry_text(inquiry, "+%s per %s", size_of(finding->suspect->bytes_per_gc).text, table_word(timeline));
    if (timeline->timed) {
        bool slow = rate < 1024;
        finding->pace = inquiry_text(inquiry, "+%s/%s%s%s", size_of(slow ? rate * 3600 : rate).text, slow ? "h" : "s",
                                     *finding->pace ? ", " : "", finding->pace);
    }
    finding->full_in_s = timeline->timed && table->run->heap_max > 0 ? fmax(0, room) / rate : NAN;
    finding->full = isnan(finding->full_in_s)
                        ? ""
                        : inquiry_text(inquiry, "in about %s at this rate (%s of %s are live)",
                                       format_duration(finding->full_in_s).text, format_size(table->bytes).text,
                                       format_size((uint64_t)table->run->heap_max).text);
}

static const char *describe_next(struct inquiry *inquiry, const struct finding *finding) {
    const struct moment *last = verdict_last(finding->verdict);
    const char *name = shell_word(inquiry, suspect_leader(finding->suspect)->track->name);
    if (inquiry->dump) {
        return inquiry_text(inquiry, "gcprof why %s %s", shell_word(inquiry, inquiry->dump->name), name);
    }
    long long pid = moment_table(last)->run->pid;
    const char *process = pid ? inquiry_text(inquiry, "%lld", pid) : "PID";
    return inquiry_text(inquiry,
                        timeline_has_gens(finding->verdict->timeline)
                            ? "gcprof ctl %s dump heap.hprof && gcprof why heap.hprof %s"
                            : "jcmd %s GC.heap_dump \"$PWD/heap.hprof\" && gcprof why heap.hprof %s",
                        process, name);
}

void wording_finding(struct inquiry *inquiry, struct finding *finding) {
    const struct suspect *suspect = finding->suspect;
    finding->evidence =
        inquiry_text(inquiry, "%s%s", describe_rise(inquiry, finding->verdict->timeline, suspect_leader(suspect)),
                     describe_cause(inquiry, suspect));
    finding->companions = describe_companions(inquiry, suspect);
    finding->next = describe_next(inquiry, finding);
    describe_pace(inquiry, finding);
}

static const char *describe_basis(struct inquiry *inquiry, const struct verdict *verdict) {
    const struct timeline *timeline = verdict->timeline;
    const struct moment *first = timeline->moments.items, *last = timeline_last(timeline);
    const char *main_class = moment_table(last)->run->main_class;
    size_t count = timeline->moments.count;
    const char *text = inquiry_text(inquiry, "%s %s%s", format_count(count).text,
                                    timeline_has_gens(timeline) ? "table" : table_word(timeline), plural(count));
    if (timeline->timed && count > 1) {
        text = inquiry_text(inquiry, "%s in %s", text, format_duration(last->x - first->x).text);
    }
    if (verdict->reachable_tables < count) {
        text =
            inquiry_text(inquiry, "%s, %s with reachable figures", text, format_count(verdict->reachable_tables).text);
    }
    return *main_class ? inquiry_text(inquiry, "%s, %s", main_class, text) : text;
}

/* One that gives at least ten tables in a run of this length. */
static const char *suggest_interval(const struct timeline *timeline) {
    double seconds = timeline->timed ? timeline_last(timeline)->x - timeline->moments.items[0].x : 10;
    return seconds < 1 ? "10ms" : seconds < 10 ? "100ms" : seconds < 100 ? "1s" : seconds < 600 ? "10s" : "1m";
}

static void suggest_walks(struct inquiry *inquiry, struct summary *summary) {
    const struct timeline *timeline = summary->verdict->timeline;
    summary->notes[summary->note_count++] =
        timeline_has_gens(timeline) ? inquiry_text(inquiry,
                                                   "To settle it, record with the agent option reach=%s, which finds "
                                                   "what is reachable at that interval.",
                                                   suggest_interval(timeline))
                                    : "To settle it, look at live objects only, as jcmd PID GC.class_histogram does.";
}

static void note_only_sampled(struct inquiry *inquiry, struct summary *summary) {
    const struct history *history = &summary->verdict->history;
    summary->notes[summary->note_count++] =
        inquiry_text(inquiry, "The heap grew from ~%s to ~%s, but its samples are too few to name a class.",
                     format_size(moment_table(history->points.items[history->marks[MARK_START]])->bytes).text,
                     format_size(moment_table(verdict_last(summary->verdict))->bytes).text);
    suggest_walks(inquiry, summary);
}

static void note_only_kept(struct inquiry *inquiry, struct summary *summary) {
    const struct timeline *timeline = summary->verdict->timeline;
    const struct series_table *early = moment_table(&timeline->moments.items[timeline->moments.count / 4]);
    const struct series_table *last = moment_table(timeline_last(timeline));
    if (last->live_is == QUALITY_KEPT) {
        summary->notes[summary->note_count++] =
            inquiry_text(inquiry,
                         "The kept figures went from %s to %s, but they include old objects that may be dead, so they "
                         "are no evidence.",
                         format_size(early->bytes).text, format_size(last->bytes).text);
    }
    suggest_walks(inquiry, summary);
}

static void note_too_few(struct inquiry *inquiry, struct summary *summary) {
    const struct verdict *verdict = summary->verdict;
    if (verdict->suspects.count) {
        summary->notes[summary->note_count++] =
            inquiry_text(inquiry, "%s grew, but too few tables show it to tell a leak from chance or a warm-up.",
                         suspect_leader(&verdict->suspects.items[0])->track->name);
    } else {
        summary->notes[summary->note_count++] =
            inquiry_text(inquiry, "A verdict needs at least %d tables of reachable objects, spread over the run.",
                         VERDICT_MIN_TABLES);
    }
    enum series_source source = timeline_last(verdict->timeline)->series->source;
    summary->notes[summary->note_count++] =
        source == SOURCE_DUMP        ? "To see what holds the memory in one dump, use gcprof retained."
        : source == SOURCE_HISTOGRAM ? "Take more histograms, at even intervals. Ten are plenty."
                                     : "Run for longer, or get more collections with a smaller -Xmn.";
}

static void note_healthy(struct inquiry *inquiry, struct summary *summary) {
    const struct verdict *verdict = summary->verdict;
    if (verdict->levelled.track) {
        summary->notes[summary->note_count++] =
            inquiry_text(inquiry, "%s grew by %s after warm-up, but levels off.", verdict->levelled.track->name,
                         size_of(verdict->levelled.bytes).text);
    }
    if (verdict->minor.track) {
        summary->notes[summary->note_count++] = inquiry_text(
            inquiry, "%s keeps growing, but its %s more instances (%s) are too few to matter yet.",
            verdict->minor.track->name, count_of(verdict->minor.live).text, size_of(verdict->minor.bytes).text);
    }
    if (moment_table(verdict_last(verdict))->partial) {
        summary->notes[summary->note_count++] = "These tables show only their top rows. A recording has every class.";
    } else if (moment_table(verdict_last(verdict))->live_is != QUALITY_EXACT) {
        summary->notes[summary->note_count++] = "These tables come from samples, so a leak of a few MB would not show.";
    }
}

struct summary wording_summary(struct inquiry *inquiry, const struct verdict *verdict) {
    const struct series *first = verdict->timeline->moments.items[0].series,
                        *last = timeline_last(verdict->timeline)->series;
    struct summary summary = {
        .verdict = verdict,
        .name = strcmp(first->input.name, last->input.name) == 0
                    ? first->input.name
                    : inquiry_text(inquiry, "%s to %s", first->input.name, last->input.name),
        .headline = "too little evidence to judge",
        .basis = describe_basis(inquiry, verdict),
    };
    switch (verdict->outcome) {
    case OUTCOME_LEAK:
        summary.headline =
            inquiry_text(inquiry, "%zu leak suspect%s", verdict->suspects.count, plural(verdict->suspects.count));
        break;
    case OUTCOME_ONLY_KEPT:
        note_only_kept(inquiry, &summary);
        break;
    case OUTCOME_ONLY_SAMPLED:
        note_only_sampled(inquiry, &summary);
        break;
    case OUTCOME_TOO_FEW:
        note_too_few(inquiry, &summary);
        break;
    case OUTCOME_HEALTHY:
        summary.headline = "no leak found";
        note_healthy(inquiry, &summary);
        break;
    }
    return summary;
}
