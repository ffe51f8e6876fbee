#include "trace/calls.h"

#include <string.h>

/* The first row whose word is in the name decides. */
static const struct {
    const char *word;
    CallKind kind;
} words[] = {
    {JAX_WAIT_CALL, CALL_JAX_WAIT},
    {"LaunchKernel", CALL_LAUNCH},
    {"LaunchCooperativeKernel", CALL_LAUNCH},
    {"GraphLaunch", CALL_GRAPH_LAUNCH},
    {"GraphInstantiate", CALL_BUILD},
    {"GraphExecUpdate", CALL_BUILD},
    {"GraphUpload", CALL_BUILD},
    {"GraphExecDestroy", CALL_BUILD},
    {"GraphDestroy", CALL_BUILD},
    {"NodeSetParams", CALL_SET_NODE},
    {"BeginCapture", CALL_BEGIN_CAPTURE},
    {"EndCapture", CALL_END_CAPTURE},
    {"Graph", CALL_OTHER},
    {"StreamAddCallback", CALL_NOTABLE},
    {"Prefetch", CALL_NOTABLE},
    {"Memcpy", CALL_COPY},
    {"Memset", CALL_COPY},
    {"Synchronize", CALL_SYNCHRONIZE},
    {"MallocAsync", CALL_POOL},
    {"AllocAsync", CALL_POOL},
    {"FromPoolAsync", CALL_POOL},
    {"FreeAsync", CALL_POOL},
    {"Async", CALL_OTHER},
    {"cudaMalloc", CALL_ALLOCATE},
    {"cudaFree", CALL_ALLOCATE},
    {"HostAlloc", CALL_ALLOCATE},
    {"HostRegister", CALL_ALLOCATE},
    {"HostUnregister", CALL_ALLOCATE},
    {"cuMemAlloc", CALL_ALLOCATE},
    {"cuMemFree", CALL_ALLOCATE},
    {"StreamQuery", CALL_POLL_STREAM},
    {"EventQuery", CALL_POLL_EVENT},
    {"EventRecord", CALL_RECORD_EVENT},
    {"StreamWaitEvent", CALL_JOIN_STREAMS},
    {"ProfilerStart", CALL_START_PROFILER},
    {"ProfilerStop", CALL_STOP_PROFILER},
    {"Launch", CALL_NOTABLE},
    {"ModuleLoad", CALL_LOAD},
    {"ModuleUnload", CALL_LOAD},
    {"LibraryLoad", CALL_LOAD},
    {"LibraryUnload", CALL_LOAD},
    {"LinkComplete", CALL_LOAD},
    {"cuMemCreate", CALL_POOL},
};

CallKind call_kind(const char *name) {
    for (size_t i = 0; i < sizeof words / sizeof words[0]; i++)
        if (strstr(name, words[i].word))
            return words[i].kind;
    return CALL_OTHER;
}
