#include "run/interpreter.h"

#include "common/child.h"
#include "common/files.h"

#include <unistd.h>

#define LAUNCHER_VARIABLE "LAUNCHTAX_PYTHON"

enum { ANSWER_LIMIT_S = 20 };

/* Each line has a tag, since a site's start-up code may print too. Any version of Python runs this. */
static const char QUESTION[] =
    "import sys; sys.stdout.write(''.join('\\nlaunchtax-%s %s\\n' % pair for pair in [('version', "
    "sys.version.split()[0]), ('executable', sys.executable), ('prefix', sys.prefix)] + [('packages', p) for p in "
    "sys.path if p]))";

static void take_answer(char *line, void *context) {
    Interpreter *interpreter = context;
    const char *tag = strsep(&line, " ");
    if (!line)
        return;
    if (text_equal(tag, "launchtax-version"))
        interpreter->version = phrase("%s", line);
    else if (text_equal(tag, "launchtax-executable"))
        interpreter->executable = phrase("%s", line);
    else if (text_equal(tag, "launchtax-prefix"))
        interpreter->prefix = phrase("%s", line);
    else if (text_equal(tag, "launchtax-packages"))
        strings_add(&interpreter->packages, line);
}

Interpreter interpreter_ask(const char *python) {
    Interpreter interpreter = {0};
    AUTO_STRINGS Strings arguments = {0};
    strings_add(&arguments, python);
    strings_add(&arguments, "-c");
    strings_add(&arguments, QUESTION);
    child_run(&(Child){.arguments = &arguments,
                       .merge_errors = true,
                       .limit_is_total = true,
                       .limit_s = ANSWER_LIMIT_S,
                       .on_line = take_answer,
                       .context = &interpreter});
    if (!interpreter.version || !interpreter.executable || !interpreter.prefix)
        interpreter_free(&interpreter);
    return interpreter;
}

void interpreter_free(Interpreter *interpreter) {
    strings_free(&interpreter->packages);
    *interpreter = (Interpreter){0};
}

const char *interpreter_behind(const char *program) {
    const char *name = basename(program), *version = text_starts(name, "python") ? name + strlen("python") : NULL;
    if (version && !version[strspn(version, "0123456789.t")])
        return program;
    const char *beside = name == program ? NULL : phrase("%.*spython3", (int)(name - program), program);
    return beside && access(beside, X_OK) == 0 ? beside : NULL;
}

const char *interpreter_of_launcher(void) {
    static const char *python;
    const char *given = getenv(LAUNCHER_VARIABLE);
    if (given && *given)
        python = phrase("%s", given);
    unsetenv(LAUNCHER_VARIABLE);
    return python;
}
