/* Tells the sweeper of each change to the disk before it is made. */
#include "common/batch.h"

#include "common/interrupt.h"
#include "common/sweeper.h"

#include <errno.h>
#include <sys/stat.h>

static bool is_open, write_failed;

void batch_begin(void) {
    is_open = true;
    write_failed = false;
}

void batch_end(bool keep) {
    sweeper_order(keep && !write_failed ? SWEEP_KEEP : SWEEP_UNDO, "");
    is_open = false;
}

void batch_spoil(void) {
    write_failed = true;
}

bool batch_is_spoilt(void) {
    return is_open && (write_failed || interrupted());
}

bool batch_make(int (*make)(const char *from, const char *path), const char *from, const char *path) {
    if (is_open)
        sweeper_order(lstat(path, &(struct stat){0}) == 0 ? SWEEP_REPLACED : SWEEP_NEW, path);
    bool made = make(from, path) == 0;
    int cause = errno;
    if (is_open && !made)
        sweeper_order(SWEEP_FORGET, "");
    errno = cause;
    return made;
}
