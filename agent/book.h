/* The running account of every class. It turns an engine's updates into tables, and decides how good each figure is. */
#pragma once

#include "agent/update.h"

struct book;

struct book *book_create(void);
void book_destroy(struct book *book);

/* Takes the names out of the update. Returns false when memory runs out; the book is then of no further use until an
 * update that is `first`. */
bool book_enter(struct book *book, struct update *update);
/* The table of the update just entered. It lasts until the next call on the book. */
bool book_table(struct book *book, const struct update *update, struct census *census);
