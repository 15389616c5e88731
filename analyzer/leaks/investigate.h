/* Judges each run among the inputs, and explains its suspects. */
#pragma once

#include "analyzer/leaks/inquiry.h"

/* Call inquiry_finish even after a failure. */
bool investigate(struct inquiry *inquiry, const struct arguments *arguments, struct error *err);
