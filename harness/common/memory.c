#include "common/memory.h"

#include "common/error.h"

#include <search.h>
#include <stdio.h>

void *allocated(void *pointer) {
    if (!pointer) {
        fputs("launchtax: out of memory\n", stderr);
        quick_exit(STATUS_UNMEASURED);
    }
    return pointer;
}

void *allocate(size_t count, size_t size) {
    return allocated(calloc(count ? count : 1, size ? size : 1));
}

void *array_reserve(void *items, size_t count, size_t *capacity, size_t size) {
    if (items && count < *capacity)
        return items;
    *capacity = count ? 2 * count : 8;
    return allocated(reallocarray(items, *capacity, size));
}

void *set_find(void *const *set, const void *wanted, int (*compare)(const void *, const void *)) {
    void **node = tfind(wanted, set, compare);
    return node ? *node : NULL;
}

void *set_add(void **set, const void *wanted, size_t size, int (*compare)(const void *, const void *)) {
    void **node = allocated(tsearch(wanted, set, compare));
    if (*node == wanted)
        *node = memcpy(allocate(1, size), wanted, size);
    return *node;
}
