#include "trace/collector/wide_ranges.h"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

enum { NAME_BYTES = 256 };

/* CUPTI's, which are the same for every copy of NVTX in the process. */
static _Atomic NvtxFunctionPointer push_narrow, start_narrow;

/* The program's locale is not ours to rely on, so what is not ASCII becomes a question mark. */
static const char *narrow(const wchar_t *wide, char name[NAME_BYTES]) {
    size_t length = 0;
    for (; wide && wide[length] && length + 1 < NAME_BYTES; length++)
        name[length] = (char)((unsigned)wide[length] < 128 ? wide[length] : L'?');
    name[length] = '\0';
    return name;
}

static int push_wide(const wchar_t *name) {
    return ((__typeof__(&nvtxRangePushA))push_narrow)(narrow(name, (char[NAME_BYTES]){0}));
}

static nvtxRangeId_t start_wide(const wchar_t *name) {
    return ((__typeof__(&nvtxRangeStartA))start_narrow)(narrow(name, (char[NAME_BYTES]){0}));
}

void narrow_wide_ranges(void *get_export_table) {
    union {
        void *address;
        NvtxGetExportTableFunc_t call;
    } get = {get_export_table};
    const NvtxExportTableCallbacks *callbacks = get.call(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable table = NULL;
    unsigned size = 0;
    if (!callbacks || !callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size) ||
        size <= NVTX_CBID_CORE_RangePushW)
        return;
    push_narrow = *table[NVTX_CBID_CORE_RangePushA];
    start_narrow = *table[NVTX_CBID_CORE_RangeStartA];
    *table[NVTX_CBID_CORE_RangePushW] = (NvtxFunctionPointer)push_wide;
    *table[NVTX_CBID_CORE_RangeStartW] = (NvtxFunctionPointer)start_wide;
}
