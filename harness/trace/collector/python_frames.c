#include "trace/collector/python_frames.h"

#include "trace/collector/loaded_objects.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/types.h>
#include <unistd.h>

typedef struct Object Object; /* a PyObject */

/* CPython has had them all since 3.10. */
#define PYTHON_FUNCTIONS(F)                                          \
    F(int, Py_AtExit, (void (*)(void)))                              \
    F(void, Py_DecRef, (Object *))                                   \
    F(const char *, Py_GetVersion, (void))                           \
    F(int, Py_IsInitialized, (void))                                 \
    F(int, PyDict_Next, (Object *, ssize_t *, Object **, Object **)) \
    F(Object *, PyDict_GetItemString, (Object *, const char *))      \
    F(void, PyErr_Clear, (void))                                     \
    F(void, PyErr_Fetch, (Object **, Object **, Object **))          \
    F(void, PyErr_Restore, (Object *, Object *, Object *))           \
    F(void, PyEval_RestoreThread, (PythonThread *))                  \
    F(PythonThread *, PyEval_SaveThread, (void))                     \
    F(Object *, PyFrame_GetBack, (Object *))                         \
    F(Object *, PyFrame_GetCode, (Object *))                         \
    F(int, PyFrame_GetLineNumber, (Object *))                        \
    F(int, PyGC_Disable, (void))                                     \
    F(int, PyGC_Enable, (void))                                      \
    F(int, PyGILState_Ensure, (void))                                \
    F(PythonThread *, PyGILState_GetThisThreadState, (void))         \
    F(void *, PyInterpreterState_Main, (void))                       \
    F(PythonThread *, PyInterpreterState_ThreadHead, (void *))       \
    F(Object *, PyMapping_GetItemString, (Object *, const char *))   \
    F(Object *, PyObject_GenericGetDict, (Object *, void *))         \
    F(Object *, PyObject_GetAttrString, (Object *, const char *))    \
    F(Object *, PyObject_Type, (Object *))                           \
    F(Object *, PyThreadState_GetFrame, (PythonThread *))            \
    F(void *, PyThreadState_GetInterpreter, (PythonThread *))        \
    F(PythonThread *, PyThreadState_Next, (PythonThread *))          \
    F(const char *, PyUnicode_AsUTF8, (Object *))                    \
    F(const char *, _PyType_Name, (Object *))

static struct {
#define DECLARE(Result, name, parameters) Result(*name) parameters; /* NOLINT(bugprone-macro-parentheses,cert-dcl*) */
    PYTHON_FUNCTIONS(DECLARE)
#undef DECLARE
    PythonThread *(*attached_thread)(void);
} py;

static char working_folder[PATH_MAX];
static atomic_bool has_ended; /* a program that embeds Python may start it again, but our thread's state is gone */

