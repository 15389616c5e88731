/* What a walk through FollowReferences must know about fields. Each function leaves no local reference behind. */
#pragma once

#include <jni.h>
#include <stdbool.h>
#include <stddef.h>

/* JVMTI numbers a class's fields after those of every interface that it implements, directly or not. This is how many
 * those are, or -1 if the class is not prepared yet or memory runs out. */
jint fields_in_interfaces(JNIEnv *jni, jclass type);
/* The place of a field among those that the class itself declares, static ones included, or -1. */
jint fields_place(jclass type, const char *name);

#define FIELDS_OF_CLASS_OBJECTS_MAX 32

/* FollowReferences does not report what a java.lang.Class holds in its own instance fields, such as its name, its
 * reflection data and its ClassValues. Finds those of the fields that are references, and returns their number. */
size_t fields_of_class_objects(JNIEnv *jni, jfieldID fields[FIELDS_OF_CLASS_OBJECTS_MAX]);
