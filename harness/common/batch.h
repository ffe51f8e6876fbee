/* Takes back what a command has put on disk when it cannot finish. Only one thread may write files so.
 *
 * The files and folders that files.h makes between batch_begin and batch_end are a batch: all of them stay, or none
 * does and the files that they replaced come back. */
#pragma once

#include <stdbool.h>

void batch_begin(void);
void batch_end(bool keep); /* one in which a write failed is never kept */

/* The rest is for code that makes files. */

/* A write has failed, so the batch takes no more files. An interrupt spoils it too. Outside one, nothing is spoilt. */
void batch_spoil(void);
bool batch_is_spoilt(void);

/* Calls make(from, path), which is like rename(), so that the batch can undo it. It keeps make's errno. */
bool batch_make(int (*make)(const char *from, const char *path), const char *from, const char *path);
