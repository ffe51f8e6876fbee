/* The sweeper takes orders over a socket, and learns from its closing that the program has ended. */
#include "common/sweeper.h"

#include "common/files.h"
#include "common/text.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A worker that is being killed may add a file to a folder while that is emptied. */
enum { MOST_TRIES = 100, RETRY_MS = 10 };

typedef struct {
    char *path;
    bool is_new;
    char *earlier; /* a second name for the file that was there, or NULL */
} Change;

typedef ARRAY(Change) Changes;

/* Global for the sake of signal handlers. */
static int line = -1;
static pid_t sweeper;

static Change change_create(const char *path, bool is_new) {
    Change change = {text_copy(path), is_new, text_format("%s.%d.earlier", path, (int)getpid())};
    if (is_new || link(path, change.earlier) != 0) /* without hard links, a file that is replaced stays so */
        text_replace(&change.earlier, NULL);
    return change;
}

static void settle(Changes *changes, size_t staying, bool undo) {
    for (; changes->count > staying; changes->count--) {
        Change *change = LAST(*changes);
        if (undo && change->is_new)
            remove(change->path);
        if (undo && change->earlier)
            rename(change->earlier, change->path);
        if (change->earlier)
            unlink(change->earlier);
        free(change->earlier);
        free(change->path);
    }
}

static _Noreturn void serve(int orders) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    setsid(); /* or a SIGKILL for the program's group would take the sweeper too */
    prctl(PR_SET_NAME, SWEEPER_NAME);
    Strings temporary = {0};
    Changes changes = {0};
    for (char message[PATH_MAX + 2] = ""; recv(orders, message, sizeof message - 1, 0) > 0;) {
        SweepOrder order = (SweepOrder)message[0];
        if (order == SWEEP_TEMPORARY)
            strings_add(&temporary, message + 1);
        else if (order == SWEEP_NEW || order == SWEEP_REPLACED)
            PUSH(changes, change_create(message + 1, order == SWEEP_NEW));
        else
            settle(&changes, order == SWEEP_FORGET ? changes.count - 1 : 0, order == SWEEP_UNDO);
        send(orders, "", 1, MSG_NOSIGNAL);
    }
    FOR_EACH (path, temporary)
        for (int tries = 0; tries < MOST_TRIES && access(*path, F_OK) == 0; tries++) {
            poll(NULL, 0, tries ? RETRY_MS : 0);
            folder_remove(*path);
        }
    settle(&changes, 0, true);
    _exit(0);
}

void sweeper_start(void) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) != 0)
        return;
    sweeper = fork();
    close(ends[sweeper != 0]);
    if (sweeper == 0)
        serve(ends[1]);
    line = fcntl(ends[0], F_DUPFD_CLOEXEC, STDERR_FILENO + 1); /* never in the place of a closed standard output */
    close(ends[0]);
    atexit(sweeper_finish);
    at_quick_exit(sweeper_finish);
}

void sweeper_finish(void) {
    shutdown(line, SHUT_WR);
    if (sweeper > 0)
        waitpid(sweeper, NULL, 0);
}

void sweeper_order(SweepOrder order, const char *path) {
    char message[PATH_MAX + 2] = {(char)order};
    size_t bytes = strlen(path) + 1;
    memcpy(message + 1, path, bytes <= PATH_MAX ? bytes : 0); /* no file has a longer path */
    if (send(line, message, strlen(message + 1) + 2, MSG_NOSIGNAL) > 0)
        recv(line, message, 1, 0);
}
