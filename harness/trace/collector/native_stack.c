#include "trace/collector/native_stack.h"

#include "trace/collector/frames.h"
#include "trace/collector/python_frames.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_ADDRESSES = 64 };

typedef enum { OWNER_TRACER, OWNER_LIBRARY, OWNER_USER } Owner; /* the first includes CUDA itself */

typedef struct {
    const char *address;
    Owner owner;
    char *file, *function; /* or NULL */
} Code;

/* The file may hold anything. */
static bool is_within(size_t size, uint64_t offset, uint64_t bytes) {
    return offset <= size && bytes <= size - offset;
}

static char *search_symbols(const char *file, size_t size, uint64_t address) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file;
    if (size < sizeof *header || !is_within(size, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr)))
        return NULL;
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(file + header->e_shoff);
    for (const Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++) {
        if (table->sh_type != SHT_SYMTAB || table->sh_link >= header->e_shnum)
            continue;
        const Elf64_Shdr *names = &sections[table->sh_link];
        if (!is_within(size, table->sh_offset, table->sh_size) || !is_within(size, names->sh_offset, names->sh_size))
            continue;
        const Elf64_Sym *symbols = (const Elf64_Sym *)(file + table->sh_offset);
        for (const Elf64_Sym *symbol = symbols; symbol < symbols + table->sh_size / sizeof *symbol; symbol++)
            if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && address - symbol->st_value < symbol->st_size &&
                symbol->st_name < names->sh_size)
                return strndup(file + names->sh_offset + symbol->st_name, names->sh_size - symbol->st_name);
    }
    return NULL;
}

/* The loader knows only the functions that a file exports, and a program exports none. */
static char *function_at(const char *path, uint64_t address) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    struct stat info;
    void *file = fstat(descriptor, &info) == 0 ? mmap(NULL, (size_t)info.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0)
                                               : MAP_FAILED;
    close(descriptor);
    if (file == MAP_FAILED)
        return NULL;
    char *name = search_symbols(file, (size_t)info.st_size, address);
    munmap(file, (size_t)info.st_size);
    return name;
}

static bool has_any(const char *text, const char *const *words, bool at_start) {
    for (; *words; words++)
        if (at_start ? strncmp(text, *words, strlen(*words)) == 0 : strstr(text, *words) != NULL)
            return true;
    return false;
}

static Owner owner_of(const char *path) {
    static const char *const tracers[] = {"liblaunchtax-collector", "libcupti.", "libcuda.", "libcudart", NULL};
    static const char *const folders[] = {"/usr/", "/lib", "/opt/", NULL};
    static const char *const vendors[] = {"-packages/", "/libcublas", "/libcudnn",  "/libcufft", "/libcurand",
                                          "/libcuso",   "/libcusp",   "/libnccl",   "/libnv",    "/libtorch",
                                          "/libc10",    "/libc.so",   "/libstdc++", NULL};
    return has_any(path, tracers, false)                                   ? OWNER_TRACER
           : has_any(path, folders, true) || has_any(path, vendors, false) ? OWNER_LIBRARY
                                                                           : OWNER_USER;
}

static void describe(Code *code) {
    static const char *const standard_templates[] = {"_ZNSt", "_ZNKSt", "_ZSt", NULL}; /* such as std::function's */
    Dl_info info;
    struct link_map *object = NULL;
    if (!dladdr1(code->address, &info, (void **)&object, RTLD_DL_LINKMAP) || !object)
        return;
    bool is_program = !*object->l_name;
    code->owner = is_program ? OWNER_USER : owner_of(object->l_name);
    code->file = strdup(is_program ? program_invocation_short_name : basename(object->l_name));
    if (info.dli_sname)
        code->function = strdup(info.dli_sname);
    else if (code->owner == OWNER_USER)
        code->function =
            function_at(is_program ? "/proc/self/exe" : object->l_name, (uintptr_t)code->address - object->l_addr);
    if (code->function && has_any(code->function, standard_templates, true))
        code->owner = code->owner == OWNER_USER ? OWNER_LIBRARY : code->owner;
    if (code->function) /* the compiler's copies and parts of a function end in .isra.0, .cold and the like */
        code->function[strcspn(code->function, ".")] = '\0';
}

static int compare_addresses(const void *a, const void *b) {
    uintptr_t x = (uintptr_t)((const Code *)a)->address, y = (uintptr_t)((const Code *)b)->address;
    return (x > y) - (x < y);
}

static void *known; /* a tsearch tree of Code */

static void code_free(void *code) {
    free(((Code *)code)->file);
    free(((Code *)code)->function);
    free(code);
}

/* After dlclose, other code may take the same addresses. */
static int forget_if_unloaded(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    static unsigned long long unloads;
    if (object->dlpi_subs != unloads) {
        tdestroy(known, code_free);
        known = NULL;
    }
    unloads = object->dlpi_subs;
    return 1;
}

static Code code_at(const char *address) {
    Code wanted = {address, OWNER_LIBRARY}, **found = tfind(&wanted, &known, compare_addresses);
    Code *code = found ? *found : malloc(sizeof *code);
    if (code && !found) {
        *code = wanted;
        describe(code);
        tsearch(code, &known, compare_addresses);
    }
    return code ? *code : wanted;
}

/* nvcc links CUDA's runtime into the program, and writes functions to launch a kernel. */
static bool is_cudas(const char *function) {
    static const char *const starts[] = {"__cuda", "libcudart_static", "_ZN6cudart", "_start", NULL};
    static const char *const parts[] = {"__device_stub_", "cudaLaunchKernel", NULL};
    return has_any(function, starts, true) || has_any(function, parts, false) ||
           (strncmp(function, "cuda", 4) == 0 && function[4] >= 'A' && function[4] <= 'Z');
}

uint32_t native_stack(void) {
    static Stack stack;
    void *addresses[MOST_ADDRESSES];
    stack.count = 0;
    dl_iterate_phdr(forget_if_unloaded, NULL);
    for (int i = 0, count = backtrace(addresses, MOST_ADDRESSES); i < count; i++) {
        Code code = code_at((const char *)addresses[i] - 1); /* a return address may lie past its function's end */
        if (code.owner == OWNER_TRACER)
            stack.count = 0;
        else if (code.file && code.function && !is_cudas(code.function))
            stack_push(&stack, code.owner == OWNER_USER ? SPOOL_USERS_FRAME : SPOOL_LIBRARYS_FRAME, code.file, 0,
                       code.function);
    }
    while (stack.count && strncmp(stack.frames[stack.count - 1].file, "libc.so", strlen("libc.so")) == 0)
        stack.count--;
    static bool has_symbols; /* so a library's own threads, which may have none, are no news */
    has_symbols |= stack.count > 0 || python_is_running();
    if (!has_symbols)
        frames_note("the code that calls CUDA has no symbols; do not strip it");
    return frames_add(&stack);
}
