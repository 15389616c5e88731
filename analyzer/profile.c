/* pprof's format is profile.proto from the pprof project. The numbers of its fields are named below. */
#include "analyzer/profile.h"

#include "common/names.h"
#include "common/text.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING_TABLE = 6,
    VALUE_TYPE_TYPE = 1,
    VALUE_TYPE_UNIT = 2,
    SAMPLE_LOCATION_ID = 1,
    SAMPLE_VALUE = 2,
    SAMPLE_LABEL = 3,
    LABEL_KEY = 1,
    LABEL_STR = 2,
    LABEL_NUM = 3,
    LOCATION_ID = 1,
    LOCATION_LINE = 4,
    LINE_FUNCTION_ID = 1,
    LINE_LINE = 2,
    FUNCTION_ID = 1,
    FUNCTION_NAME = 2,
    FUNCTION_FILENAME = 4,
};

enum wire_type {
    WIRE_NUMBER = 0,
    WIRE_BYTES = 2,
};

/* Numbers distinct pairs from 1 up. A function is a name and a file, and a location a function and a line. */
struct pairs {
    struct map numbers;
    VEC(uint64_t) keys;
};

struct label {
    size_t key, text;
    int64_t number;
};

/* Where a sample's locations and labels end. They start where those of the one before end. */
struct sample {
    size_t locations_end, labels_end;
};

struct profile {
    const struct profile_measure *measures;
    size_t measure_count;
    struct names strings; /* pprof wants the empty one first. */
    struct pairs functions, locations;
    VEC(struct sample) samples;
    VEC(uint32_t) sample_locations;
    VEC(struct label) labels;
    VEC(int64_t) values;
};

struct profile *profile_create(const struct profile_measure *measures, size_t measure_count) {
    struct profile *profile = calloc(1, sizeof *profile);
    bool ok = profile && names_keep(&profile->strings, "");
    for (size_t i = 0; ok && i < measure_count; i++) {
        ok = names_keep(&profile->strings, measures[i].name) && names_keep(&profile->strings, measures[i].unit);
    }
    if (!ok) {
        profile_destroy(profile);
        return NULL;
    }
    profile->measures = measures;
    profile->measure_count = measure_count;
    return profile;
}

static void pairs_finish(struct pairs *pairs) {
    map_finish(&pairs->numbers);
    vec_finish(&pairs->keys);
}

void profile_destroy(struct profile *profile) {
    if (profile) {
        names_finish(&profile->strings);
        pairs_finish(&profile->functions);
        pairs_finish(&profile->locations);
        vec_finish(&profile->samples);
        vec_finish(&profile->sample_locations);
        vec_finish(&profile->labels);
        vec_finish(&profile->values);
        free(profile);
    }
}

/* Returns 0 when memory runs out. */
static uint32_t number_pair(struct pairs *pairs, uint64_t first, uint64_t second) {
    uint64_t key = first << 32 | second, *number = map_insert(&pairs->numbers, key + 1);
    if (number && !*number && vec_push(&pairs->keys, key)) {
        *number = pairs->keys.count;
    }
    return number ? (uint32_t)*number : 0;
}

static bool add_frame(struct profile *profile, const struct census_frame *frame) {
    size_t name = 0, file = 0;
    if (!names_add(&profile->strings, frame->method, &name) || !names_add(&profile->strings, frame->file, &file)) {
        return false;
    }
    uint32_t function = number_pair(&profile->functions, name, file);
    uint32_t location = function ? number_pair(&profile->locations, function, frame->line) : 0;
    return location && vec_push(&profile->sample_locations, location);
}

static bool add_label(struct profile *profile, const struct profile_label *given) {
    struct label label = {.number = given->number};
    return names_add(&profile->strings, given->key, &label.key) &&
           (!given->text || names_add(&profile->strings, given->text, &label.text)) &&
           vec_push(&profile->labels, label);
}

bool profile_add(struct profile *profile, const struct profile_sample *sample, struct error *err) {
    bool ok = true;
    for (size_t i = 0; ok && i < sample->stack.depth; i++) {
        ok = add_frame(profile, &sample->stack.frames[i]);
    }
    for (size_t i = 0; ok && i < sample->label_count; i++) {
        ok = add_label(profile, &sample->labels[i]);
    }
    for (size_t i = 0; ok && i < profile->measure_count; i++) {
        ok = vec_push(&profile->values, sample->values[i]);
    }
    struct sample ends = {profile->sample_locations.count, profile->labels.count};
    return (ok && vec_push(&profile->samples, ends)) || error_no_memory(err);
}

static struct sample starts_of(const struct profile *profile, size_t index) {
    return index ? profile->samples.items[index - 1] : (struct sample){0};
}

struct message {
    VEC(uint8_t) bytes;
    bool failed;
};

static void put_varint(struct message *message, uint64_t value) {
    for (; value >= 0x80; value >>= 7) {
        message->failed |= !vec_push(&message->bytes, (uint8_t)(value | 0x80));
    }
    message->failed |= !vec_push(&message->bytes, (uint8_t)value);
}

static void put_number(struct message *message, unsigned field, uint64_t value) {
    put_varint(message, field << 3 | WIRE_NUMBER);
    put_varint(message, value);
}

static void put_bytes(struct message *message, unsigned field, const void *bytes, size_t size) {
    put_varint(message, field << 3 | WIRE_BYTES);
    put_varint(message, size);
    message->failed |= !vec_reserve(&message->bytes, message->bytes.count + size);
    if (size && !message->failed) {
        memcpy(message->bytes.items + message->bytes.count, bytes, size);
        message->bytes.count += size;
    }
}

