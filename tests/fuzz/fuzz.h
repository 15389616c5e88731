/* What libFuzzer calls. Each target is one file, and tests/fuzz/run builds and runs them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
