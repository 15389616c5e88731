#include "analyzer/graph/path_text.h"

#include "common/text.h"

#define MAX_INDENT 16

const char *share_text(char text[static 8], double share) {
    if (share > 0 && share < 0.005) {
        return "<1%";
    }
    snprintf(text, 8, "%.0f%%", share < 1 && share > 0.99 ? 99 : 100 * share);
    return text;
}

void path_print(FILE *out, const struct dump_path *path, int margin) {
    char share[8];
    for (size_t i = 0; i < path->step_count; i++) {
        const struct dump_step *step = &path->steps[i];
        if (i == 0) {
            fprintf(out, "%*s%4s  ", margin, "", share_text(share, path->share));
        } else {
            fprintf(out, "%*s└ ", margin + 4 + 2 * (int)(i < MAX_INDENT ? i : MAX_INDENT), "");
        }
        text_print(out, step->field);
        fputs(step->value[0] ? "  " : "", out);
        text_print(out, step->value);
        fputs(step->accumulates ? "   <- accumulates here\n" : "\n", out);
    }
}
