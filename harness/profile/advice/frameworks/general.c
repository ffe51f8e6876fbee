/* The remedies that need no library's words. */
#include "profile/advice/framework.h"

const Framework general_framework = {
    .remedies = {
        [TOPIC_PIECES] = {"general/pieces", "Capture the step in pieces",
                          "Capture each part that is the same in every step as a graph of its own, and leave the "
                          "reads, decisions and other calls between them."},
        [TOPIC_BUCKETS] =
            {"general/buckets", "Keep a graph for each of a few sizes",
             "Round the size up to one of a few, pad the input and mask the padding, and keep a graph for each."},
        [TOPIC_GROWING] =
            {"general/growing", "Fix the size",
             "Allocate the largest size once, keep the position on the GPU, and mask what is not yet in use."},
        [TOPIC_THREADS] = {"general/threads", "Replay under a lock",
                           "Capture before the threads start. Hold one lock from filling the inputs until the results "
                           "have been read."},
        [TOPIC_WAITS] = {"general/waits", "Take the waits out of the step",
                         "Work in one stream keeps its order without them. Wait only where the host needs a result."},
        [TOPIC_FEED] = {"general/feed", "Feed the GPU faster",
                        "Prepare the next input in a second buffer while the GPU works on this one."},
        [TOPIC_HOST_CODE] =
            {"general/host_code", "Shorten the host code that the GPU waits for",
             "Take that work out of the loop, or do it after the launches and before the wait, while the GPU is busy."},
        [TOPIC_PLANS] = {"general/plans", "Stop cuDNN from making a new plan for each new shape",
                         "Pad the inputs to a few fixed shapes."},
        [TOPIC_COMPILING] = {"general/compiling", "Stop compiling within the loop",
                             "Keep the shapes and constants that are compiled in the same from step to step, and pass "
                             "what changes as data."},
    }};
