/* The agent's options, and the sizes, times and globs in them. */
#include "agent/options.h"
#include "tests/fuzz/fuzz.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    struct error err = {""};
    struct options *options = options_create(text, &err);
    assert(options || err.text[0]);
    if (options) {
        name_filter_passes(&options->view.filter, "java.util.concurrent.ConcurrentHashMap$Node[]");
    }
    options_destroy(options);
    free(text);
    return 0;
}
