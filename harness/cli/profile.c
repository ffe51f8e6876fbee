/* `launchtax profile`: its options, and the exit status, which is the program's. */
#include "profile/profile.h"
#include "cli/choice.h"
#include "cli/commands.h"
#include "cli/targets.h"
#include "run/nvidia_libraries.h"
#include "run/python_worker.h"

#include <strings.h>

static const Help help = {
    "profile",
    "(-- COMMAND... | --from FILE)",
    "Traces a CUDA program as it is, finds its repeating step, and says what launches cost it and what a graph would\n"
    "give back. The program keeps its input, output and exit status; the findings go to standard error.\n"
    "With --from it analyses a trace that is already in a file. That needs no GPU, and prints to standard output.",
    "  launchtax profile -- python3 train.py --epochs 1\n"
    "  launchtax profile --step 'decode*' --untraced-step 4.2ms -o decode.h5 -- ./generate\n"
    "  launchtax profile --delay 60 --duration 5 -- ./server\n"
    "  launchtax profile --from decode.h5 --step layer -o layer.h5\n"
    "  launchtax profile --from worker0.pt.trace.json.gz\n"
    "  launchtax compare old-profile.h5 new-profile.h5\n",
};

/* A bare number is in `usual_ns`, and refused if that is 0. */
static bool parse_time(const char *option, const char *text, double usual_ns, double *ns, Error *error) {
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"ns", 1},  {"us", 1e3}, {"µs", 1e3},   {"μs", 1e3},  {"ms", 1e6},
                 {"s", 1e9}, {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}};
    if (!text)
        return true;
    char *rest = NULL;
    double number = strtod(text, &rest);
    AUTO_STRINGS Strings words = strings_split(rest, " \t");
    double unit_ns = words.count ? 0 : usual_ns;
    for (size_t i = 0; words.count == 1 && i < COUNT_OF(units); i++)
        unit_ns = strcasecmp(words.items[0], units[i].name) == 0 ? units[i].ns : unit_ns;
    *ns = number * unit_ns;
    bool may_be_zero = text_equal(option, "delay");
    return (rest != text && unit_ns > 0 && (*ns >= 1 || (may_be_zero && *ns == 0)) && *ns < 1e16) ||
           failure(error, STATUS_USAGE, "--%s must be a time such as %s, not '%s'", option,
                   usual_ns > 0 ? "30, 500ms or 2min" : "850us or 4.2ms", text);
}

static bool takes_value(const char *word, const Option *options) {
    for (const Option *option = options; option->name; option++)
        if (word[0] == '-' &&
            (word[1] == '-' ? text_equal(word + 2, option->name) : word[1] && word[1] == option->letter && !word[2]))
            return option->argument != NULL;
    return false;
}

