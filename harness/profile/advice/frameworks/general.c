/* The remedies that need no library's words. */
#include "profile/advice/framework.h"

const Framework general_framework = {
    .remedies = {
        [TOPIC_PIECES] = {"general/pieces", "Capture the step in pieces",
                          "Capture each part that is the same in every step as a graph of its own, and leave the "
                          "reads, decisions and other calls between them."},
        [TOPIC_REBUILD] =
            {"general/rebuild", "Build the graph once, and keep it",
             "Capture and instantiate it before the loop, and only launch it in each step. It then repeats the "
             "kernels, shapes, addresses and host values of that capture, and skips the host's code. So keep each "
             "value that changes on the GPU, copy each input into a fixed buffer, and keep a graph for each shape."},
        [TOPIC_JOIN] = {"general/join", "Join the step's graphs into one",
                        "Make one capture of the code that each of them was captured from, and of the launches between "
                        "them, in the same order. Keep apart any graph that the host decides on."},
        [TOPIC_FALLBACK] =
            {"general/fallback", "Give a graph to the steps that fall back to eager launches",
             "Capture a further graph for each size or kind of them that comes often. Replay each only for the shapes, "
             "buffers and host values that it was captured with, and keep any other work of the host's outside it."},
        [TOPIC_COPIES] =
            {"general/copies", "Do without the graph and its copies",
             "Launch its kernels one by one, on the inputs where they lie. Keep any copy that changes the type or the "
             "layout, that other work reads, or whose source or target is written to before those kernels end."},
        [TOPIC_BUCKETS] =
            {"general/buckets", "Keep a graph for each of a few sizes",
             "Round the size up to one of a few, pad the input and mask the padding, and keep a graph for each."},
        [TOPIC_GROWING] =
            {"general/growing", "Fix the size",
             "Allocate the largest size once, keep the position on the GPU, and mask what is not yet in use."},
        [TOPIC_LAST_STEP] = {"general/last_step", "Leave the end of the run out of the graph",
                             "Run that work without the graph, after the last replay."},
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
