/* What the rules know of a library: the signs by which it shows, and its words. frameworks/ has a file for each. */
#pragma once

#include "profile/advice/remedy.h"

#include <stdbool.h>
#include <stddef.h>

/* Ends with NULL, and may be NULL itself. */
typedef const char *const *Signs;
#define SIGNS(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct Adviser Adviser;
typedef struct Capture Capture;

/* Files are given by how their paths start, and the others by any part of their names. */
typedef enum {
    OWN_FILES, /* any of these three shows that it is in use */
    OWN_KERNELS,
    OWN_RANGES,
    THIN_FILES,      /* whose waits are as good as the caller's own */
    SWITCHED_FILES,  /* whose waits its TOPIC_SWITCH ends */
    YIELDING_FILES,  /* which do not wait while they are captured */
    MACHINERY_FILES, /* whose pauses the user cannot shorten */
    REPLAYING_FILES, /* whose changing values, such as the generator's state, no capture freezes */
    LOADER_FILES,
    COMPILER_FILES,
    COPYING_KERNELS,
    FUSABLE_KERNELS, /* without any, all of the user's are */
    REFUSED_KERNELS, /* which it does not let into a capture */
    SIGN_LISTS
} SignList;

typedef struct {
    Signs signs[SIGN_LISTS];
    bool has_allocator;
    bool keeps_graphs_to_itself; /* it builds and updates them with no say for its user */
    double launch_ns;            /* of its dearest common operation, as measured; or 0 */
    /* Its compiler, as measured: for each launch that it is given; and for a call of the result, with its wait. */
    double compile_ns, compiled_call_ns;
    /* Changes a capture of the whole step to suit it. True if the library then sees to what else that needs. */
    bool (*adapt)(Adviser *adviser, Capture *capture);
    Remedy remedies[TOPIC_COUNT];
} Framework;

extern const Framework transformers_framework, lightning_framework, pytorch_framework, cupy_framework, jax_framework;
extern const Framework cuda_framework;    /* for a program that has none of those */
extern const Framework general_framework; /* for every program */

/* Each before those that it builds on. It ends with NULL. */
extern const Framework *const frameworks[];
