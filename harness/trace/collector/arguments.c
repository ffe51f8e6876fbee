#include "trace/collector/arguments.h"

#include "trace/collector/loaded_objects.h"
#include "trace/collector/records.h"

#include <dlfcn.h>
#include <sys/param.h>

/* All that a process writes. */
enum { MOST_TOTAL_BYTES = 64 << 20 };

/* CUDA reserves addresses for the GPU in pages of this size, above the first 4 GiB and within 48 bits. */
enum { PAGE_BITS = 21, LOWEST_BITS = 32, HIGHEST_BITS = 48, KNOWN_PAGES = 1024 };

typedef CUresult (*AskParameter)(void *kernel, size_t index, size_t *offset, size_t *size);

/* Drivers before CUDA 12.4 lack the first two. A launch takes a handle of either kind. */
static struct {
    AskParameter of_kernel, of_function;
    CUresult (*of_address)(unsigned count, CUpointer_attribute *attributes, void **values, CUdeviceptr address);
} ask;

static struct {
    size_t count, bytes;
    SpoolArgument list[SPOOL_MAX_ARGUMENTS];
    uint8_t values[SPOOL_MAX_ARGUMENT_BYTES];
} taken;

static bool load_driver(void) {
    static bool tried;
    void *driver = tried ? NULL : dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    tried = true;
    if (driver) {
        ask.of_kernel = (AskParameter)function_in(driver, "cuKernelGetParamInfo");
        ask.of_function = (AskParameter)function_in(driver, "cuFuncGetParamInfo");
        ask.of_address = (__typeof__(ask.of_address))function_in(driver, "cuPointerGetAttributes");
    }
    return ask.of_kernel && ask.of_function && ask.of_address;
}

static bool is_on_gpu(uint64_t address) {
    static uint64_t known[KNOWN_PAGES]; /* pages that are. One that is not may become so */
    uint64_t page = address >> PAGE_BITS;
    if (!(address >> LOWEST_BITS) || address >> HIGHEST_BITS)
        return false;
    unsigned type = known[page % KNOWN_PAGES] == page ? CU_MEMORYTYPE_DEVICE : 0;
    if (!type)
        ask.of_address(1, &(CUpointer_attribute){CU_POINTER_ATTRIBUTE_MEMORY_TYPE}, &(void *){&type}, address);
    if (type == CU_MEMORYTYPE_DEVICE)
        known[page % KNOWN_PAGES] = page;
    return type == CU_MEMORYTYPE_DEVICE;
}

/* False if it does not fit. */
static bool take(const void *value, size_t offset, size_t size) {
    if (taken.count == SPOOL_MAX_ARGUMENTS || offset < taken.bytes || offset + size > SPOOL_MAX_ARGUMENT_BYTES)
        return false;
    memset(taken.values + taken.bytes, 0, offset - taken.bytes);
    memcpy(taken.values + offset, value, size);
    taken.list[taken.count++] = (SpoolArgument){(uint16_t)offset, (uint16_t)size};
    taken.bytes = offset + size;
    return true;
}

/* The sizes are asked for each time, since another kernel may get the handle of one that was unloaded. */
static void take_kernels(void *kernel, void **arguments, void **extra) {
    const uint8_t *packed = NULL;
    size_t packed_bytes = 0, offset = 0, size = 0;
    for (; !arguments && extra && *extra != CU_LAUNCH_PARAM_END; extra += 2) {
        if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER)
            packed = extra[1];
        else if (*extra == CU_LAUNCH_PARAM_BUFFER_SIZE)
            packed_bytes = *(const size_t *)extra[1];
    }
    AskParameter ask_for = ask.of_kernel(kernel, 0, &offset, &size) == CUDA_SUCCESS ? ask.of_kernel : ask.of_function;
    while (ask_for(kernel, taken.count, &offset, &size) == CUDA_SUCCESS &&
           (arguments || (packed && offset + size <= packed_bytes)) &&
           take(arguments ? arguments[taken.count] : packed + offset, offset, size))
        continue;
}

/* The name may go on with a version, or with the kind of default stream. */
static bool is_call(const char *name, const char *call) {
    const char *rest = strncmp(name, call, strlen(call)) == 0 ? name + strlen(call) : NULL;
    return rest && (!*rest || *rest == '_' || strncmp(rest, "Async", strlen("Async")) == 0);
}

static void take_calls(const char *name, const void *parameters) {
    const cuLaunchKernel_params *launch = parameters;
    const cuLaunchKernelEx_params *extended = parameters;
    const cuLaunchCooperativeKernel_params *cooperative = parameters;
    const CUdeviceptr *addresses = parameters; /* where to; and then where from, or the value to fill with */
    size_t filler = is_call(name, "cuMemsetD8")    ? 1
                    : is_call(name, "cuMemsetD16") ? 2
                    : is_call(name, "cuMemsetD32") ? 4
                                                   : 0;
    if (is_call(name, "cuLaunchKernel"))
        take_kernels(launch->f, launch->kernelParams, launch->extra);
    else if (is_call(name, "cuLaunchKernelEx"))
        take_kernels(extended->f, extended->kernelParams, extended->extra);
    else if (is_call(name, "cuLaunchCooperativeKernel"))
        take_kernels(cooperative->f, cooperative->kernelParams, NULL);
    else if (filler || is_call(name, "cuMemcpy") || is_call(name, "cuMemcpyHtoD") || is_call(name, "cuMemcpyDtoH") ||
             is_call(name, "cuMemcpyDtoD"))
        (void)(take(addresses, 0, sizeof *addresses) &&
               take(addresses + 1, sizeof *addresses, filler ? filler : sizeof *addresses));
}

void arguments_take(const CUpti_CallbackData *call) {
    static uint8_t text[SPOOL_MAX_TEXT];
    static size_t total_bytes;
    if (total_bytes > MOST_TOTAL_BYTES || !call->functionParams || !call->functionReturnValue ||
        *(const CUresult *)call->functionReturnValue != CUDA_SUCCESS || !load_driver())
        return;
    taken.count = taken.bytes = 0;
    take_calls(call->functionName, call->functionParams);
    if (!taken.count)
        return;
    size_t words = howmany(taken.bytes, sizeof(uint64_t)), listed = taken.count * sizeof *taken.list;
    memset(taken.values + taken.bytes, 0, words * sizeof(uint64_t) - taken.bytes);
    memcpy(text, taken.values, words * sizeof(uint64_t));
    memcpy(text + words * sizeof(uint64_t), taken.list, listed);
    for (size_t i = 0; i < words; i++) {
        uint64_t word;
        memcpy(&word, taken.values + i * sizeof word, sizeof word);
        text[words * sizeof word + listed + i] = is_on_gpu(word);
    }
    size_t bytes = spool_argument_bytes(taken.count, words);
    total_bytes += bytes;
    records_add_bytes(
        (SpoolRecord){SPOOL_ARGUMENTS, (uint16_t)bytes, (uint32_t)taken.count, call->correlationId, (uint32_t)words},
        text);
}
