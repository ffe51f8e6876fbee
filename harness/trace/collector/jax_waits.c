#include "trace/collector/jax_waits.h"

#include "trace/calls.h"
#include "trace/collector/loaded_objects.h"
#include "trace/collector/recording.h"
#include "trace/collector/records.h"

#include <stdatomic.h>

typedef void *(*PluginCall)(void *arguments);

/* The plug-in's interface is PJRT's table of functions, to which a major version only ever adds. These are the places
 * of PJRT_Buffer_ToHostBuffer and PJRT_Buffer_ReadyEvent in major version 0. */
enum { TO_HOST = 70, READY_EVENT = 72 };

typedef struct {
    size_t bytes, reserved[3];
    int32_t major, minor;
    _Atomic PluginCall calls[READY_EVENT + 1];
} PluginTable;

/* The plug-in's calls take no context. */
static atomic_bool is_watching;
static PluginCall to_host, ready_event;
static _Thread_local uint32_t host_function; /* the thread's latest, until it has been waited for */

static void *note_wait(void *result) {
    uint64_t now_ns = 0;
    if (host_function && !in_forked_child && cupti.GetTimestamp(&now_ns) == CUPTI_SUCCESS)
        records_add_call(JAX_WAIT_CALL, host_function, now_ns);
    host_function = 0;
    return result;
}

static void *hear_to_host(void *arguments) {
    return note_wait(to_host(arguments));
}

static void *hear_ready_event(void *arguments) {
    return note_wait(ready_event(arguments));
}

static bool is_followed(const char *name) {
    return is_watching && strstr(name, "LaunchHostFunc");
}

void jax_waits_watch(CUpti_SubscriberHandle subscriber) {
    void *plugin = is_watching ? NULL : open_object_named("xla_cuda_plugin");
    PluginTable *(*get_table)(void) = plugin ? (PluginTable * (*)(void)) function_in(plugin, "GetPjrtApi") : NULL;
    PluginTable *table = get_table ? get_table() : NULL;
    if (!table || table->bytes < sizeof *table || table->major != 0)
        return;
    to_host = table->calls[TO_HOST];
    ready_event = table->calls[READY_EVENT];
    table->calls[TO_HOST] = hear_to_host;
    table->calls[READY_EVENT] = hear_ready_event;
    is_watching = true;
    call_back_from(subscriber, is_followed);
}

void jax_waits_follow(const CUpti_CallbackData *call) {
    if (is_followed(call->functionName))
        host_function = call->correlationId;
}
