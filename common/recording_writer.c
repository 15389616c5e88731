#include "common/recording_writer.h"

#include "common/json_line.h"
#include "common/names.h"
#include "common/random.h"
#include "common/recording.h"

#include <math.h>
#include <string.h>

/* A keyframe is due after this many times its own size in other lines, which bounds both its share of the file and the
 * way to any table. Readers seek to reachable tables, so one that is kept waits twice as long. */
#define KEYFRAME_SPACING 4

struct grade_slot {
    struct grade grade;
    size_t votes;
};

struct recording_writer {
    struct roster classes, sites;
    struct names frames;          /* Numbered as in the file. */
    struct map frames_by_address; /* For one table: from the addresses of a frame's texts to its number, plus one. */
    VEC(struct grade_slot) grades;
    bool grades_changed;
    json_t *heading; /* The last one written. NULL when the next table must stand on its own. */
    uint64_t step;   /* Tables since the last keyframe. */
    size_t keyframe_size, since_keyframe, since_reachable_keyframe;
};

struct recording_writer *recording_writer_create(void) {
    return calloc(1, sizeof(struct recording_writer));
}

static void forget_tables(struct recording_writer *writer) {
    roster_finish(&writer->classes);
    roster_finish(&writer->sites);
    names_finish(&writer->frames);
    vec_finish(&writer->grades);
    writer->step = 0;
}

void recording_writer_destroy(struct recording_writer *writer) {
    if (writer) {
        forget_tables(writer);
        json_decref(writer->heading);
        free(writer);
    }
}

void recording_writer_start_part(struct recording_writer *writer) {
    json_decref(writer->heading);
    writer->heading = NULL;
}

static json_int_t scaled(double value, double scale) {
    return fabs(value * scale) < 0x1p62 ? llround(value * scale) : 0;
}

static json_t *heading_of(const struct census_run *run) {
    return json_pack("{ss si s{sI sI sI so so so so so}}", "format", RECORDING_FORMAT, "version", RECORDING_VERSION,
                     "run", "pid", (json_int_t)run->pid, "start_ms", (json_int_t)run->start_ms, "heap_max",
                     (json_int_t)run->heap_max, "java_version", json_text(run->java_version), "collector",
                     json_text(run->collector), "engine", json_text(run->engine), "main_class",
                     json_text(run->main_class), "host", json_text(run->host));
}

static json_t *table_of(const struct census *census, uint64_t step) {
    const struct census_event *event = &census->event;
    json_t *table = json_pack("{sI ss sI sI sI ss}", "gen", (json_int_t)event->gen, "kind", kind_names[event->kind],
                              "step", (json_int_t)step, "live", (json_int_t)census->live, "bytes",
                              (json_int_t)census->bytes, "live_is", quality_names[census->live_is]);
    const struct {
        const char *key;
        double value, scale;
    } known[] = {
        {"time_us", event->time_s, 1e6},
        {"pause_us", event->pause_ms, 1e3},
        {"gcprof_us", event->gcprof_ms, 1e3},
        {"heap_before", (double)event->heap_before, 1},
        {"heap_after", (double)event->heap_after, 1},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (known[i].value >= 0 &&
            json_object_set_new(table, known[i].key, json_integer(scaled(known[i].value, known[i].scale))) != 0) {
            json_decref(table);
            return NULL;
        }
    }
    if ((census->partial && json_object_set_new(table, "partial", json_true()) != 0) ||
        (census->lags && json_object_set_new(table, "lags", json_true()) != 0)) {
        json_decref(table);
        return NULL;
    }
    return table;
}

static void write_totals(struct json_line *line, const struct census *census, uint64_t step) {
    const struct census_orphans *orphans = &census->orphans;
    json_line_member(line, "table", table_of(census, step));
    if (orphans->is != QUALITY_UNKNOWN) {
        json_line_member(line, "orphans",
                         json_pack("{sI sI sI ss}", "gen", (json_int_t)orphans->gen, "objects",
                                   (json_int_t)orphans->objects, "bytes", (json_int_t)orphans->bytes, "is",
                                   quality_names[orphans->is]));
    }
    if (census->lost_tables) {
        json_line_member(line, "lost_tables", json_integer((json_int_t)census->lost_tables));
    }
    if (census->unlisted_rows) {
        json_line_member(line, "unlisted_classes", json_integer((json_int_t)census->unlisted_rows));
    }
    if (census->site_count) {
        json_line_member(line, "sites_live_is", json_string(quality_names[census->sites_live_is]));
    }
}

