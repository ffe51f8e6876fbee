#include "run/python_worker.h"

#include "common/files.h"
#include "run/interpreter.h"

#define PACKAGE "python/launchtax/"

bool worker_is_python(const Worker *worker) {
    const char *extension = strrchr(worker->path, '.');
    return extension && text_equal(extension, ".py");
}

const char *python_of(const Worker *worker) {
    const char *python = worker->python ? worker->python : interpreter_of_launcher();
    return python ? python : "python3";
}

Strings python_worker_command(const Worker *worker) {
    Strings command = {0};
    strings_add(&command, python_of(worker));
    PUSH(command, path_beside_program(PACKAGE "_start.py"));
    strings_add(&command, worker->path);
    return command;
}

Worker built_in_worker(Worker settings) {
    settings.path = phrase_of(path_beside_program("launchtax-worker"));
    return settings;
}

Worker front_end_worker(Worker settings) {
    settings.path = phrase_of(path_beside_program(PACKAGE "front_end.py"));
    return settings;
}

const char *ranges_library_path(void) {
    return phrase_of(path_beside_program("liblaunchtax-ranges.so"));
}
