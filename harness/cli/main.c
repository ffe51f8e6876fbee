/* The `launchtax` command: finds the subcommand, and turns its error into an exit status. */
#include "build_config.h"
#include "cli/commands.h"
#include "common/interrupt.h"
#include "common/json.h"
#include "common/sweeper.h"
#include "run/interpreter.h"
#include "store/writer.h"

#include <errno.h>
#include <unistd.h>

/* `encode` and `decode` are a program of their own, built from sector/. */
static Status command_sector(int argc, char **argv, Error *error) {
    AUTO_FREE char *program = path_beside_program("launchtax-sector"),
                   **arguments = allocate((size_t)argc + 2, sizeof *argv);
    arguments[0] = program;
    memcpy(arguments + 1, argv, (size_t)argc * sizeof *argv);
    sweeper_finish();
    execv(program, arguments);
    error_set(error, STATUS_UNMEASURED, "cannot start %s: %s", program, strerror(errno));
    return error->status;
}

static const struct {
    const char *name, *summary;
    Command *run;
} commands[] = {
    {"list", "show the cases, or the workloads and their parameters", command_list},
    {"run", "check and measure cases, and write a result file", command_run},
    {"report", "print and draw a result file, or the history or fleet in a folder of them", command_report},
    {"export", "write a result file as CSV, JSON, Google Benchmark, github-action-benchmark or Perfetto",
     command_export},
    {"compare", "judge a new result file, or a fleet's folder, against an old one", command_compare},
    {"gate", "run two commands in interleaved pairs, and judge the new one", command_gate},
    {"profile", "trace any CUDA program: what its launches cost, and what a graph would give back", command_profile},
    {"encode", "turn pieces into an Autonomys sector and its summary", command_sector},
    {"decode", "turn a sector back into its pieces, checking every checksum", command_sector},
    {"doctor", "check the GPU, driver, built targets, CUPTI, cuBLAS and Python", command_doctor},
};

static void print_help(FILE *out) {
    fputs("launchtax measures what it costs to start work on a GPU, and which cure pays.\n\n"
          "usage: launchtax COMMAND [OPTION...]\n\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-9s %s\n", commands[i].name, commands[i].summary);
    fputs("\nExamples:\n"
          "  launchtax run --quick --charts\n"
          "  launchtax run matmul-chain --set n=48 -o n48.h5\n"
          "  launchtax report n48.h5 --cases\n"
          "  launchtax compare old.h5 new.h5\n"
          "  launchtax profile -- python3 train.py\n\n"
          "`launchtax COMMAND --help` lists a command's options.\n"
          "Exit status: 0 fine, 1 a regression or a wrong result, 2 bad usage or input, 3 could not measure.\n",
          out);
}

static Status dispatch(int argc, char **argv, Error *error) {
    if (argc < 2) {
        print_help(stderr);
        return STATUS_USAGE;
    }
    if (text_equal(argv[1], "--version")) {
        printf("launchtax %s, commit %s, built for %s, result format %d\n", BUILD_VERSION, BUILD_COMMIT, BUILD_TARGETS,
               FORMAT_VERSION);
        return STATUS_OK;
    }
    bool wants_help = text_equal(argv[1], "--help") || text_equal(argv[1], "-h") || text_equal(argv[1], "help");
    if (wants_help && argc == 2) {
        print_help(stdout);
        return STATUS_OK;
    }
    AUTO_STRINGS Strings names = {0};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        strings_add(&names, commands[i].name);
    long found = strings_choose(&names, argv[wants_help ? 2 : 1], "command", error);
    if (found < 0)
        return STATUS_USAGE;
    char help[] = "--help";
    return wants_help ? commands[found].run(2, (char *[]){argv[2], help, NULL}, error)
                      : commands[found].run(argc - 1, argv + 1, error);
}

int main(int argc, char **argv) {
    results_forgo_cleanup();
    interrupt_ends_process();
    json_exit_without_memory();
    interpreter_of_launcher();
    Error error = {0};
    Status status = dispatch(argc, argv, &error);
    int cause = file_flush(stdout);
    if (cause && cause != EPIPE)
        error_set(&error, STATUS_UNMEASURED, "cannot write the output: %s", strerror(cause));
    if (error.status != STATUS_OK)
        print_line(stderr, "launchtax: %s", error.message);
    return (int)(status != STATUS_OK ? status : error.status);
}
