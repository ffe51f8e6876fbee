/* The handlers for the signals that ask a command to stop. */
#include "common/interrupt.h"

#include "common/error.h"
#include "common/sweeper.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static volatile sig_atomic_t requested;

static void end_process(int number) {
    (void)number;
    static const char message[] = "launchtax: interrupted\n";
    sweeper_finish();
    bool has_room = poll(&(struct pollfd){STDERR_FILENO, POLLOUT}, 1, 0) > 0; /* a pager may have stopped reading */
    ssize_t written = has_room ? write(STDERR_FILENO, message, sizeof message - 1) : 0;
    (void)written;
    _exit(STATUS_UNMEASURED);
}

/* Unlike SIG_IGN, a handler ends with exec. */
static void do_nothing(int number) {
    (void)number;
}

/* A signal that is ignored, as under nohup, stays so. */
static void handle_unless_ignored(int number, void (*handler)(int)) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART}, inherited;
    if (sigaction(number, NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
        sigaction(number, &action, NULL);
}

void interrupt_ends_process(void) {
    sweeper_start();
    handle_unless_ignored(SIGINT, end_process);
    handle_unless_ignored(SIGTERM, end_process);
    handle_unless_ignored(SIGHUP, end_process);
    handle_unless_ignored(SIGPIPE, do_nothing);
    handle_unless_ignored(SIGXFSZ, do_nothing);
}

static void note_request(int number) {
    requested = number;
}

void interrupt_install(void) {
    struct sigaction stop = {.sa_handler = note_request, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &stop, NULL);
    sigaction(SIGTERM, &stop, NULL);
    handle_unless_ignored(SIGHUP, note_request);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

bool interrupted(void) {
    return requested != 0;
}
