/* The readers of recordings, text tables and histograms. The seeds decide which of them a run explores. */
#include "analyzer/series.h"
#include "common/text_table.h"
#include "tests/fuzz/fuzz.h"

#define MAX_TABLES 8

static void print_table(struct series *series, size_t index) {
    static FILE *nowhere;
    nowhere = nowhere ? nowhere : fopen("/dev/null", "w");
    struct error err;
    const struct census *census = series_read(series, index, &err);
    if (census) {
        text_table_print(nowhere, census, &TABLE_VIEW_DEFAULT);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct error err;
    struct series *series = series_create(&(struct input){.name = "fuzz", .data = data, .size = size}, &err);
    if (series) {
        /* The last table first, so that the reader also has to go back. */
        print_table(series, series->chosen);
        size_t indexes[MAX_TABLES];
        size_t count = series_pick(series, 0, series->tables.count - 1, MAX_TABLES, indexes);
        for (size_t i = 0; i < count; i++) {
            print_table(series, indexes[i]);
        }
    }
    series_destroy(series);
    return 0;
}
