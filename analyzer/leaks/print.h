#pragma once

#include "analyzer/leaks/inquiry.h"

/* Prints the verdicts and their suspects on stdout: as paragraphs for text, and as a table for CSV and JSON. */
bool inquiry_print(struct inquiry *inquiry, const struct arguments *arguments, struct error *err);
