#include "run/nvidia_libraries.h"

#include "build_config.h"
#include "common/child.h"
#include "common/files.h"
#include "run/interpreter.h"
#include "trace/spool.h"

#include <glob.h>
#include <sys/stat.h>

enum { LDCONFIG_LIMIT_S = 10 };

/* The newer CUPTI knows the calls of both releases. The older cuBLAS serves every driver and GPU that we do. */
const NvidiaLibrary cupti_library = {"CUPTI", "libcupti.so.", "nvidia-cuda-cupti", CUPTI_PATH_VARIABLE, {13, 12}};
const NvidiaLibrary cublas_library = {"cuBLAS", "libcublasLt.so.", "nvidia-cublas", "LAUNCHTAX_CUBLAS", {12, 13}};

/* The first that matches a pattern below a folder, whose own name is none. */
static const char *match_below(const char *folder, const char *pattern) {
    AUTO_FREE char *real = realpath(folder, NULL), *plain = text_copy("");
    for (const char *c = real; c && *c; c++)
        text_replace(&plain, text_format("%s%s%c", plain, strchr("*?[]{}\\,", *c) ? "\\" : "", *c));
    text_replace(&plain, text_format("%s/%s", plain, pattern));
    glob_t matches = {0};
    const char *path = real && glob(plain, GLOB_BRACE, NULL, &matches) == 0 ? phrase("%s", *matches.gl_pathv) : NULL;
    globfree(&matches);
    return path;
}

/* `within` is a pattern that is empty or ends in a slash. */
static const char *find_below(const NvidiaLibrary *library, const char *folder, const char *within) {
    const char *path = NULL;
    for (size_t i = 0; !path && i < COUNT_OF(library->majors); i++) {
        path = match_below(folder, phrase("%s%s%d", within, library->file, library->majors[i]));
        struct stat file;
        path = path && stat(path, &file) == 0 && S_ISREG(file.st_mode) ? path : NULL;
    }
    return path;
}

static const char *find_in_list(const NvidiaLibrary *library, const char *list, const char *separators) {
    AUTO_STRINGS Strings folders = strings_split(list ? list : "", separators);
    const char *path = NULL;
    FOR_EACH (folder, folders)
        path = path ? path : find_below(library, *folder, "");
    return path;
}

/* CUDA 12 has a folder for each package, and CUDA 13 one for all. */
static const char *find_among_packages(const NvidiaLibrary *library, const char *packages) {
    return find_below(library, packages, "nvidia/*/lib/");
}

const char *nvidia_library_of_toolkit(const NvidiaLibrary *library, const char *toolkit) {
    return toolkit ? find_below(library, toolkit, "{lib64,lib,extras/CUPTI/lib64}/") : NULL;
}

/* An environment of conda's is laid out as a toolkit. */
const char *nvidia_library_of_python(const NvidiaLibrary *library, const char *python) {
    AUTO(interpreter_free) Interpreter interpreter = python ? interpreter_ask(python) : (Interpreter){0};
    const char *path = NULL;
    FOR_EACH (packages, interpreter.packages)
        path = path ? path : find_among_packages(library, *packages);
    return path ? path : nvidia_library_of_toolkit(library, interpreter.prefix);
}

typedef struct {
    const NvidiaLibrary *library;
    const char *path;
} Search;

static void take_system_library(char *line, void *context) {
    Search *search = context;
    const char *arrow = strstr(line, " => ");
    if (!search->path && arrow && strstr(arrow, search->library->file))
        search->path = find_below(search->library, phrase_of(path_parent(arrow + strlen(" => "))), "");
}

static const char *find_in_system(const NvidiaLibrary *library) {
    Search search = {library};
    AUTO_STRINGS Strings arguments = strings_split("/sbin/ldconfig -p", " ");
    child_run(&(Child){.arguments = &arguments,
                       .merge_errors = true,
                       .limit_s = LDCONFIG_LIMIT_S,
                       .on_line = take_system_library,
                       .context = &search});
    return search.path;
}

static const char *major_of(const NvidiaLibrary *library, const char *path) {
    return basename(path) + strlen(library->file);
}

/* As the loader would: LD_LIBRARY_PATH replaces this build's own library only with one of the same release. */
static const char *find_as_if_linked(const NvidiaLibrary *library) {
    const char *own = find_below(library, phrase_of(path_beside_program("bundled/lib")), "");
    own = own ? own : find_in_list(library, BUILD_TOOLKIT_FOLDERS, " ");
    NvidiaLibrary wanted = *library;
    if (own)
        wanted.majors[0] = wanted.majors[1] = (int)strtol(major_of(library, own), NULL, 10);
    const char *path = find_in_list(&wanted, getenv("LD_LIBRARY_PATH"), ":;");
    return path ? path : own;
}

static const char *find_in_toolkits(const NvidiaLibrary *library) {
    const char *path = nvidia_library_of_toolkit(library, getenv("CUDA_HOME"));
    return path ? path : nvidia_library_of_toolkit(library, "/usr/local/cuda");
}

/* CUPTI 12 does not know the launch calls of CUDA 13, so the program's own CUDA counts. That of a Python replaces an
 * older one that was `found`. Any other program was probably built with the machine's toolkit. */
static const char *find_for_program(const NvidiaLibrary *library, const char *program, const char *found) {
    const char *python = interpreter_behind(program);
    if (!python)
        return found || !strchr(program, '/') ? found : find_in_toolkits(library);
    if (found && text_equal(major_of(library, found), "13"))
        return found;
    const char *own = nvidia_library_of_python(library, python);
    return !found || (own && text_equal(major_of(library, own), "13")) ? own : found;
}

const char *nvidia_library_find(const NvidiaLibrary *library, const char *python, const char *program) {
    const char *path = find_as_if_linked(library);
    path = program ? find_for_program(library, program, path) : path;
    path = path ? path : nvidia_library_of_python(library, python);
    /* Where pip installed us, this program lies in launchtax/native/. */
    path = path ? path : find_among_packages(library, phrase_of(path_beside_program("../..")));
    path = path ? path : find_in_toolkits(library);
    return path ? path : find_in_system(library);
}

const char *nvidia_library_provide(const NvidiaLibrary *library, const char *python, const char *program) {
    const char *path = nvidia_library_find(library, python, program);
    if (path)
        setenv(library->variable, path, true);
    else
        unsetenv(library->variable);
    return path;
}

const char *nvidia_library_version(const NvidiaLibrary *library, const char *path) {
    AUTO_FREE char *real = realpath(path, NULL), *package = text_copy(library->package);
    const char *major = major_of(library, path), *name = basename(real ? real : path);
    for (char *dash; (dash = strchr(package, '-'));)
        *dash = '_';
    const char *record = match_below(phrase("%s/../../..", phrase_of(path_parent(path))),
                                     phrase("%s{,_cu12}-%s.*.dist-info", package, major));
    if (record)
        return strrchr(phrase_of(path_without_extension(record)), '-') + 1;
    return text_starts(name, basename(path)) ? phrase("%s", name + strlen(library->file)) : phrase("%s", major);
}

const char *nvidia_library_requirement(const NvidiaLibrary *library, const char *driver_cuda) {
    return text_starts(driver_cuda, "12.") ? phrase("%s-cu12>=12,<13", library->package)
                                           : phrase("%s>=13,<14", library->package);
}
