#pragma once

#include "analyzer/leaks/inquiry.h"

/* Fills in where the suspect's survivors were allocated, if `census` has sites. */
void culprit_sites_find(struct inquiry *inquiry, const struct census *census, struct finding *finding);
