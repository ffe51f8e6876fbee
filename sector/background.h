/* Runs a task in a thread of its own. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

enum { POLL_US = 500 }; /* between looks, for a thread that waits on the work of others */

typedef struct {
    void (*task)(void *context);
    void *context;
    pthread_t thread;
    bool running;
} Background;

bool background_start(Background *background, void (*task)(void *context), void *context); /* false for no thread */
void background_join(Background *background); /* it may be zeroed, or joined already */
