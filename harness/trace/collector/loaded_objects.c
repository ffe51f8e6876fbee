/* Calls between objects go through a table of addresses, which this rewrites. LD_PRELOAD would do the same to every
 * process that the program starts, and some, such as those under AddressSanitizer, refuse to run with it. */
#include "trace/collector/loaded_objects.h"

#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __aarch64__
enum { CALL_SLOT = R_AARCH64_JUMP_SLOT, ADDRESS_SLOT = R_AARCH64_GLOB_DAT };
#else
enum { CALL_SLOT = R_X86_64_JUMP_SLOT, ADDRESS_SLOT = R_X86_64_GLOB_DAT };
#endif

enum { MOST_OBJECTS = 2048 };

/* NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as numbers */

AnyFunction function_in(void *handle, const char *name) {
    union {
        void *address;
        AnyFunction function;
    } found = {dlsym(handle, name)};
    return found.function;
}

typedef struct {
    const char *part;
    size_t count;
    char **paths; /* or NULL */
} Listing;

static int list_object(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    Listing *listing = context;
    if (!strstr(object->dlpi_name, listing->part))
        return 0;
    if (listing->paths)
        listing->paths[listing->count] = strdup(object->dlpi_name);
    return ++listing->count == MOST_OBJECTS;
}

size_t objects_named(const char *part) {
    Listing listing = {part};
    dl_iterate_phdr(list_object, &listing);
    return listing.count;
}

void *open_object_named(const char *part) {
    char *paths[MOST_OBJECTS];
    Listing listing = {part, .paths = paths};
    dl_iterate_phdr(list_object, &listing);
    void *handle = listing.count && paths[0] ? dlopen(paths[0], RTLD_LAZY | RTLD_NOLOAD) : NULL;
    while (listing.count)
        free(paths[--listing.count]);
    return handle;
}

typedef struct {
    uintptr_t address, page;
    bool writable, sealed; /* by its segment; and then made read-only by the loader */
} Protection;

static int find_protection(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    Protection *found = context;
    for (const Elf64_Phdr *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        uintptr_t start = object->dlpi_addr + segment->p_vaddr, end = start + segment->p_memsz;
        if (found->address < start || found->address >= end)
            continue;
        found->writable |= segment->p_type == PT_LOAD && segment->p_flags & PF_W;
        found->sealed |= segment->p_type == PT_GNU_RELRO && found->address < end - end % found->page;
    }
    return found->writable;
}

/* Where that is not allowed, nothing changes. */
static void write_word(uintptr_t address, uintptr_t value) {
    Protection protection = {address, (uintptr_t)sysconf(_SC_PAGESIZE)};
    dl_iterate_phdr(find_protection, &protection);
    void *page = (void *)(address - address % protection.page);
    if (!protection.writable || (protection.sealed && mprotect(page, protection.page, PROT_READ | PROT_WRITE) != 0))
        return;
    __atomic_store_n((uintptr_t *)address, value, __ATOMIC_RELEASE);
    if (protection.sealed)
        mprotect(page, protection.page, PROT_READ);
}

static const Elf64_Dyn *dynamic_entry(const struct link_map *object, Elf64_Sxword tag) {
    const Elf64_Dyn *entry = object->l_ld;
    while (entry && entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry && entry->d_tag == tag ? entry : NULL;
}

/* The loader has added the object's base to some of these, and not to others. */
static const void *dynamic_table(const struct link_map *object, Elf64_Sxword tag) {
    const Elf64_Dyn *entry = dynamic_entry(object, tag);
    return entry ? (const void *)(entry->d_un.d_ptr + (entry->d_un.d_ptr < object->l_addr ? object->l_addr : 0)) : NULL;
}

typedef struct {
    const char *name;
    AnyFunction replacement, *original;
} Redirection;

static void redirect_in_table(void *handle, const struct link_map *object, Elf64_Sxword table_tag,
                              Elf64_Sxword size_tag, const Redirection *wanted) {
    const Elf64_Rela *slots = dynamic_table(object, table_tag);
    const Elf64_Sym *symbols = dynamic_table(object, DT_SYMTAB);
    const char *names = dynamic_table(object, DT_STRTAB);
    const Elf64_Dyn *size = dynamic_entry(object, size_tag);
    for (size_t i = 0; slots && symbols && names && size && i < size->d_un.d_val / sizeof *slots; i++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(slots[i].r_info)];
        uint64_t type = ELF64_R_TYPE(slots[i].r_info);
        if ((type != CALL_SLOT && type != ADDRESS_SLOT) || symbol->st_shndx != SHN_UNDEF || symbol->st_value ||
            strcmp(names + symbol->st_name, wanted->name) != 0)
            continue;
        AnyFunction called = wanted->original ? function_in(handle, wanted->name) : NULL;
        if (wanted->original && !*wanted->original)
            *wanted->original = called;
        if (!wanted->original || (called && called == *wanted->original))
            write_word(object->l_addr + slots[i].r_offset, (uintptr_t)wanted->replacement);
    }
}

/* Opening an object waits until it is loaded whole, and keeps it so. That must not happen within dl_iterate_phdr. */
void redirect_calls(const char *name, AnyFunction replacement, AnyFunction *original) {
    Listing listing = {"", .paths = calloc(MOST_OBJECTS, sizeof(char *))};
    if (listing.paths)
        dl_iterate_phdr(list_object, &listing);
    for (size_t i = 0; listing.paths && i < listing.count; i++) {
        char *path = listing.paths[i];
        void *handle = path ? dlopen(*path ? path : NULL, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        struct link_map *object = NULL;
        if (handle && dlinfo(handle, RTLD_DI_LINKMAP, (void *)&object) == 0) {
            redirect_in_table(handle, object, DT_JMPREL, DT_PLTRELSZ, &(Redirection){name, replacement, original});
            redirect_in_table(handle, object, DT_RELA, DT_RELASZ, &(Redirection){name, replacement, original});
        }
        if (handle)
            dlclose(handle);
        free(path);
    }
    free((void *)listing.paths);
    dlerror(); /* none of this is the program's to find */
}

/* The name then lacks its first letter. */
void hide_library_name(void *handle) {
    struct link_map *object = NULL;
    const Elf64_Dyn *name =
        dlinfo(handle, RTLD_DI_LINKMAP, (void *)&object) == 0 ? dynamic_entry(object, DT_SONAME) : NULL;
    if (name)
        write_word((uintptr_t)&name->d_un, name->d_un.d_val + 1);
}

/* NOLINTEND(performance-no-int-to-ptr) */
