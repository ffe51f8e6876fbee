/* Finding CUPTI, cuBLAS and Python. The libraries here are empty files, of a name that no machine has. */
#include "support/words.h"

#include "common/files.h"
#include "run/interpreter.h"
#include "run/nvidia_libraries.h"

static const NvidiaLibrary toy = {"Toy", "libtoy.so.", "nvidia-toy", "TOY", {13, 12}};

/* A Python with that folder for its prefix, whose start-up code prints too. */
static const char *python_in(const char *folder) {
    skip_without_python("sys");
    expect(
        0,
        "f='%s'; python3 -m venv --without-pip \"$T/$f\" && cd \"$T/$f\" && ln -s lib/python3*/site-packages site && "
        "echo 'import sys; sys.stdout.write(\"hello\")' >site/noise.pth",
        folder);
    return scratch_path(phrase("%s/bin/python3", folder));
}

static void put(const char *path) {
    expect(0, "install -D /dev/null \"$T/\"'%s'", path);
}

static void assert_found(const char *path, const char *folder, const char *end) {
    assert_non_null(path);
    assert_contains(path, phrase("/%s/", folder));
    assert_contains(phrase("%s\n", path), phrase("%s\n", end));
}

TEST(the_packages_of_both_releases_are_found_with_their_versions) {
    const char *python = python_in("my [env]");
    assert_null(nvidia_library_of_python(&toy, python));
    put("my [env]/site/nvidia/toy/lib/libtoy.so.12");
    put("my [env]/site/nvidia_toy_cu12-12.8.4.1.dist-info/RECORD");
    const char *path = nvidia_library_of_python(&toy, python);
    assert_found(path, "my [env]", "/nvidia/toy/lib/libtoy.so.12");
    assert_string_equal(nvidia_library_version(&toy, path), "12.8.4.1");
    put("my [env]/site/nvidia/cu13/lib/libtoy.so.13");
    put("my [env]/site/nvidia_toy-13.1.0.3.dist-info/RECORD");
    path = nvidia_library_of_python(&toy, python);
    assert_found(path, "my [env]", "/nvidia/cu13/lib/libtoy.so.13");
    assert_string_equal(nvidia_library_version(&toy, path), "13.1.0.3");
}

TEST(a_conda_environment_and_a_toolkit_are_searched) {
    const char *python = python_in("conda");
    put("conda/lib/libtoy.so.12.9.1.4");
    expect(0, "ln -s libtoy.so.12.9.1.4 $T/conda/lib/libtoy.so.12; ln -s gone $T/conda/lib/libtoy.so.13");
    assert_string_equal(nvidia_library_version(&toy, nvidia_library_of_python(&toy, python)), "12.9.1.4");
    put("cuda/extras/CUPTI/lib64/libtoy.so.13");
    assert_string_equal(nvidia_library_version(&toy, nvidia_library_of_toolkit(&toy, scratch_path("cuda"))), "13");
}

TEST(the_loaders_path_comes_first_then_the_programs_python_then_ours_then_the_toolkit) {
    const char *ours = python_in("ours"), *programs = python_in("programs"),
               *torchrun = scratch_path("programs/bin/torchrun");
    setenv("CUDA_HOME", scratch_path("cuda"), 1);
    setenv("LD_LIBRARY_PATH", phrase(":%s:%s", scratch_path("none"), scratch_path("loader")), 1);
    setenv("TOY", "inherited", 1);
    assert_null(nvidia_library_provide(&toy, ours, programs));
    assert_null(getenv("TOY"));
    static const char *const places[][2] = {{"cuda", "cuda/lib64/libtoy.so.13"},
                                            {"ours", "ours/site/nvidia/cu13/lib/libtoy.so.13"},
                                            {"programs", "programs/site/nvidia/toy/lib/libtoy.so.12"},
                                            {"loader", "loader/libtoy.so.12"}};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        put(places[i][1]);
        assert_found(nvidia_library_find(&toy, ours, torchrun), places[i][0], basename(places[i][1]));
        nvidia_library_provide(&toy, ours, programs);
        assert_found(getenv("TOY"), places[i][0], basename(places[i][1]));
    }
}

TEST(a_program_of_cuda_13_is_not_left_with_the_library_of_12) {
    const char *ours = python_in("ours"), *programs = python_in("programs");
    setenv("CUDA_HOME", scratch_path("cuda"), 1);
    put("ours/site/nvidia/toy/lib/libtoy.so.12");
    put("cuda/lib64/libtoy.so.13");
    assert_found(nvidia_library_find(&toy, ours, "torchrun"), "ours", ".12");
    assert_found(nvidia_library_find(&toy, ours, "./native"), "cuda", ".13");
    setenv("LD_LIBRARY_PATH", scratch_path("ours/site/nvidia/toy/lib"), 1);
    assert_found(nvidia_library_find(&toy, ours, programs), "ours", ".12");
    put("programs/site/nvidia/cu13/lib/libtoy.so.13");
    assert_found(nvidia_library_find(&toy, ours, programs), "programs", ".13");
}

