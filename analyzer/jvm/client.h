/* The analyzer's end of the control channel. */
#pragma once

#include "analyzer/jvm/process.h"

/* Returns a socket, or -1 if the JVM has no agent. */
int client_connect(const struct process *process);
/* Sends one request and closes the socket. `argument` may be NULL, and `folder` -1. Returns as `client_receive`. */
char *client_ask(int socket, const char *command, const char *argument, int folder, struct error *err);
/* Reads a reply and closes the socket. Returns its text, which the caller frees, or NULL and the agent's error. */
char *client_receive(int socket, struct error *err);
