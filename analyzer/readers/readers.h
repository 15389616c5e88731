#pragma once

#include "analyzer/series.h"

extern const struct series_reader hprof_series_reader;
extern const struct series_reader recording_reader;
extern const struct series_reader text_reader;
extern const struct series_reader histogram_reader;
