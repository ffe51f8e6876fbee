/* Allocation that ends the program when memory runs out, growable arrays, and sets. Declare a local that owns memory
 * with AUTO_FREE or AUTO(its_free_function). */
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

__attribute__((returns_nonnull)) void *allocated(void *pointer);
__attribute__((returns_nonnull)) void *allocate(size_t count, size_t size); /* zeroed */
__attribute__((returns_nonnull)) void *array_reserve(void *items, size_t count, size_t *capacity, size_t size);

/* Before a declaration: calls release(&variable) when it goes out of scope. */
#define AUTO(release) __attribute__((cleanup(release)))
#define AUTO_FREE AUTO(free_first_pointer) /* for a pointer or an ARRAY */

static inline void free_first_pointer(void *variable) {
    void *pointer;
    memcpy(&pointer, variable, sizeof pointer);
    free(pointer);
}

/* Starts zeroed. Release with free(array.items). */
#define ARRAY(Type)             \
    struct {                    \
        Type *items;            \
        size_t count, capacity; \
    }

#define PUSH(array, ...)                                                                                        \
    do {                                                                                                        \
        (array).items = array_reserve((array).items, (array).count, &(array).capacity, sizeof(*(array).items)); \
        (array).items[(array).count] = (__VA_ARGS__);                                                           \
        (array).count++;                                                                                        \
    } while (0)

#define LAST(array) (&(array).items[(array).count - 1])

#define FOR_EACH(item, array) \
    for (__typeof__(*(array).items) *item = (array).items; (item) && (item) < (array).items + (array).count; (item)++)

#define SORT(array, compare)                                                      \
    do {                                                                          \
        if ((array).count > 1)                                                    \
            qsort((array).items, (array).count, sizeof(*(array).items), compare); \
    } while (0)

/* The result of a qsort comparison. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Defines the comparison `name`, for sorting by one field. */
#define ORDER_BY(name, Type, field)                                       \
    static int name(const void *a, const void *b) {                       \
        return ORDER(((const Type *)a)->field, ((const Type *)b)->field); \
    }

/* A set is a tree of <search.h>, which starts as NULL and is released with tdestroy. set_find gives its item that
 * equals `wanted`, or NULL; set_add gives that item too, after adding a copy of `wanted` if there was none. */
void *set_find(void *const *set, const void *wanted, int (*compare)(const void *, const void *));
__attribute__((returns_nonnull)) void *set_add(void **set, const void *wanted, size_t size,
                                               int (*compare)(const void *, const void *));
