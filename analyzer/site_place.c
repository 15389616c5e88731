#include "analyzer/site_place.h"

#include "common/stack_text.h"
#include "common/text.h"

#define SHOWN_FRAMES 12

static bool describe_path(struct site_place *place, struct census_stack stack) {
    size_t size = 0;
    FILE *out = open_memstream(&place->path, &size);
    for (size_t i = stack.depth; out && i-- > 0;) {
        frame_print(out, &stack.frames[i]);
        fputs(i ? ";" : "", out);
    }
    return text_close_stream(out, &place->path, true) != NULL;
}

static bool describe_callers(struct site_place *place, struct census_stack callers) {
    size_t size = 0;
    FILE *out = open_memstream(&place->stack, &size);
    for (size_t i = 0; out && i < callers.depth && i < SHOWN_FRAMES; i++) {
        fputs("from ", out);
        frame_print(out, &callers.frames[i]);
        fputs(i + 1 == SHOWN_FRAMES && i + 1 < callers.depth ? " ...\n" : "\n", out);
    }
    return text_close_stream(out, &place->stack, true) != NULL;
}

bool site_place_init(struct site_place *place, struct census_stack stack, enum site_grouping grouping) {
    *place = (struct site_place){0};
    if (grouping == GROUP_CLASS || !stack.depth) {
        return true;
    }
    const struct census_frame *caller = stack_caller_of_jdk(stack), *frame = stack.frames;
    place->method = stack.frames->method;
    place->caller = caller ? caller->method : NULL;
    /* A precision of 0 prints nothing for an unknown line. */
    if (*frame->file && asprintf(&place->source, "%s%s%.0u", frame->file, frame->line ? ":" : "", frame->line) < 0) {
        place->source = NULL;
        return false;
    }
    if (grouping == GROUP_PATH) {
        return describe_path(place, stack) &&
               describe_callers(place, (struct census_stack){frame + 1, stack.depth - 1});
    }
    return !caller || describe_callers(place, (struct census_stack){caller, 1});
}

void site_place_finish(struct site_place *place) {
    free(place->source);
    free(place->path);
    free(place->stack);
}
