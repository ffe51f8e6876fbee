#include "common/child.h"

#include "common/clock.h"
#include "common/interrupt.h"
#include "common/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MS = 100, READ_BYTES = 1 << 16, REAP_LIMIT_S = 10 };

/* In the new process. A failure's errno goes down `report`, which a successful exec closes. */
static _Noreturn void become(const Child *child, pid_t parent, int output, int report) {
    if (child->has_keeper)
        parent = keeper_start(parent, report);
    /* Its own group, so that Ctrl-C reaches only the parent, and one kill reaches all that it starts. */
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGTTOU, SIG_IGN);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    if (child->merge_errors)
        dup2(output, STDERR_FILENO);
    for (size_t i = 0; child->environment && i < child->environment->count; i++)
        putenv(child->environment->items[i]);
    char **arguments = allocate(child->arguments->count + 1, sizeof *arguments);
    memcpy(arguments, child->arguments->items, child->arguments->count * sizeof *arguments);
    if (getppid() == parent && (!child->folder || chdir(child->folder) == 0))
        execvp(arguments[0], arguments);
    int cause = errno;
    _exit(write(report, &cause, sizeof cause) < 0 ? 126 : 127);
}

typedef ARRAY(char) Pending;

/* False at the end of the output. */
static bool read_lines(const Child *child, int input, Pending *pending) {
    pending->items = allocated(realloc(pending->items, pending->count + READ_BYTES));
    ssize_t count = read(input, pending->items + pending->count, READ_BYTES);
    if (count <= 0)
        return count < 0 && errno == EINTR;
    char *line = pending->items, *end = line + pending->count + count;
    for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line))); line = newline + 1) {
        *newline = '\0';
        if (child->on_line)
            child->on_line(line, child->context);
    }
    pending->count = (size_t)(end - line);
    memmove(pending->items, line, pending->count);
    return true;
}

static bool has_ended(pid_t pid) {
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == pid;
}

static ChildEnd watch(const Child *child, pid_t pid, int input) {
    AUTO_FREE Pending pending = {0};
    struct pollfd readable = {.fd = input, .events = POLLIN};
    int64_t heard_ns = clock_now_ns();
    while (!interrupted()) {
        bool ended = has_ended(pid);
        if (poll(&readable, 1, ended ? 0 : readable.fd < 0 ? 1 : POLL_MS) > 0) {
            heard_ns = child->limit_is_total ? heard_ns : clock_now_ns();
            if (!read_lines(child, input, &pending))
                readable.fd = -1;
        } else if (ended) {
            return CHILD_EXITED;
        }
        if (clock_now_ns() - heard_ns > child->limit_s * NS_PER_S)
            return CHILD_HUNG;
    }
    return CHILD_INTERRUPTED;
}

/* A process stuck in the driver does not die even when killed, so this wait has a limit too. */
static int kill_and_reap(const Child *child, pid_t pid) {
    kill(-pid, child->has_keeper ? SIGTERM : SIGKILL); /* on which a keeper does the killing */
    int status = 0;
    int64_t deadline_ns = clock_now_ns() + (int64_t)REAP_LIMIT_S * NS_PER_S;
    while (waitpid(pid, &status, WNOHANG) == 0 && clock_now_ns() < deadline_ns)
        poll(NULL, 0, 1);
    return status;
}

static void describe(ChildResult *result, const Child *child, int status) {
    char *text = result->description;
    size_t size = sizeof result->description;
    if (result->end == CHILD_HUNG) {
        snprintf(text, size, "hung: it %s for %ld s, and was killed", child->limit_is_total ? "ran" : "was silent",
                 child->limit_s);
    } else if (result->end == CHILD_INTERRUPTED) {
        snprintf(text, size, "was interrupted");
    } else if (WIFSIGNALED(status)) {
        result->end = CHILD_CRASHED;
        snprintf(text, size, "crashed (%s)", strsignal(WTERMSIG(status)));
    } else {
        result->exit_status = WEXITSTATUS(status);
        snprintf(text, size, "exited with status %d", result->exit_status);
    }
}

ChildResult child_run(const Child *child) {
    ChildResult result = {.end = CHILD_NOT_STARTED, .pid = -1};
    int output[2] = {-1, -1}, report[2] = {-1, -1};
    pid_t parent = getpid();
    if (pipe2(output, O_CLOEXEC) == 0 && pipe2(report, O_CLOEXEC) == 0)
        result.pid = fork();
    if (result.pid == 0)
        become(child, parent, output[1], report[1]);
    int cause = errno;
    close(output[1]);
    close(report[1]);
    if (result.pid > 0 && read(report[0], &cause, sizeof cause) == 0)
        result.end = watch(child, result.pid, output[0]);
    int status = result.pid > 0 ? kill_and_reap(child, result.pid) : 0;
    if (result.end == CHILD_NOT_STARTED)
        snprintf(result.description, sizeof result.description, "could not be started: %s", strerror(cause));
    else
        describe(&result, child, status);
    close(output[0]);
    close(report[0]);
    return result;
}
