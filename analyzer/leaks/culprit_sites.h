#pragma once

#include "analyzer/leaks/analysis.h"

/* Fills in where the suspect's survivors were allocated, if `census` has sites. */
void culprit_sites_find(struct analysis *analysis, const struct census *census, struct finding *finding);
