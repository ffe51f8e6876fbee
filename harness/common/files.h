/* Files and folders. Returned strings are the caller's to free. */
#pragma once

#include "common/error.h"

#include <stdio.h>

char *file_first_line(const char *path); /* without its newline; NULL if it cannot be read */

typedef enum {
    FILE_NEW,     /* an existing file is an error, and stays as it is */
    FILE_REPLACE, /* an existing file stays until the new one is on disk */
    FILE_SCRATCH, /* replaces, and need not survive a power cut */
} FileMode;

/* Every file that launchtax makes is one of these, which gets its name only once it is whole. */
typedef struct {
    char *path;
    char *partial;  /* its name on the way, where it cannot do without one */
    char alias[32]; /* by which a library can open it meanwhile */
    int descriptor;
} NewFile;

/* The first two set errno. Close it after a failure too; one that was not published is then gone. */
bool new_file_open(NewFile *file, const char *path);
bool new_file_publish(const NewFile *file, FileMode mode);
void new_file_close(NewFile *file);

bool file_can_be_made(const char *path, Error *error);                         /* to find out before the work */
bool file_write_at(int descriptor, size_t at, const void *bytes, size_t size); /* sets errno */

/* A NewFile in one go. A failure spoils the open batch, if there is one. */
bool file_publish(const char *path, const void *bytes, size_t size, FileMode mode, Error *error);

int file_flush(FILE *file); /* 0 if all that was ever written has gone out, or else an errno */

bool folder_create(const char *path, Error *error); /* with its parents; it may exist */
char *folder_create_private(Error *error); /* a fresh one under TMPDIR, which the sweeper removes at the latest */
void folder_remove(const char *path);
const char *temporary_folder(void);
int temporary_file(void); /* one there with no name, or -1 */

bool path_is_folder(const char *path);
char *path_parent(const char *path);
char *path_without_extension(const char *path);
char *path_beside_program(const char *name);