/* Tables mostly keep their order, so the entry at the row's own place is tried first. */
static struct roster_entry *entry_of(const struct roster *roster, size_t place, uint64_t id) {
    bool in_place = place < roster->entries.count && roster->entries.items[place].id == id;
    return in_place ? &roster->entries.items[place] : roster_find(roster, id);
}

/* Notes that this table holds the entry. Returns true if it is new, and so needs a definition. */
static bool enrol(struct roster *roster, size_t place, uint64_t id, uint64_t step, struct json_line *line) {
    struct roster_entry *known = entry_of(roster, place, id), *entry = known ? known : roster_add(roster, id);
    if (entry) {
        entry->seen = step;
    }
    line->failed |= !entry;
    return entry && !known;
}

static void write_gone(struct roster *roster, uint64_t step, struct json_line *line, const char *key) {
    for (size_t i = roster->entries.count; i-- > 0;) {
        struct roster_entry *entry = &roster->entries.items[i];
        if (entry->seen != step) {
            json_line_item(line, key, json_integer((json_int_t)entry->id));
            roster_remove(roster, entry);
        }
    }
}

static json_t *births_of(const struct census_births *changes, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        list = json_appended(list, json_integer((json_int_t)changes[i].first - (i ? changes[i - 1].first : 0)));
        list = json_appended(list, json_integer((json_int_t)changes[i].last - changes[i].first));
        list = json_appended(list, json_integer((json_int_t)changes[i].count));
    }
    return list;
}

static void write_change(struct json_line *line, const char *key, struct roster_entry *entry, const uint64_t *figures,
                         const struct census_births *births, size_t birth_count) {
    struct census_births changes[2 * CENSUS_MAX_BIRTHS];
    birth_count = birth_count < CENSUS_MAX_BIRTHS ? birth_count : CENSUS_MAX_BIRTHS;
    size_t change_count = births_combine(births, birth_count, entry->births, entry->birth_count, -1, changes);
    size_t length = ENTRY_FIGURES;
    while (length && figures[length - 1] == entry->figures[length - 1]) {
        length--;
    }
    if (!length && !change_count) {
        return;
    }
    json_t *item = json_appended(json_array(), json_integer((json_int_t)entry->id));
    for (size_t i = 0; i < length; i++) {
        item = json_appended(item, json_integer((json_int_t)(figures[i] - entry->figures[i])));
        entry->figures[i] = figures[i];
    }
    if (change_count) {
        item = json_appended(item, births_of(changes, change_count));
        line->failed |= !entry_set_births(entry, births, birth_count);
    }
    json_line_item(line, key, item);
}

static struct grade grade_of(const struct census_row *row) {
    return (struct grade){row->total_is, row->new_is, row->live_is, row->age_is};
}

static bool same_grade(struct grade a, struct grade b) {
    return memcmp(&a, &b, sizeof a) == 0;
}

/* Gives each grade the qualities that most of its rows have now (Boyer and Moore's vote). */
static void elect_grades(struct recording_writer *writer, const struct census *census) {
    VEC_EACH (slot, &writer->grades) {
        slot->votes = 0;
    }
    for (size_t i = 0; i < census->row_count && writer->grades.count; i++) {
        const struct roster_entry *entry = entry_of(&writer->classes, i, census->rows[i].id);
        struct grade_slot *slot = entry ? &writer->grades.items[entry->figures[CLASS_GRADE]] : NULL;
        if (slot && same_grade(slot->grade, grade_of(&census->rows[i]))) {
            slot->votes++;
        } else if (slot && slot->votes) {
            slot->votes--;
        } else if (slot) {
            *slot = (struct grade_slot){grade_of(&census->rows[i]), 1};
            writer->grades_changed = true;
        }
    }
}

static uint64_t number_grade(struct recording_writer *writer, struct grade grade, uint64_t current,
                             struct json_line *line) {
    if (current < writer->grades.count && same_grade(writer->grades.items[current].grade, grade)) {
        return current;
    }
    for (size_t i = 0; i < writer->grades.count; i++) {
        if (same_grade(writer->grades.items[i].grade, grade)) {
            return i;
        }
    }
    writer->grades_changed = true;
    line->failed |= !vec_push(&writer->grades, (struct grade_slot){grade, 0});
    return writer->grades.count - 1;
}

