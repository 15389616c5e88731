/* Call paths as people read them. */
#pragma once

#include "common/census.h"

#include <stdio.h>

/* "com.shop.Cart.add(Cart.java:12)", made printable. */
void frame_print(FILE *out, const struct census_frame *frame);
/* One "at" line for each of the innermost `limit` frames, and how many more there are. */
void stack_print(FILE *out, struct census_stack stack, size_t limit, int indent);
/* The innermost frame outside the JDK, which is the one that a user can change. NULL if there is none. */
const struct census_frame *stack_application_frame(struct census_stack stack);
/* The same, but NULL too if that is the innermost frame itself. */
const struct census_frame *stack_caller_of_jdk(struct census_stack stack);
