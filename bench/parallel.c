#include "parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

typedef struct {
    size_t count;
    void (*task)(size_t index, void *context);
    void *context;
    atomic_size_t next;
} Tasks;

long allowed_cores(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

static void *take_tasks(void *context) {
    Tasks *tasks = context;
    for (size_t index; (index = atomic_fetch_add(&tasks->next, 1)) < tasks->count;)
        tasks->task(index, tasks->context);
    return NULL;
}

void parallel_for(size_t count, void (*task)(size_t index, void *context), void *context) {
    Tasks tasks = {count, task, context, 0};
    pthread_t helpers[CPU_SETSIZE];
    size_t started = 0, cores = (size_t)allowed_cores();
    while (started + 1 < cores && started + 1 < count &&
           pthread_create(&helpers[started], NULL, take_tasks, &tasks) == 0)
        started++;
    take_tasks(&tasks);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
}