static void write_grades(struct recording_writer *writer, struct json_line *line) {
    for (size_t i = 0; writer->grades_changed && i < writer->grades.count; i++) {
        struct grade grade = writer->grades.items[i].grade;
        json_line_item(line, "grades",
                       json_pack("[ssss]", quality_names[grade.total_is], quality_names[grade.new_is],
                                 quality_names[grade.live_is], quality_names[grade.age_is]));
    }
    writer->grades_changed = false;
}

static void write_classes(struct recording_writer *writer, struct json_line *line, const struct census *census) {
    roster_advance_classes(&writer->classes);
    elect_grades(writer, census);
    for (size_t i = 0; i < census->row_count; i++) {
        const struct census_row *row = &census->rows[i];
        if (enrol(&writer->classes, i, row->id, writer->step, line)) {
            json_line_item(line, "classes",
                           json_pack("[Ioo]", (json_int_t)row->id, json_text(row->name), json_text(row->loader)));
        }
    }
    write_gone(&writer->classes, writer->step, line, "classes_gone");
    for (size_t i = 0; i < census->row_count && !line->failed; i++) {
        const struct census_row *row = &census->rows[i];
        struct roster_entry *entry = entry_of(&writer->classes, i, row->id);
        const uint64_t figures[ENTRY_FIGURES] = {
            [CLASS_NEW] = row->new_count,
            [CLASS_LIVE] = row->live,
            [CLASS_BYTES] = row->bytes,
            [CLASS_BIRTH] = row->live ? (uint64_t)scaled(row->birth, BIRTH_SCALE) : entry->figures[CLASS_BIRTH],
            [CLASS_GENS] = row->gens,
            [CLASS_GRADE] = number_grade(writer, grade_of(row), entry->figures[CLASS_GRADE], line),
            [CLASS_AGE_SAMPLES] = row->age_samples,
            [CLASS_NEW_SAMPLES] = row->new_samples,
            [CLASS_TOTAL_SAMPLES] = row->total_samples,
            [CLASS_EARLIER] = row->total - row->new_count,
            [CLASS_LIVE_SAMPLES] = row->live_samples,
        };
        write_change(line, "class_changes", entry, figures, row->births, row->birth_count);
    }
    write_grades(writer, line);
}

static bool define_frame(struct recording_writer *writer, struct json_line *line, const struct census_frame *frame,
                         size_t *number) {
    char *key = NULL;
    if (asprintf(&key, "%u %zu %s%s", frame->line, strlen(frame->file), frame->file, frame->method) < 0) {
        return false;
    }
    size_t known = writer->frames.texts.count;
    bool ok = names_add(&writer->frames, key, number);
    free(key);
    if (ok && *number == known) {
        json_line_item(line, "frames",
                       json_pack("[ooI]", json_text(frame->method), json_text(frame->file), (json_int_t)frame->line));
    }
    return ok;
}

/* Defines the frame if this is its first use since the keyframe. A table's stacks mostly share their frames' texts. */
static size_t number_frame(struct recording_writer *writer, struct json_line *line, const struct census_frame *frame) {
    uint64_t key = (uintptr_t)frame->method;
    key = random_next(&key) ^ (uintptr_t)frame->file;
    key = random_next(&key) ^ frame->line;
    uint64_t *seen = map_insert(&writer->frames_by_address, random_next(&key) | 1);
    size_t number = seen && *seen ? *seen - 1 : 0;
    if (!seen || (!*seen && !define_frame(writer, line, frame, &number))) {
        line->failed = true;
        return 0;
    }
    *seen = number + 1;
    return number;
}

static json_t *stack_of(struct recording_writer *writer, struct json_line *line, struct census_stack stack) {
    json_t *numbers = json_array();
    for (size_t i = 0; i < stack.depth; i++) {
        numbers = json_appended(numbers, json_integer((json_int_t)number_frame(writer, line, &stack.frames[i])));
    }
    return numbers;
}

/* A list cannot be interrupted, so all new frames go out before the stacks that use them. */
static void write_frames(struct recording_writer *writer, struct json_line *line, const struct census *census) {
    for (size_t i = 0; i < census->site_count + census->large_count; i++) {
        bool is_site = i < census->site_count;
        struct census_stack stack = is_site ? census->sites[i].stack : census->large[i - census->site_count].stack;
        bool is_new = !is_site || !entry_of(&writer->sites, i, census->sites[i].id);
        for (size_t depth = 0; is_new && depth < stack.depth; depth++) {
            number_frame(writer, line, &stack.frames[depth]);
        }
    }
}

