/* Adopts a child's descendants, so that none can slip away by changing its process group or session. */
#include "common/keeper.h"

#include "common/files.h"
#include "common/sweeper.h"

#include <dirent.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_own_child(const char *process) {
    AUTO_FREE char *path = text_format("/proc/%s/stat", process), *line = file_first_line(path);
    const char *name_end = line && !strstr(line, "(" SWEEPER_NAME ")") ? strrchr(line, ')') : NULL;
    /* The state and the parent follow the name. */
    return name_end && strlen(name_end) > strlen(") S") && strtol(name_end + strlen(") S"), NULL, 10) == getpid();
}

bool signal_children(int number, Strings *told) {
    DIR *processes = opendir("/proc");
    if (!processes)
        return false;
    bool any = false;
    long pid = 0;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        if (!text_to_long(entry->d_name, &pid) || !is_own_child(entry->d_name))
            continue;
        any |= kill((pid_t)pid, number == SIGKILL || strings_find(told, entry->d_name) < 0 ? number : 0) == 0;
        strings_intern(told, entry->d_name);
    }
    closedir(processes);
    return any;
}

static _Noreturn void end_as(int status) {
    if (WIFSIGNALED(status)) {
        sigset_t none;
        sigemptyset(&none);
        prctl(PR_SET_DUMPABLE, 0);
        signal(WTERMSIG(status), SIG_DFL);
        sigprocmask(SIG_SETMASK, &none, NULL);
        raise(WTERMSIG(status));
    }
    _exit(WEXITSTATUS(status));
}

static _Noreturn void keep(pid_t child, pid_t parent, const sigset_t *awaited) {
    while (getppid() == parent && sigwaitinfo(awaited, NULL) != SIGTERM) {
        int status = 0;
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
            if (ended == child) {
                kill(-child, SIGKILL); /* a server that it started in a session of its own is meant to stay */
                end_as(status);
            }
        }
    }
    kill(-child, SIGKILL);
    for (Strings told = {0}; signal_children(SIGKILL, &told);) /* whose own children then become the keeper's */
        wait(NULL);
    _exit(STATUS_UNMEASURED);
}

pid_t keeper_start(pid_t parent, int descriptor_to_close) {
    sigset_t awaited, before;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGTERM);
    sigaddset(&awaited, SIGCHLD);
    sigprocmask(SIG_BLOCK, &awaited, &before);
    signal(SIGCHLD, SIG_DFL); /* if it came ignored, none would be sent */
    setpgid(0, 0);            /* or a signal to the parent's group would take the keeper too */
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_NAME, "keeper");
    pid_t keeper = getpid(), child = fork();
    if (child > 0) {
        close(descriptor_to_close);
        keep(child, parent, &awaited);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return child == 0 ? keeper : -1;
}
