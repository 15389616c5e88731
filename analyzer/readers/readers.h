#pragma once

#include "analyzer/series.h"

extern const struct series_reader recording_reader;
