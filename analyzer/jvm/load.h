/* Loads the agent into a running JVM through HotSpot's attach mechanism, with no need for a JDK's tools. */
#pragma once

#include "analyzer/jvm/process.h"

/* `library` is open on `path`. If the JVM cannot read that path, it gets a copy in its own /tmp for a moment. */
bool load_agent(const struct process *process, const char *path, int library, const char *options, struct error *err);
