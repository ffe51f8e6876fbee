/* Holds the arguments of a plan's kernels against their parameters. A launch reads as many bytes as the kernel takes,
 * whatever it was given. */
#include "worker/schedule.h"

#include "common/text.h"

#include <cuda_runtime_api.h>

typedef struct {
    const char *name;
    const char
        *parameters;     /* the text after the bracket that opens them; NULL if the name lacks it, as in extern "C" */
    long count;          /* -1 if unknown */
    ARRAY(size_t) bytes; /* of each; empty if unknown */
} Signature;

/* Reads backwards from the closing bracket, since the name before the list may hold brackets of its own. */
static void count_by_name(Signature *signature) {
    const char *name = signature->name, *end = name + strlen(name);
    if (end == name || end[-1] != ')')
        return;
    long depth = 0, commas = 0;
    for (const char *c = end; c-- > name;) {
        depth += (strchr(")>]}", *c) != NULL) - (strchr("(<[{", *c) != NULL);
        commas += depth == 1 && *c == ',';
        if (depth == 0) {
            signature->parameters = *c == '(' ? c + 1 : NULL;
            signature->count = *c != '(' ? -1 : c + 2 == end ? 0 : commas + 1;
            return;
        }
    }
}

/* CUDA tells the number of parameters only by refusing the one past the last, and compute-sanitizer counts that as an
 * error. So it is not asked for that one where the name already agrees with the number that was `given`. */
static void ask_driver(Signature *signature, const void *kernel, size_t given) {
    bool agrees = signature->count == (long)given;
    cudaError_t result = cudaSuccess;
    while (result == cudaSuccess && !(agrees && signature->bytes.count == given)) {
        size_t offset = 0, bytes = 0;
        result = cudaFuncGetParamInfo(kernel, signature->bytes.count, &offset, &bytes);
        if (result == cudaSuccess)
            PUSH(signature->bytes, bytes);
    }
    if (result != cudaSuccess)
        cudaGetLastError();
    if (result == cudaErrorInvalidValue && !agrees)
        signature->count = (long)signature->bytes.count;
}

/* The kernel would get a null pointer in place of its own first argument. */
static bool lacks_stamp_parameter(const Signature *signature) {
    static const char *const accepted[] = {"lt_stamp", "void"};
    for (size_t i = 0; signature->parameters && i < COUNT_OF(accepted); i++)
        if (strncmp(signature->parameters, accepted[i], strlen(accepted[i])) == 0)
            return false;
    return signature->count > 0 &&
           (signature->parameters || (signature->bytes.count && signature->bytes.items[0] != sizeof(lt_stamp *)));
}

static bool step_matches(const Step *step, const Signature *signature, Error *error) {
    size_t stamps = step_is_stamped(step), given = stamps + step->argument_count;
    bool lenient = step->may_ignore_arguments;
    const char *advice = lenient ? "; lt_add_kernel passes a stamp and one argument, and lt_add_launch passes any" : "";
    if (signature->count > (long)given || (!lenient && signature->count >= 0 && signature->count < (long)given))
        return failure(error, STATUS_UNMEASURED, "the kernel %s takes %ld argument%s, and is given %zu%s%s",
                       signature->name, signature->count, signature->count == 1 ? "" : "s", given,
                       stamps ? " with the stamp" : "", advice);
    if (stamps && lacks_stamp_parameter(signature))
        return failure(error, STATUS_UNMEASURED,
                       "the kernel %s is given a stamp, and its first parameter is no lt_stamp *%s", signature->name,
                       advice);
    for (size_t i = stamps; i < signature->bytes.count && i < given; i++) {
        size_t taken = signature->bytes.items[i], bytes = step->arguments[i - stamps].bytes;
        if (taken > bytes || (!lenient && taken < bytes))
            return failure(error, STATUS_UNMEASURED, "parameter %zu of the kernel %s takes %zu bytes, and is given %zu",
                           i + 1, signature->name, taken, bytes);
    }
    return true;
}

static bool check_step(const Step *step, const Gpu *gpu, Error *error) {
    AUTO_FREE char *name = gpu_kernel_name(gpu, step->kernel.function);
    Signature signature = {.name = name ? name : "without a name", .count = -1};
    count_by_name(&signature);
    if (gpu->driver >= DRIVER_WITH_PARAMETERS)
        ask_driver(&signature, step->kernel.function, step_is_stamped(step) + step->argument_count);
    bool ok = step_matches(step, &signature, error);
    free(signature.bytes.items);
    return ok;
}

static bool called_alike(const Step *a, const Step *b) {
    bool alike = a->kernel.function == b->kernel.function && step_is_stamped(a) == step_is_stamped(b) &&
                 a->may_ignore_arguments == b->may_ignore_arguments && a->argument_count == b->argument_count;
    for (size_t i = 0; alike && i < a->argument_count; i++)
        alike = a->arguments[i].bytes == b->arguments[i].bytes;
    return alike;
}

bool signatures_match(const Plan *plan, const Gpu *gpu, Error *error) {
    AUTO_FREE ARRAY(const Step *) checked = {0};
    FOR_EACH (step, plan->steps) {
        bool is_new = step->kind == STEP_KERNEL;
        for (size_t i = 0; is_new && i < checked.count; i++)
            is_new = !called_alike(checked.items[i], step);
        if (!is_new)
            continue;
        if (!check_step(step, gpu, error))
            return false;
        PUSH(checked, step);
    }
    return true;
}