TEST(the_loaders_path_replaces_the_builds_library_only_with_one_of_its_release) {
    const char *own = nvidia_library_find(&cublas_library, NULL, NULL);
    if (shell("test -e $BUILD/liblaunchtax-ranges.so").status != 0 || !own)
        skip_because("no CUDA toolkit");
    setenv("LD_LIBRARY_PATH", scratch_path("loader"), 1);
    const char *name = own ? basename(own) : "";
    put(strstr(name, "13") ? "loader/libcublasLt.so.12" : "loader/libcublasLt.so.13");
    assert_string_equal(nvidia_library_find(&cublas_library, NULL, NULL), own);
    put(phrase("loader/%s", name));
    assert_found(nvidia_library_find(&cublas_library, NULL, NULL), "loader", name);
}

TEST(a_program_that_is_no_python_is_never_asked) {
    assert_string_equal(interpreter_behind("python3.13t"), "python3.13t");
    assert_null(interpreter_behind("torchrun"));
    assert_null(interpreter_behind(scratch_path("python-train.sh")));
    assert_null(interpreter_ask("/bin/true").version);
    assert_null(interpreter_ask(scratch_path("missing")).version);
}

TEST(doctor_names_the_python_and_libraries_that_it_found_or_the_remedy) {
    skip_without_stand_in();
    const char *text = expect(0, "$LT doctor --worker $WORKER --python %s", python_in("env"));
    assert_line(text, "ok", "Python", "env/bin/python3");
    assert_line(text, "ok", "cuBLAS", "/libcublasLt.so");
    assert_line(expect(0, "$LT doctor --worker $WORKER --python $T/none"), "warning", "Python", "--python");
    expect(0, "printf '#!/bin/sh\nprintf \"launchtax-%%%%s 3.9.18\\\\n\" version executable prefix' >$T/old; chmod +x "
              "$T/old");
    assert_line(expect(0, "$LT doctor --worker $WORKER --python $T/old"), "warning", "3.9.18", "3.10");
}

TEST(doctor_says_when_a_library_is_too_new_for_the_driver) {
    skip_without_stand_in();
    const char *path = nvidia_library_find(&cublas_library, NULL, NULL);
    if (!path || !strstr(basename(path), "13"))
        skip_because("no CUDA 13");
    assert_line(shell("STAND_IN_DRIVER_CUDA=12040 $LT doctor --worker $WORKER").text, "warning", "cuBLAS",
                "nvidia-cublas-cu12");
}

/* With the real CUPTI, which loads without a GPU. */
TEST(the_collector_loads_the_cupti_that_the_command_found) {
    const char *own = nvidia_library_find(&cupti_library, NULL, NULL);
    if (shell("test -e $BUILD/liblaunchtax-collector.so").status != 0 || !own)
        skip_because("no CUPTI");
    skip_without_python("ctypes");
    expect(0, "mkdir $T/mine; cp %s $T/mine", own);
    const char *text =
        expect(0, "LD_LIBRARY_PATH=$T/mine $BUILD/launchtax profile -o $T/p.h5 -- env -u LD_LIBRARY_PATH "
                  "python3 -c 'import ctypes, os; "
                  "ctypes.CDLL(os.environ[\"CUDA_INJECTION64_PATH\"]).InitializeInjection(); "
                  "print(*(l for l in open(\"/proc/self/maps\") if \"libcupti\" in l))'");
    assert_contains(text, "/mine/libcupti.so");
    assert_lacks(text, phrase_of(path_parent(own)));
}

#define LAUNCHER "cd $T; PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$BUILD/python "
#define AS_PIP_INSTALLS_IT "env/bin/python3 -c 'from launchtax.__main__ import main; main()' "

TEST(python_m_becomes_the_command_and_leaves_no_trace_in_its_children) {
    python_in("env");
    assert_line(shell(LAUNCHER "env/bin/python3 -m launchtax doctor").text, "Python", "env/bin/python3");
    expect(2, LAUNCHER "env/bin/python3 -m launchtax nonsense");
    expect(0, "printf '#!/bin/sh\n{ env; grep SigIgn /proc/self/status; } >$1' >$T/look; chmod +x $T/look; "
              "mkdir -p $T/copy/launchtax/native; cp python/launchtax/*.py $T/copy/launchtax; "
              "cp $T/look $T/copy/launchtax/native/launchtax");
    expect(0, "cd $T; ./look plain; PYTHONPATH=copy env/bin/python3 -m launchtax launched; "
              "diff <(grep SigIgn plain) <(grep SigIgn launched) && grep LAUNCHTAX_PYTHON launched");
    shell(LAUNCHER "env/bin/python3 -m launchtax gate --base './look child' --new true");
    assert_lacks(expect(0, "cat $T/child"), "LAUNCHTAX_PYTHON");
}

TEST(the_installed_command_takes_its_own_python_only_if_that_has_a_framework) {
    python_in("env");
    python_in("users");
    assert_line(shell(LAUNCHER "PATH=$T/users/bin " AS_PIP_INSTALLS_IT "doctor").text, "Python", "users/bin/");
    assert_line(shell(LAUNCHER "UV=uv PATH=$T/env/bin:$T/users/bin " AS_PIP_INSTALLS_IT "doctor").text, "Python",
                "users/bin/");
    assert_line(
        shell(LAUNCHER "UV=uv VIRTUAL_ENV=$T/env PATH=$T/env/bin:$T/users/bin " AS_PIP_INSTALLS_IT "doctor").text,
        "Python", "env/bin/");
    put("env/site/torch/__init__.py");
    assert_line(shell(LAUNCHER "PATH=$T/users/bin " AS_PIP_INSTALLS_IT "doctor").text, "Python", "env/bin/");
}
