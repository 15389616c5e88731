#include "common/class_name.h"

#include "common/vec.h"

#include <string.h>

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
#define ALPHANUMERICS DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static const char *primitive_name(char code) {
    static const char codes[] = "ZBCSIJFD";
    static const char *const names[] = {"boolean", "byte", "char", "short", "int", "long", "float", "double"};
    const char *found = code ? strchr(codes, code) : NULL;
    return found ? names[found - codes] : NULL;
}

static bool consists_of(const char *text, const char *characters) {
    return *text && !text[strspn(text, characters)];
}

/* Turns slashes into dots, but for the one before a hidden class's address, which on JDK 8 is a decimal hash. */
static void respell(char *name) {
    for (char *at = name; *at; at++) {
        if (*at == '/' && consists_of(at + 1, DIGITS)) {
            return;
        }
        if (strchr("/.+", *at) && text_starts_with(at + 1, "0x") && consists_of(at + 3, HEX_DIGITS)) {
            *at = '/';
        } else if (*at == '/') {
            *at = '.';
        }
    }
}

char *class_name_create(const char *jvm_name) {
    size_t dimensions = strspn(jvm_name, "[");
    const char *element = jvm_name + dimensions;
    size_t length = strlen(element);
    if (length > 2 && element[0] == 'L' && element[length - 1] == ';') {
        element++;
        length -= 2;
    } else if (dimensions && length == 1 && primitive_name(*element)) {
        element = primitive_name(*element);
        length = strlen(element);
    }
    char *base = text_create_utf8(element, length);
    if (!base) {
        return NULL;
    }
    respell(base);
    length = strlen(base);
    char *name = realloc(base, length + 2 * dimensions + 1);
    if (!name) {
        free(base);
        return NULL;
    }
    for (size_t i = 0; i < dimensions; i++) {
        memcpy(name + length + 2 * i, "[]", sizeof "[]");
    }
    return name;
}

static void erase(char *from, size_t length) {
    memmove(from, from + length, strlen(from + length) + 1);
}

static void erase_address(char *name) {
    char *slash = strrchr(name, '/');
    if (slash && slash[1] >= '0' && slash[1] <= '9') {
        erase(slash, 1 + strspn(slash + 1, HEX_DIGITS "x"));
    }
}

/* What the JDK and the common code generators put before a counter, a hash or a random word. */
static const struct {
    const char *marker, *varying;
} generated[] = {
    {"$$Lambda", "$" DIGITS},
    {".$Proxy", DIGITS},
    {"jdk.proxy", DIGITS},
    {"jdk.MHProxy", DIGITS},
    {"reflect.GeneratedMethodAccessor", DIGITS},
    {"reflect.GeneratedConstructorAccessor", DIGITS},
    {"reflect.GeneratedSerializationConstructorAccessor", DIGITS},
    {"CGLIB$$", HEX_DIGITS},
    {"ByGuice$$", HEX_DIGITS},
    {"$ByteBuddy$", ALPHANUMERICS},
    {"$HibernateProxy$", ALPHANUMERICS},
    {"$MockitoMock$", ALPHANUMERICS},
    {"_$$_jvst", HEX_DIGITS "_"},
};

char *class_key_create(const char *name) {
    char *key = strdup(name);
    if (!key) {
        return NULL;
    }
    erase_address(key);
    /* Most names are spared the search. */
    bool may_be_generated = strchr(key, '$') || strchr(name, '/') || strstr(key, "Generated");
    for (size_t i = 0; may_be_generated && i < COUNT_OF(generated); i++) {
        char *found = strstr(key, generated[i].marker);
        if (found) {
            char *varying = found + strlen(generated[i].marker);
            size_t length = strspn(varying, generated[i].varying);
            /* Any other ending is a name that somebody chose, such as Outer$$Lambdas. */
            if (!varying[length] || strchr(".$[", varying[length])) {
                erase(varying, length);
            }
        }
    }
    return key;
}

/* Where the innermost name starts. A lambda or an anonymous class has none, and goes by the class around it. */
static char *own_name(char *name) {
    char *own = name;
    for (char *at = name; *at && !text_starts_with(at, "$$"); at++) {
        if (*at == '$' && at > name && at[1] && !strchr(DIGITS "[", at[1])) {
            own = at;
        }
    }
    return own;
}

/* Where the packages end: at the last dot, or in "java.util.List.add", at the one before the class. */
static size_t packages_length(const char *name) {
    const char *last = strrchr(name, '.'), *previous = last ? memrchr(name, '.', (size_t)(last - name)) : NULL;
    const char *before_last = previous ? previous + 1 : name;
    if (!last || !last[1]) {
        return 0;
    }
    bool is_method = *before_last >= 'A' && *before_last <= 'Z' && !(last[1] >= 'A' && last[1] <= 'Z');
    return (size_t)((is_method ? before_last : last + 1) - name);
}

static void shorten_packages(char *name, size_t width) {
    size_t now = text_width(name), kept = strlen(name) - packages_length(name);
    char *to = name, *from = name;
    for (const char *end = name + strlen(name) - kept; now > width && from < end; *to++ = '.') {
        char *dot = strchr(from, '.');
        *dot = '\0';
        size_t initial = *from ? (size_t)(text_next_character(from) - from) : 0;
        now -= text_width(from + initial);
        to = (char *)memmove(to, from, initial) + initial;
        from = dot + 1;
    }
    erase(to, (size_t)(from - to));
}

char *class_name_fit(const char *name, size_t width) {
    char *fitted = text_create_printable(name);
    if (!fitted || text_width(fitted) <= width) {
        return fitted;
    }
    erase_address(fitted);
    shorten_packages(fitted, width);
    if (text_width(fitted) > width) {
        erase(fitted, packages_length(fitted));
    }
    if (text_width(fitted) > width) {
        erase(fitted, (size_t)(own_name(fitted) - fitted));
    }
    return fitted;
}
