/* Takes one piece of work out of a pause, to a thread that runs it beside the application. */
#pragma once

#include <stdbool.h>

/* Starts that thread. Without it, `later_submit` fails. */
void later_start(void);
/* `later_finish` must have come since the last call. */
bool later_submit(void (*work)(void));
/* Returns when the work is done, and does it itself if nobody has begun. */
void later_finish(void);