static char *quoted_for_shell(const char *word) {
    if (*word && !word[strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%")])
        return text_copy(word);
    char *text = text_copy("'");
    for (size_t length; word[length = strcspn(word, "'")]; word += length + 1)
        text_replace(&text, text_format("%s%.*s'\\''", text, (int)length, word));
    text_replace(&text, text_format("%s%s'", text, word));
    return text;
}

/* The words as they were typed, with -- before the first that is no option. */
static char *suggest_command(char **argv, const Option *options) {
    AUTO_STRINGS Strings words = {0};
    bool in_command = false, is_value = false;
    for (char **word = argv + 1; *word && (in_command || !text_equal(*word, "--")); word++) {
        if (!in_command && !is_value && **word != '-') {
            strings_add(&words, "--");
            in_command = true;
        }
        is_value = !is_value && takes_value(*word, options);
        PUSH(words, quoted_for_shell(*word));
    }
    if (!in_command)
        strings_add(&words, "-- ./program");
    return strings_join(&words, " ");
}

static bool check_usage(const ProfileSettings *settings, const Strings *operands, const char *suggestion,
                        Error *error) {
    if (operands->count || !settings->record.arguments[0])
        return failure(error, STATUS_USAGE, "profile needs a command after --, as in `launchtax profile %s`",
                       suggestion);
    if (settings->rerun && settings->analysis.untraced_ns > 0)
        return failure(error, STATUS_USAGE, "choose --rerun or --untraced-step, not both");
    return !settings->rerun || (settings->record.delay_ns == 0 && settings->record.duration_ns == 0) ||
           failure(error, STATUS_USAGE,
                   "--rerun needs the whole of both runs; with --delay or --duration, use --untraced-step");
}

static bool check_from_usage(const ProfileSettings *settings, const Strings *operands, bool windowed, Error *error) {
    if (operands->count || settings->record.arguments[0])
        return failure(error, STATUS_USAGE, "--from takes one file, and no command");
    return (!settings->rerun && !windowed && settings->record.spool_mib == DEFAULT_SPOOL_MIB) ||
           failure(error, STATUS_USAGE,
                   "--from runs no program, so --rerun, --delay, --await-start, --duration, --no-stacks and "
                   "--spool-limit do not apply");
}

Status command_profile(int argc, char **argv, Error *error) {
    AUTO(choice_free) Choice choice = choice_create();
    ProfileSettings settings = {.record.spool_mib = DEFAULT_SPOOL_MIB};
    const char *output = "results/", *delay = NULL, *duration = NULL, *untraced = NULL, *from = NULL;
    const Option options[] = {
        {"output", 'o', "FILE", "a new file, or a folder, for the results (default: results/)", .text = &output},
        {"from", 0, "FILE", "analyse a stored profile, a PyTorch trace or an Nsight Systems SQLite export",
         .text = &from},
        {"step", 0, "NAME", "the NVTX range around a step; may be a glob (default: find what repeats)",
         .text = &settings.analysis.step_name},
        {"find-step", 0, NULL, "find what repeats, even if the file of --from names a step",
         .flag = &settings.analysis.find_step},
        {"loop", 0, "N", "take this loop of the tree for the step", .number = &settings.analysis.loop_number, .min = 1,
         .max = 1000},
        {"details", 0, NULL, "print the tables too, and how the range comes about",
         .flag = &settings.analysis.in_detail},
        {"delay", 0, "SECONDS", "leave out the start, with the tracer off", .text = &delay},
        {"await-start", 0, NULL, "keep the tracer off until the program calls cudaProfilerStart",
         .flag = &settings.record.awaits_start},
        {"duration", 0, "SECONDS", "trace for this long, and then stop the program with SIGTERM", .text = &duration},
        {"untraced-step", 0, "TIME", "what a step takes without the tracer, such as 4.2ms", .text = &untraced},
        {"rerun", 0, NULL, "run the command a second time, to find that out", .flag = &settings.rerun},
        {"costs", 0, "FILE", "take launch costs from this run or profile (default: measure them afterwards)",
         .text = &settings.analysis.costs_path},
        {"no-stacks", 0, NULL, "take no stacks, and so name no lines or functions",
         .flag = &settings.record.without_stacks},
        {"spool-limit", 0, "MIB", "the most that each process writes under TMPDIR (default: 4096)",
         .number = &settings.record.spool_mib, .min = 1, .max = 1 << 17},
        WORKER_OPTION(choice),
        {0},
    };
    int own = 1;
    while (own < argc && !text_equal(argv[own], "--"))
        own++;
    settings.record.arguments = argv + own + (own < argc);
    AUTO_STRINGS Strings operands = {0};
    ProgramEnd end = {0};
    AUTO_FREE char *path = NULL, *suggestion = suggest_command(argv, options);
    bool parsed = options_parse(own, argv, options, &help, &operands, error);
    if (operands.count) /* what follows is the command's, and no mistake of its own */
        *error = (Error){0};
    if ((parsed || operands.count) && parse_time("delay", delay, 1e9, &settings.record.delay_ns, error) &&
        parse_time("duration", duration, 1e9, &settings.record.duration_ns, error) &&
        parse_time("untraced-step", untraced, 0, &settings.analysis.untraced_ns, error) &&
        (!settings.analysis.find_step || !settings.analysis.step_name ||
         failure(error, STATUS_USAGE, "choose --step or --find-step, not both")) &&
        (!settings.analysis.loop_number || !settings.analysis.step_name ||
         failure(error, STATUS_USAGE, "choose --step or --loop, not both")) &&
        (from ? check_from_usage(&settings, &operands,
                                 delay || duration || settings.record.awaits_start || settings.record.without_stacks,
                                 error)
              : check_usage(&settings, &operands, suggestion, error)) &&
        profile_path_choose(output, &path, error)) {
        settings.analysis.source = from;
        settings.analysis.path = path;
        settings.worker = choice.worker;
        if (from) {
            profile_file(&settings.analysis, error);
        } else {
            nvidia_library_provide(&cupti_library, python_of(&choice.worker), settings.record.arguments[0]);
            profile_program(&settings, &end, error);
        }
    }
    program_mirror_death(&end);
    return (Status)end.exit_status;
}
