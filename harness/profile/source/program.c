#include "profile/source/program.h"

#include "common/clock.h"
#include "common/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MS = 50, KILL_AFTER_S = 10 };

static const int forwarded[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

Program program_create(char **arguments) {
    Program program = {arguments};
    sigprocmask(SIG_SETMASK, NULL, &program.blocked);
    sigemptyset(&program.ignored);
    struct sigaction action;
    for (int number = 1; number < NSIG; number++)
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
            sigaddset(&program.ignored, number);
    return program;
}

/* In the new process. A failure's errno goes down `report`, which a successful exec closes. */
static _Noreturn void become(const Program *program, const Strings *environment, int report) {
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* the one signal that cannot be forwarded */
    for (int number = 1; number < NSIG; number++)
        signal(number, sigismember(&program->ignored, number) == 1 ? SIG_IGN : SIG_DFL);
    sigprocmask(SIG_SETMASK, &program->blocked, NULL);
    FOR_EACH (variable, *environment)
        putenv(*variable);
    execvp(program->arguments[0], program->arguments);
    int cause = errno;
    _exit(write(report, &cause, sizeof cause) < 0 ? 126 : 127);
}

/* Our children are the program, and whatever it has left behind: a server under a shell script, say. */
static int await(pid_t pid, const sigset_t *awaited, int64_t stop_ns, bool *stopped) {
    AUTO_STRINGS Strings told = {0};
    int status = 0;
    for (bool running = true, others = false; running || others;) {
        siginfo_t info;
        int number = sigtimedwait(awaited, &info, &(struct timespec){.tv_nsec = (long)POLL_MS * NS_PER_MS});
        /* What is typed at the terminal has reached the program already. */
        if (running && number > 0 && number != SIGCHLD && (info.si_code != SI_KERNEL || number == SIGHUP))
            kill(pid, number);
        int ending = 0;
        for (pid_t ended; (ended = waitpid(-1, &ending, WNOHANG)) > 0;) {
            status = ended == pid ? ending : status;
            running = running && ended != pid;
        }
        int64_t late_s = (clock_now_ns() - stop_ns) / NS_PER_S;
        if (running && !*stopped && stop_ns && clock_now_ns() >= stop_ns) {
            *stopped = true;
            kill(pid, SIGTERM);
            PUSH(told, text_format("%d", (int)pid));
        }
        if (running && *stopped && late_s >= KILL_AFTER_S)
            kill(pid, SIGKILL);
        /* A process stuck in the driver does not die even when killed. */
        others = !running && *stopped && late_s <= KILL_AFTER_S &&
                 signal_children(late_s < KILL_AFTER_S ? SIGTERM : SIGKILL, &told);
    }
    return status;
}

static void describe(ProgramEnd *end, int status) {
    if (end->stopped) {
        snprintf(end->description, sizeof end->description, "was stopped after --duration");
    } else if (WIFSIGNALED(status)) {
        end->signal = WTERMSIG(status);
        end->exit_status = 128 + end->signal;
        snprintf(end->description, sizeof end->description, "was ended by a signal (%s)", strsignal(end->signal));
    } else {
        end->exit_status = WEXITSTATUS(status);
        snprintf(end->description, sizeof end->description, "exited with status %d", end->exit_status);
    }
}

ProgramEnd program_run(const Program *program, const Strings *environment, int64_t stop_ns) {
    sigset_t awaited, before;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(forwarded); i++)
        sigaddset(&awaited, forwarded[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &awaited, &before);
    prctl(PR_SET_CHILD_SUBREAPER, stop_ns != 0);

    int report[2] = {-1, -1};
    pid_t pid = pipe2(report, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid == 0)
        become(program, environment, report[1]);
    int cause = errno;
    close(report[1]);
    ProgramEnd end = {.started = pid > 0 && read(report[0], &cause, sizeof cause) == 0};
    close(report[0]);
    if (pid > 0)
        describe(&end, await(pid, &awaited, stop_ns, &end.stopped));
    if (!end.started) {
        end.exit_status = cause == ENOENT ? 127 : 126;
        snprintf(end.description, sizeof end.description, "could not be started: %s", strerror(cause));
    }

    /* A signal that is still pending was meant for the program. */
    while (sigtimedwait(&awaited, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &before, NULL);
    return end;
}

void program_mirror_death(const ProgramEnd *end) {
    if (!end->signal)
        return;
    prctl(PR_SET_DUMPABLE, 0); /* our core would replace the program's */
    signal(end->signal, SIG_DFL);
    raise(end->signal);
}