/* Leaves `inner` empty. */
static void put_message(struct message *message, unsigned field, struct message *inner) {
    message->failed |= inner->failed;
    put_bytes(message, field, inner->bytes.items, inner->bytes.count);
    vec_finish(&inner->bytes);
}

static void put_string(struct message *message, unsigned field, const struct profile *profile, const char *text) {
    size_t number = 0;
    names_find(&profile->strings, text, &number);
    put_number(message, field, number);
}

static void put_sample(struct message *message, const struct profile *profile, size_t index) {
    struct sample starts = starts_of(profile, index), ends = profile->samples.items[index];
    struct message sample = {0}, part = {0};
    for (size_t i = starts.locations_end; i < ends.locations_end; i++) {
        put_varint(&part, profile->sample_locations.items[i]);
    }
    put_message(&sample, SAMPLE_LOCATION_ID, &part);
    for (size_t i = 0; i < profile->measure_count; i++) {
        put_varint(&part, (uint64_t)profile->values.items[index * profile->measure_count + i]);
    }
    put_message(&sample, SAMPLE_VALUE, &part);
    for (size_t i = starts.labels_end; i < ends.labels_end; i++) {
        const struct label *label = &profile->labels.items[i];
        put_number(&part, LABEL_KEY, label->key);
        put_number(&part, label->text ? LABEL_STR : LABEL_NUM, label->text ? label->text : (uint64_t)label->number);
        put_message(&sample, SAMPLE_LABEL, &part);
    }
    put_message(message, PROFILE_SAMPLE, &sample);
}

static void put_profile(struct message *message, const struct profile *profile) {
    struct message part = {0}, line = {0};
    for (size_t i = 0; i < profile->measure_count; i++) {
        put_string(&part, VALUE_TYPE_TYPE, profile, profile->measures[i].name);
        put_string(&part, VALUE_TYPE_UNIT, profile, profile->measures[i].unit);
        put_message(message, PROFILE_SAMPLE_TYPE, &part);
    }
    for (size_t i = 0; i < profile->samples.count; i++) {
        put_sample(message, profile, i);
    }
    for (size_t i = 0; i < profile->locations.keys.count; i++) {
        put_number(&line, LINE_FUNCTION_ID, profile->locations.keys.items[i] >> 32);
        put_number(&line, LINE_LINE, (uint32_t)profile->locations.keys.items[i]);
        put_number(&part, LOCATION_ID, i + 1);
        put_message(&part, LOCATION_LINE, &line);
        put_message(message, PROFILE_LOCATION, &part);
    }
    /* With no system name, pprof does not take "<init>" for a C++ template and strip it. */
    for (size_t i = 0; i < profile->functions.keys.count; i++) {
        put_number(&part, FUNCTION_ID, i + 1);
        put_number(&part, FUNCTION_NAME, profile->functions.keys.items[i] >> 32);
        put_number(&part, FUNCTION_FILENAME, (uint32_t)profile->functions.keys.items[i]);
        put_message(message, PROFILE_FUNCTION, &part);
    }
    VEC_EACH (text, &profile->strings.texts) {
        put_bytes(message, PROFILE_STRING_TABLE, *text, strlen(*text));
    }
}

bool profile_write_pprof(const struct profile *profile, FILE *out, struct error *err) {
    struct message message = {0};
    put_profile(&message, profile);
    gzFile stream = message.failed || fflush(out) != 0 ? NULL : gzdopen(dup(fileno(out)), "wb");
    bool ok = stream && gzfwrite(message.bytes.items, 1, message.bytes.count, stream) == message.bytes.count;
    ok = gzclose(stream) == Z_OK && ok;
    vec_finish(&message.bytes);
    return ok || error_errno(err, "cannot write the profile");
}

static const char *name_of(const struct profile *profile, uint32_t location) {
    uint64_t function = profile->locations.keys.items[location - 1] >> 32;
    return profile->strings.texts.items[profile->functions.keys.items[function - 1] >> 32];
}

/* Returns NULL when memory runs out. */
static char *collapsed_stack_create(const struct profile *profile, size_t index) {
    size_t start = starts_of(profile, index).locations_end, end = profile->samples.items[index].locations_end;
    size_t size = 1;
    for (size_t i = start; i < end; i++) {
        size += strlen(name_of(profile, profile->sample_locations.items[i])) + 1;
    }
    char *text = calloc(size, 1), *at = text;
    for (size_t i = end; text && i-- > start;) {
        for (const char *name = name_of(profile, profile->sample_locations.items[i]); *name; name++) {
            *at++ = (char)(*name == ';' ? ':' : *name);
        }
        *at++ = i > start ? ';' : '\0';
    }
    return text;
}

bool profile_write_collapsed(const struct profile *profile, size_t measure, FILE *out, struct error *err) {
    struct names stacks = {0};
    VEC(int64_t) weights = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < profile->samples.count; i++) {
        int64_t weight = profile->values.items[i * profile->measure_count + measure];
        size_t number = 0;
        if (weight > 0) {
            char *stack = collapsed_stack_create(profile, i);
            ok = stack && names_add(&stacks, stack, &number) && vec_extend(&weights, number + 1) && weights.items;
            free(stack);
        }
        if (weight > 0 && ok) {
            weights.items[number] += weight;
        }
    }
    for (size_t i = 0; ok && i < weights.count; i++) {
        text_print(out, stacks.texts.items[i]);
        fprintf(out, " %" PRId64 "\n", weights.items[i]);
    }
    names_finish(&stacks);
    vec_finish(&weights);
    return ok || error_no_memory(err);
}
