/* Preloaded, it makes every file system refuse O_TMPFILE, as NFS does. */
#include <errno.h>
#include <linux/fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

int open(const char *path, int flags, int mode);

int open(const char *path, int flags, int mode) {
    if ((flags & O_TMPFILE) != O_TMPFILE)
        return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
    errno = EOPNOTSUPP;
    return -1;
}
