#include "analyzer/leaks/inquiry.h"

#include "analyzer/terminal.h"

#include <stdarg.h>
#include <stdio.h>

const char *inquiry_text(struct inquiry *inquiry, const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *text = NULL;
    const char *kept = NULL;
    if (vasprintf(&text, format, values) >= 0) {
        kept = names_keep(&inquiry->texts, text);
        free(text);
    }
    va_end(values);
    inquiry->out_of_memory |= !kept;
    return kept ? kept : "";
}

bool inquiry_load_dump(struct inquiry *inquiry, struct error *err) {
    if (!inquiry->timelines.dump || inquiry->dump) {
        return true;
    }
    inquiry->dump = dump_create(&inquiry->timelines.dump->input, false, err);
    progress_clear();
    return inquiry->dump;
}

void inquiry_finish(struct inquiry *inquiry) {
    VEC_EACH (verdict, &inquiry->verdicts) {
        verdict_finish(verdict);
    }
    vec_finish(&inquiry->verdicts);
    vec_finish(&inquiry->summaries);
    vec_finish(&inquiry->findings);
    dump_destroy(inquiry->dump);
    timelines_finish(&inquiry->timelines);
    names_finish(&inquiry->texts);
}
