#include "common/stack_text.h"

#include "common/text.h"
#include "common/vec.h"

void frame_print(FILE *out, const struct census_frame *frame) {
    text_print(out, frame->method);
    if (*frame->file) {
        fputc('(', out);
        text_print(out, frame->file);
        if (frame->line) {
            fprintf(out, ":%u", frame->line);
        }
        fputc(')', out);
    }
}

void stack_print(FILE *out, struct census_stack stack, size_t limit, int indent) {
    for (size_t i = 0; i < stack.depth && i < limit; i++) {
        fprintf(out, "%*sat ", indent, "");
        frame_print(out, &stack.frames[i]);
        fputc('\n', out);
    }
    if (stack.depth > limit) {
        fprintf(out, "%*s... %zu more\n", indent, "", stack.depth - limit);
    }
}

static bool is_in_jdk(const char *method) {
    static const char *const packages[] = {"java.", "javax.", "jdk.", "sun.", "com.sun."};
    for (size_t i = 0; i < COUNT_OF(packages); i++) {
        if (text_starts_with(method, packages[i])) {
            return true;
        }
    }
    return false;
}

const struct census_frame *stack_application_frame(struct census_stack stack) {
    for (size_t i = 0; i < stack.depth; i++) {
        if (!is_in_jdk(stack.frames[i].method)) {
            return &stack.frames[i];
        }
    }
    return NULL;
}

const struct census_frame *stack_caller_of_jdk(struct census_stack stack) {
    const struct census_frame *frame = stack_application_frame(stack);
    return frame == stack.frames ? NULL : frame;
}
