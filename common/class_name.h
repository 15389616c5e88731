/* Class names: from the JVM's spelling to Java's, and the key that matches a class across runs.
 * What these functions allocate is released with free(). They return NULL when memory runs out. */
#pragma once

#include "common/text.h"

/* "java/util/Map", "Ljava/util/Map;" or "[[B", in modified UTF-8, becomes "java.util.Map" or "byte[][]" in UTF-8.
 * A hidden class's "+0x..", ".0x.." or "/0x.." becomes "/0x..", as in Class.getName(). */
char *class_name_create(const char *jvm_name);

/* A Java name without the numbers that differ from run to run in lambda, proxy, hidden and generated classes:
 * "App$$Lambda$14/0x0000000800c03000" becomes "App$$Lambda". Any other name is its own key. */
char *class_key_create(const char *name);

/* The name made printable and, where it is wider than `width`, shortened: packages go first ("j.u.c.Semaphore"), then
 * outer classes. The class's own name always stays, even if it alone is wider. */
char *class_name_fit(const char *name, size_t width);