bool python_load(void) {
    bool whole = true;
#define TAKE(Result, name, parameters) \
    whole &= (py.name = (__typeof__(py.name))function_in(RTLD_DEFAULT, #name)) != NULL;
    PYTHON_FUNCTIONS(TAKE)
#undef TAKE
    AnyFunction attached = function_in(RTLD_DEFAULT, "PyThreadState_GetUnchecked"); /* its name from 3.13 on */
    py.attached_thread =
        (PythonThread * (*)(void))(attached ? attached : function_in(RTLD_DEFAULT, "_PyThreadState_UncheckedGet"));
    dlerror(); /* none of this is the program's to find */
    if (!getcwd(working_folder, sizeof working_folder))
        *working_folder = '\0';
    bool usable = whole && py.attached_thread && !strstr(py.Py_GetVersion(), "free-threading");
    if (py.Py_IsInitialized && !usable)
        frames_note("Python's lines can be read only in CPython 3.10 or later, with a GIL");
    return usable;
}

bool python_is_running(void) {
    return !has_ended && py.Py_IsInitialized && py.Py_IsInitialized();
}

PythonThread *python_this_thread(void) {
    return py.PyGILState_GetThisThreadState();
}

bool python_holds_lock(void) {
    return python_this_thread() && py.attached_thread() == python_this_thread();
}

bool python_is_in_subinterpreter(void) {
    PythonThread *thread = python_this_thread();
    return thread && py.PyThreadState_GetInterpreter(thread) != py.PyInterpreterState_Main();
}

static void note_end(void) {
    has_ended = true;
}

/* It is kept, as a daemon thread's is. Making one is not safe during shutdown, while coming back to one is. */
static PythonThread *own_thread;

void python_lock(void) {
    if (own_thread) {
        py.PyEval_RestoreThread(own_thread);
    } else {
        py.PyGILState_Ensure();
        py.Py_AtExit(note_end);
    }
}

void python_unlock(void) {
    own_thread = py.PyEval_SaveThread();
}

static void release(Object **object) {
    py.Py_DecRef(*object);
}

#define OWNED __attribute__((cleanup(release))) Object *

static Object *unless_failed(Object *object) {
    if (!object)
        py.PyErr_Clear();
    return object;
}

static Object *attribute(Object *object, const char *name) {
    return object ? unless_failed(py.PyObject_GetAttrString(object, name)) : NULL;
}

static const char *text_of(Object *object) {
    const char *text = object ? py.PyUnicode_AsUTF8(object) : NULL;
    if (!text)
        py.PyErr_Clear();
    return text ? text : "?";
}

/* Writes the path from a module to one below it. Those in between are lists and the like, which are never called. */
/* NOLINTNEXTLINE(misc-no-recursion): `levels` limits it */
static bool find_below(Object *module, Object *wanted, int levels, char *path, size_t room) {
    OWNED fields = unless_failed(py.PyObject_GenericGetDict(module, NULL));
    Object *children = fields ? py.PyDict_GetItemString(fields, "_modules") : NULL, *name = NULL, *child = NULL;
    for (ssize_t at = 0; children && py.PyDict_Next(children, &at, &name, &child);) {
        if (levels == 1 && child != wanted)
            continue;
        size_t length = (size_t)snprintf(path, room, "%s%s", text_of(name), levels > 1 ? "." : "");
        if (levels == 1 || (length < room && find_below(child, wanted, levels - 1, path + length, room - length)))
            return true;
    }
    return false;
}

enum { MOST_LEVELS = 3 };

/* The module of the last such frame, which gets its name once the one around it is known. */
typedef struct {
    Object *module;
    StackFrame *frame;
} InnerModule;

/* The locals of this frame never change, so reading them keeps nothing alive and frees nothing. */
static void push_module(Object *frame, Stack *stack, InnerModule *inner) {
    OWNED locals = attribute(frame, "f_locals");
    Object *module = locals ? unless_failed(py.PyMapping_GetItemString(locals, "self")) : NULL;
    if (!module)
        return;
    bool found = !inner->module;
    for (int levels = 1; !found && levels <= MOST_LEVELS; levels++)
        found = find_below(module, inner->module, levels, inner->frame->file, FRAME_TEXT_BYTES);
    if (!found)
        *inner->frame->file = '\0';
    OWNED type = py.PyObject_Type(module);
    stack_push(stack, SPOOL_MODULE, "", 0, py._PyType_Name(type));
    release(&inner->module);
    *inner = (InnerModule){module, &stack->frames[stack->count - 1]};
}

static const char *after(const char *text, const char *part) {
    const char *found = strstr(text, part);
    return found ? found + strlen(part) : NULL;
}

/* Those that the advice has rules for. They are libraries even in a checkout, as after `pip install -e`. */
static const char *path_in_checkout(Object *frame, const char *file) {
    static const char *const packages[] = {"/torch/",        "/transformers/", "/lightning/", "/pytorch_lightning/",
                                           "/torchmetrics/", "/jax/",          "/cupy/",      "/triton/"};
    for (size_t i = 0; i < sizeof packages / sizeof packages[0]; i++) {
        const char *inside = NULL;
        for (const char *found = file; (found = strstr(found, packages[i])); found++)
            inside = found + 1;
        OWNED globals = inside ? attribute(frame, "f_globals") : NULL;
        Object *module = globals ? py.PyDict_GetItemString(globals, "__name__") : NULL;
        size_t length = strlen(packages[i]) - 2;
        if (inside &&
            (!module || (strncmp(text_of(module), inside, length) == 0 && strcspn(text_of(module), ".") == length)))
            return inside;
    }
    return NULL;
}

/* Code without a file is the user's if it was typed into the main module. Libraries make such code too, with exec. */
static bool is_typed(Object *frame, const char *file) {
    if (strcmp(file, "<string>") != 0 && strcmp(file, "<stdin>") != 0 && !after(file, "<ipython-input"))
        return false;
    OWNED globals = attribute(frame, "f_globals");
    Object *module = globals ? py.PyDict_GetItemString(globals, "__name__") : NULL;
    return module && strcmp(text_of(module), "__main__") == 0;
}

/* Its path within the library; or NULL for a file of the user's. */
static const char *library_path(Object *frame, const char *file) {
    const char *inside = after(file, "/site-packages/");
    inside = inside ? inside : after(file, "/dist-packages/");
    inside = inside ? inside : path_in_checkout(frame, file);
    const char *compiled = getenv("TORCHINDUCTOR_CACHE_DIR"); /* which PyTorch makes absolute, under the GIL too */
    size_t length = compiled ? strlen(compiled) : 0;
    if (length && strncmp(file, compiled, length) == 0 && file[length] == '/' &&
        fnmatch("*/[a-z0-9][a-z0-9]/c*.py", file + length, 0) == 0)
        return file + length + 1;
    if (inside)
        return inside;
    if ((inside = after(file, "/lib/python3")) || (inside = after(file, "/lib64/python3")) ||
        (inside = after(file, "/torchinductor_")))
        return strchr(inside, '/') ? strchr(inside, '/') + 1 : file;
    return *file == '<' && !is_typed(frame, file) ? file : NULL;
}

static const char *users_path(const char *file) {
    size_t length = strlen(working_folder);
    return length && strncmp(file, working_folder, length) == 0 && file[length] == '/' ? file + length + 1 : file;
}

static void push_frame(Object *frame, Stack *stack, InnerModule *inner) {
    OWNED code = py.PyFrame_GetCode(frame);
    OWNED file = attribute(code, "co_filename");
    OWNED qualified = attribute(code, "co_qualname"); /* from 3.11 on */
    OWNED plain = qualified ? NULL : attribute(code, "co_name");
    const char *path = text_of(file), *library = library_path(frame, path),
               *function = text_of(qualified ? qualified : plain);
    int line = py.PyFrame_GetLineNumber(frame);
    if (!strstr(path, "torch/nn/modules/module.py") || !strstr(function, "_call_impl"))
        stack_push(stack, library ? SPOOL_LIBRARYS_FRAME : SPOOL_USERS_FRAME, library ? library : users_path(path),
                   line > 0 ? (uint32_t)line : 0, function);
    else if (strstr(function, "_wrapped_call_impl"))
        push_module(frame, stack, inner);
}

static void push_frames(PythonThread *thread, size_t until, Stack *stack) {
    InnerModule inner = {0};
    Object *frame = py.PyThreadState_GetFrame(thread);
    while (frame && stack->count < until) {
        push_frame(frame, stack, &inner);
        OWNED done = frame;
        frame = py.PyFrame_GetBack(done);
    }
    release(&frame);
    release(&inner.module);
}

static bool is_autograd(const StackFrame *frame) {
    return frame->kind != SPOOL_MODULE && strstr(frame->file, "torch/autograd/");
}

/* PyTorch runs a backward pass in a thread of its own, for one that waits in torch.autograd. NULL unless one does. */
static PythonThread *waiting_for_backward(PythonThread *first, PythonThread *besides, Stack *stack) {
    PythonThread *only = NULL;
    size_t count = stack->count, waiting = 0;
    for (PythonThread *thread = first; thread && count < MOST_DEPTH; thread = py.PyThreadState_Next(thread)) {
        if (thread != besides)
            push_frames(thread, count + 1, stack);
        if (stack->count > count && is_autograd(&stack->frames[count]) && ++waiting)
            only = thread;
        stack->count = count;
    }
    return waiting == 1 ? only : NULL;
}

PythonThread *python_read(PythonThread *thread, Stack *stack) {
    Object *type = NULL, *value = NULL, *traceback = NULL;
    py.PyErr_Fetch(&type, &value, &traceback);
    bool collects = py.PyGC_Disable(); /* a collection would run the program's finalisers */
    PythonThread *first = py.PyInterpreterState_ThreadHead(py.PyInterpreterState_Main()), *found = first;
    while (found && found != thread)
        found = py.PyThreadState_Next(found);
    stack->count = 0;
    if (found)
        push_frames(found, MOST_DEPTH, stack);
    PythonThread *waiting = !stack->count || is_autograd(&stack->frames[stack->count - 1])
                                ? waiting_for_backward(first, found, stack)
                                : NULL;
    if (waiting)
        push_frames(waiting, MOST_DEPTH, stack);
    if (collects)
        py.PyGC_Enable();
    py.PyErr_Restore(type, value, traceback);
    return waiting ? waiting : stack->count ? found : NULL;
}
