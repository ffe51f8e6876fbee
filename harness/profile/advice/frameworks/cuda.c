/* The remedies in the words of CUDA's runtime. */
#include "profile/advice/framework.h"

const Framework cuda_framework = {
    .remedies = {
        [TOPIC_CAPTURE] = {"cuda/capture", "Capture the step as a CUDA graph",
                           "Record the step once between cudaStreamBeginCapture and cudaStreamEndCapture, in a stream "
                           "of your own, instantiate the graph, and call cudaGraphLaunch in each step."},
        [TOPIC_VALUE] = {"cuda/value", "Keep the value on the GPU",
                         "Have the kernel read it through a pointer, and set it there before each cudaGraphLaunch."},
        [TOPIC_ADDRESS] = {"cuda/address", "Give the graph buffers of its own",
                           "Capture with fixed buffers. Copy each input into its buffer before cudaGraphLaunch, and "
                           "any output that you keep out of it afterwards."},
        [TOPIC_UPLOAD] = {"cuda/upload", "Upload from pinned memory, and do not wait",
                          "Allocate the source with cudaMallocHost, and copy with cudaMemcpyAsync in the step's "
                          "stream. Do not write to it again until that copy is done."},
        [TOPIC_READ] = {"cuda/read", "Stop waiting for a result in every step",
                        "Copy it into pinned memory with cudaMemcpyAsync, and look at it after a later wait."},
        [TOPIC_ALLOCATE] = {"cuda/allocate", "Allocate once, outside the loop", "Keep the buffers from step to step."},
        [TOPIC_STREAM] = {"cuda/stream", "Move the copies and fills into the step's stream",
                          "Use cudaMemcpyAsync and cudaMemsetAsync, with that stream."},
        [TOPIC_POOL] = {"cuda/pool", "Let the memory pool keep its memory",
                        "Raise its cudaMemPoolAttrReleaseThreshold with cudaMemPoolSetAttribute."},
        [TOPIC_FUSE] = {"cuda/fuse", "Fuse the short kernels",
                        "Do the work of each run in one kernel, where a thread needs only its own results."},
    }};
