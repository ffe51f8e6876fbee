#include "common/progress.h"

#include "common/clock.h"
#include "common/text.h"

#include <math.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { REDRAW_MS = 100, LOG_AGAIN_MS = 3000 };

Progress progress_start(const char *noun, long steps) {
    return (Progress){.noun = noun, .steps = steps, .start_ns = clock_now_ns()};
}

/* The start also pays for what the later steps reuse, so it says nothing of their pace. Steps that run side by side end
 * in bursts, so the pace counts only once it has been watched for as long as the start took. */
double progress_seconds_left(const Progress *progress, double fraction_of_step, int64_t now_ns) {
    double at = (double)progress->step + fraction_of_step, watched_ns = (double)(now_ns - progress->warm_ns);
    if (!progress->warm_step || progress->step == progress->warm_step ||
        now_ns - progress->warm_ns < progress->warm_ns - progress->start_ns)
        return NAN;
    return ((double)progress->steps + 1 - at) * watched_ns / (at - (double)progress->warm_step) / NS_PER_S;
}

static void draw(Progress *progress, double fraction_of_step, const char *detail) {
    progress->drawn_ns = clock_now_ns();
    double left_s = progress_seconds_left(progress, fraction_of_step, progress->drawn_ns);
    AUTO_FREE char *left = isnan(left_s) ? text_copy("") : text_format(", about %.0f s left", ceil(left_s));
    AUTO_FREE char *line = text_format("[%3.0f%%] %s %ld of %ld%s  %s",
                                       100 * ((double)progress->step - 1 + fraction_of_step) / (double)progress->steps,
                                       progress->noun, progress->step, progress->steps, left, detail);
    text_replace(&line, printable(line));
    struct winsize window = {0};
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0)
        fprintf(stderr, "\r%.*s\033[K", window.ws_col ? window.ws_col - 1 : 79, line);
    else
        fprintf(stderr, "%s\n", line);
}

void progress_next_step(Progress *progress, const char *detail) {
    if (++progress->step > 1 && !progress->warm_step) {
        progress->warm_step = progress->step;
        progress->warm_ns = clock_now_ns();
    }
    if (progress->steps)
        draw(progress, 0, detail);
}

void progress_update(Progress *progress, double fraction_of_step, const char *detail) {
    int64_t waited_ms = (clock_now_ns() - progress->drawn_ns) / NS_PER_MS;
    if (progress->steps && waited_ms > REDRAW_MS && (waited_ms > LOG_AGAIN_MS || isatty(STDERR_FILENO)))
        draw(progress, fraction_of_step, detail);
}

void progress_finish(const Progress *progress) {
    if (progress->steps && isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
}
