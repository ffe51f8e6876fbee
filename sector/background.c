#include "background.h"

static void *run_in_background(void *context) {
    const Background *background = context;
    background->task(background->context);
    return NULL;
}

bool background_start(Background *background, void (*task)(void *context), void *context) {
    *background = (Background){task, context};
    background->running = pthread_create(&background->thread, NULL, run_in_background, background) == 0;
    return background->running;
}

void background_join(Background *background) {
    if (background->running)
        pthread_join(background->thread, NULL);
    background->running = false;
}
