#pragma once

#include "analyzer/leaks/analysis.h"

/* Prints the verdicts and their suspects on stdout: as paragraphs for text, and as a table for CSV and JSON. */
bool analysis_print(struct analysis *analysis, const struct arguments *arguments, struct error *err);
