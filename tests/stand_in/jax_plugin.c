/* Stands in for JAX's GPU plug-in. For a script's word `plugin:`, it asks itself for a result, as JAX would. */
#include <stddef.h>

enum { FUNCTIONS = 138, READY_EVENT = 72 };

typedef struct {
    size_t bytes, reserved[3];
    int major, minor;
    void *(*volatile calls[FUNCTIONS])(void *arguments);
} Table;

static void *succeed(void *arguments) {
    (void)arguments;
    return NULL;
}

static Table table = {sizeof table, .minor = 118, .calls[READY_EVENT] = succeed};

__attribute__((visibility("default"))) Table *GetPjrtApi(void);
__attribute__((visibility("default"))) void entry(void);

Table *GetPjrtApi(void) {
    return &table;
}

void entry(void) {
    table.calls[READY_EVENT](NULL);
}
