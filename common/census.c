#include "common/census.h"

const char *const quality_names[QUALITY_COUNT] = {"exact", "kept", "estimate", "at_least", "unknown"};
const char *const kind_names[KIND_COUNT] = {"young", "mixed", "full", "cycle", "request"};
