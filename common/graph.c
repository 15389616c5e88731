#include "common/graph.h"

#include "common/text.h"
#include "common/vec.h"

enum graph_type graph_type_of(char descriptor) {
    static const char primitives[] = "ZCFDBSIJ";
    if (descriptor == 'L' || descriptor == '[') {
        return GRAPH_REFERENCE;
    }
    const char *found = descriptor ? strchr(primitives, descriptor) : NULL;
    return found ? (enum graph_type)(GRAPH_BOOLEAN + (found - primitives)) : 0;
}

bool graph_class_is(const struct graph_class *type, const char *name) {
    return type->loader == 0 && strcmp(type->name, name) == 0;
}

const struct graph_class *graph_field_owner(const struct graph_class *type, size_t field) {
    for (; field >= type->own_field_count && type->super; type = type->super) {
        field -= type->own_field_count;
    }
    return type;
}

const struct graph_field *graph_find_field(const struct graph_class *type, const char *owner, const char *name) {
    size_t first = 0;
    const struct graph_class *declaring = type;
    for (; declaring && !graph_class_is(declaring, owner); declaring = declaring->super) {
        first += declaring->own_field_count;
    }
    for (size_t i = first; declaring && i < first + declaring->own_field_count && i < type->field_count; i++) {
        if (strcmp(type->fields[i].name, name) == 0) {
            return &type->fields[i];
        }
    }
    return NULL;
}

const char *graph_strength(const struct graph_class *type) {
    static const char *const kinds[][2] = {
        {"java/lang/ref/SoftReference", "soft"},
        {"java/lang/ref/WeakReference", "weak"},
        {"java/lang/ref/FinalReference", "final"},
        {"java/lang/ref/PhantomReference", "phantom"},
    };
    for (; type; type = type->super) {
        for (size_t i = 0; i < COUNT_OF(kinds); i++) {
            if (graph_class_is(type, kinds[i][0])) {
                return kinds[i][1];
            }
        }
    }
    return NULL;
}

char *graph_text_create_utf8(const struct graph_text *text) {
    char *modified = calloc(text->length + 1, 3), *at = modified;
    for (size_t i = 0; modified && i < text->length; i++) {
        unsigned code = graph_character(text, i);
        if (code >= 0x800) {
            *at++ = (char)(0xE0 | code >> 12);
        }
        if (code >= 0x80) {
            *at++ = (char)((code >= 0x800 ? 0x80 : 0xC0) | (code >> 6 & 0x3F));
        }
        *at++ = (char)(code >= 0x80 ? 0x80 | (code & 0x3F) : code);
    }
    char *utf8 = modified ? text_create_utf8(modified, (size_t)(at - modified)) : NULL;
    free(modified);
    return utf8;
}