static void write_sites(struct recording_writer *writer, struct json_line *line, const struct census *census) {
    for (size_t i = 0; i < census->site_count; i++) {
        const struct census_site *site = &census->sites[i];
        if (enrol(&writer->sites, i, site->id, writer->step, line)) {
            json_line_item(line, "sites",
                           json_pack("[Ioo]", (json_int_t)site->id, json_text(site->class_name),
                                     stack_of(writer, line, site->stack)));
        }
    }
    write_gone(&writer->sites, writer->step, line, "sites_gone");
    for (size_t i = 0; i < census->site_count && !line->failed; i++) {
        const struct census_site *site = &census->sites[i];
        struct roster_entry *entry = entry_of(&writer->sites, i, site->id);
        const uint64_t figures[ENTRY_FIGURES] = {
            [SITE_TOTAL] = site->total,
            [SITE_TOTAL_BYTES] = site->total_bytes,
            [SITE_TOTAL_SAMPLES] = site->total_samples,
            [SITE_LIVE] = site->live,
            [SITE_BYTES] = site->bytes,
            [SITE_LIVE_SAMPLES] = site->live_samples,
            [SITE_BIRTH] = site->live ? (uint64_t)scaled(site->birth, BIRTH_SCALE) : entry->figures[SITE_BIRTH],
            [SITE_GENS] = site->gens,
        };
        write_change(line, "site_changes", entry, figures, site->births, site->birth_count);
    }
}

static void write_large(struct recording_writer *writer, struct json_line *line, const struct census_large *large) {
    json_line_item(line, "large",
                   json_pack("{so so sI sI so}", "class", json_text(large->class_name), "thread",
                             json_text(large->thread), "bytes", (json_int_t)large->bytes, "time_us",
                             scaled(large->time_s, 1e6), "stack", stack_of(writer, line, large->stack)));
}

static bool keyframe_is_due(const struct recording_writer *writer, bool reachable) {
    /* One table can add a grade for every combination of qualities. */
    size_t combinations = (size_t)QUALITY_COUNT * QUALITY_COUNT * QUALITY_COUNT * QUALITY_COUNT;
    size_t spacing = KEYFRAME_SPACING * writer->keyframe_size;
    return (reachable && writer->since_reachable_keyframe >= spacing) || writer->since_keyframe >= 2 * spacing ||
           writer->grades.count + combinations > RECORDING_MAX_GRADES;
}

static bool write_table(struct recording_writer *writer, FILE *out, const struct census *census, bool stands_alone) {
    bool reachable = census->live_is == QUALITY_EXACT || census->live_is == QUALITY_ESTIMATE || census->lags;
    writer->step++;
    if (stands_alone || keyframe_is_due(writer, reachable)) {
        forget_tables(writer);
    }
    struct json_line line = {.out = out};
    write_totals(&line, census, writer->step);
    write_classes(writer, &line, census);
    write_frames(writer, &line, census);
    write_sites(writer, &line, census);
    for (size_t i = 0; i < census->large_count; i++) {
        write_large(writer, &line, &census->large[i]);
    }
    map_finish(&writer->frames_by_address);
    bool keyframe = writer->step == 0;
    writer->keyframe_size = keyframe ? line.size : writer->keyframe_size;
    writer->since_keyframe = keyframe ? 0 : writer->since_keyframe + line.size;
    writer->since_reachable_keyframe = keyframe && reachable ? 0 : writer->since_reachable_keyframe + line.size;
    return json_line_end(&line);
}

bool recording_write(struct recording_writer *writer, FILE *out, const struct census_run *run,
                     const struct census *census) {
    json_t *heading = heading_of(run);
    bool is_new = !json_equal(heading, writer->heading);
    json_decref(writer->heading);
    writer->heading = heading;
    bool ok = heading && (!is_new || (json_dumpf(heading, out, JSON_COMPACT) == 0 && fputc('\n', out) != EOF)) &&
              write_table(writer, out, census, is_new);
    if (!ok) {
        recording_writer_start_part(writer);
    }
    return ok;
}
