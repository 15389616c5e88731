/* The sentences of a verdict, which the terminal and the report page share. */
#pragma once

#include "analyzer/leaks/inquiry.h"

struct summary wording_summary(struct inquiry *inquiry, const struct verdict *verdict);
/* Fills in the texts and `full_in_s`, once the rest is there. */
void wording_finding(struct inquiry *inquiry, struct finding *finding);
