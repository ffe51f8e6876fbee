/* The architecture list and set-up, with mock programs in place of nvcc, nvidia-smi and the package managers. */
#include "support/words.h"

/* A copy of the scripts, and a PATH that holds only plain tools and mocks. `mock NAME BODY` adds one. */
#define SANDBOX                                                                                                       \
    "rm -rf $T/box; mkdir -p $T/box/bin; cp -r scripts $T/box; cd $T/box; "                                           \
    "for tool in bash dirname sed sort xargs echo tr grep paste chmod touch cc realpath cksum ln mkdir mv; do ln -s " \
    "$(type -P $tool) bin; done; "                                                                                    \
    "unset CUDA_ARCH_LIST CUDA_HOME CONDA_EXE MAMBA_EXE CC; PATH=$PWD/bin; "                                          \
    "mock() { printf '#!/bin/sh\\n%%s\\n' \"$2\" >bin/$1; chmod +x bin/$1; }; "

#define WITH_NVCC SANDBOX "mock nvcc 'printf \"compute_%%s\\n\" 75 80 86 89 90 100 120'; "

TEST(architecture_lists_mean_what_they_do_in_pytorch_however_they_are_typed) {
    static const char *const lists[][2] = {
        {"8.6", "8.6\n"},
        {"7.5;8.0;8.6+PTX", "7.5;8.0;8.6+PTX\n"},
        {"Ampere", "8.0;8.6+PTX\n"},
        {" \"sm_90, 8.6 +ptx;;80\" ", "8.0;8.6+PTX;9.0\n"},
        {"hopper+PTX;9.0", "9.0+PTX\n"},
        {"12.0 9.0a 10.0f", "9.0a;10.0f;12.0\n"},
        {"", "7.5;8.0;8.6;9.0+PTX\n"},
    };
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        assert_string_equal(expect(0, WITH_NVCC "TORCH_CUDA_ARCH_LIST='%s' scripts/cuda-arch nvcc", lists[i][0]),
                            lists[i][1]);
    assert_string_equal(expect(0, WITH_NVCC "CUDA_ARCH_LIST=9.0 TORCH_CUDA_ARCH_LIST=8.0 scripts/cuda-arch nvcc"),
                        "9.0\n");
    assert_string_equal(expect(0, "scripts/cuda-arch --flags '8.6+PTX'"),
                        "-gencode=arch=compute_86,code=sm_86 -gencode=arch=compute_86,code=compute_86 ");
}

TEST(the_default_is_the_gpus_present) {
    assert_string_equal(expect(0, WITH_NVCC "mock nvidia-smi 'printf \"9.0\\n8.6\\n9.0\\n\"'; scripts/cuda-arch nvcc"),
                        "8.6;9.0+PTX\n");
    assert_string_equal(expect(0, WITH_NVCC "mock nvidia-smi 'echo 13.0'; scripts/cuda-arch nvcc"), "12.0+PTX\n");
}

TEST(a_bad_architecture_is_named) {
    assert_names(expect(2, WITH_NVCC "CUDA_ARCH_LIST=Volta scripts/cuda-arch nvcc"), "7.0", "Volta", "7.5");
    assert_names(expect(2, WITH_NVCC "CUDA_ARCH_LIST='8.0;Amper' scripts/cuda-arch nvcc"), "CUDA_ARCH_LIST", "'Amper'");
}

/* HDF5 is missing until a mock installer has run. */
#define LACKING_HDF5 SANDBOX "mock gnuplot :; mock pkg-config '[ $2 != hdf5 ] || [ -e done ]'; export NVCC=none; "
#define INSTALLER(name) "mock " name " 'echo \"ran $*\" >&2; touch done'; "

TEST(root_installs_with_apt_and_says_so) {
    const char *text = expect(0, LACKING_HDF5 "mock id 'echo 0'; " INSTALLER("apt-get") "scripts/setup test");
    assert_line(text, "setup:", "apt-get", "libhdf5-dev");
    assert_line(text, "ran install -y", "libhdf5-dev");
}

TEST(others_install_from_conda_forge_into_the_checkout) {
    const char *text = expect(
        0, LACKING_HDF5 "mock id 'echo 1000'; mock apt-get 'exit 9'; " INSTALLER("micromamba") "scripts/setup test");
    assert_contains(text, "/box/.toolchain --override-channels -c conda-forge hdf5\n");
}

TEST(where_installing_is_forbidden_or_impossible_one_command_is_printed) {
    const char *text =
        expect(2, LACKING_HDF5 "mock id 'echo 0'; " INSTALLER("apt-get") "NO_INSTALL=1 scripts/setup test");
    assert_line(text, "HDF5", "NO_INSTALL");
    assert_string_equal(last_line(text), "    apt-get install -y libhdf5-dev");
    assert_lacks(text, "ran ");
    assert_contains(expect(2, LACKING_HDF5 "mock id 'echo 1000'; mock apt-get :; scripts/setup test"),
                    "sudo apt-get install -y libhdf5-dev");
}

TEST(a_gpu_without_nvcc_gets_a_toolkit_that_suits_its_driver) {
    static const char *const gpus[][2] = {{"580.65.06, 8.6", "cuda-version=13.0"},
                                          {"550.54.15, 9.0", "cuda-version=12.9"},
                                          {"580.65.06, 7.0", "cuda-version=12.9"}};
    for (size_t i = 0; i < COUNT_OF(gpus); i++)
        assert_contains(expect(0,
                               SANDBOX
                               "mock gnuplot :; mock pkg-config :; mock id 'echo 0'; mock nvidia-smi 'echo %s'; "
                               "mock ../scripts/find-nvcc '[ ! -e done ] || echo nvcc'; " INSTALLER(
                                   "micromamba") "scripts/setup bench",
                               gpus[i][0]),
                        gpus[i][1]);
}

#define FOR_PIP SANDBOX "mock gnuplot :; mock pkg-config :; mock id 'echo 0'; export XDG_CACHE_HOME=$T/cache; "

TEST(for_pip_nothing_is_installed_and_the_one_command_outlives_its_copy_of_the_sources) {
    const char *text = expect(2, FOR_PIP INSTALLER("apt-get") "NVCC=none scripts/setup pip");
    assert_string_equal(last_line(text), "    apt-get install -y make");
    assert_lacks(text, "ran ");
    static const char *const lacking[] = {":", "echo nvcc"}; /* no toolkit, and one without all its headers */
    for (size_t i = 0; i < COUNT_OF(lacking); i++)
        assert_line(expect(2,
                           FOR_PIP "mock make :; mock c++ :; mock nvcc '[ $1 = -E ]'; mock ../scripts/find-nvcc '%s'; "
                                   "scripts/setup pip",
                           lacking[i]),
                    "micromamba create", "/cache/launchtax/toolchain ", "cuda-cupti-dev");
    expect(0, FOR_PIP "mock make :; mock c++ :; mock nvcc :; mock ../scripts/find-nvcc 'echo nvcc'; scripts/setup pip");
}

#define PORTABLE SANDBOX "mock uname 'echo x86_64'; mock rm :; export XDG_CACHE_HOME=$T/cache NVCC=none; "

TEST(the_portable_toolchain_is_installed_once_and_only_where_that_is_allowed) {
    assert_contains(expect(2, PORTABLE "scripts/portable true"), "micromamba");
    assert_contains(expect(2, PORTABLE "mock micromamba :; NO_INSTALL=1 scripts/portable true"), "NO_INSTALL");
    assert_contains(expect(2, PORTABLE "mock micromamba 'mkdir -p $5; exit 1'; scripts/portable true"), "failed");
    assert_contains(
        expect(2, PORTABLE "mock ../scripts/find-nvcc :; mock ../scripts/has-gpu :; NVCC= scripts/portable true"),
        "no toolkit");
    const char *text = expect(0, PORTABLE "mock micromamba 'mkdir -p $5'; scripts/portable bash -c 'echo $CC $NVCC'");
    assert_int_equal(count_of(text, "installing"), 2);
    assert_line(text, "/cache/launchtax/portable-", "-gcc none");
    assert_string_equal(expect(0, PORTABLE "NO_INSTALL=1 scripts/portable echo again"), "again\n");
}

TEST(the_libraries_of_ubuntu_22_04_will_do) {
    expect(0, "mkdir $T/pc; for p in hdf5:1.10.7 jansson:2.13.1 yajl:2.1.0 sqlite3:3.37.2 zlib:1.2.11 cmocka:1.1.5; do "
              "printf 'Name: %%s\\nDescription: -\\nVersion: %%s\\n' ${p/:/ } >$T/pc/${p%%:*}.pc; done; "
              "export PKG_CONFIG_PATH=$T/pc NO_INSTALL=1 NVCC=none; scripts/setup test && make -n BUILD=$T/build");
}

TEST(a_checkout_whose_path_has_a_space_gets_its_toolchain_elsewhere) {
#define SPACED                                                                                                      \
    LACKING_HDF5 "mock id 'echo 1000'; mock micromamba 'mkdir -p \"$5\"; touch done'; mkdir 'my code'; mv scripts " \
                 "'my code'; "
    expect(0, SPACED "XDG_CACHE_HOME=$T/cache 'my code/scripts/setup' test");
    assert_contains(expect(0, "realpath -e $T/box/my*/.toolchain"), "/cache/launchtax/toolchain-");
    assert_contains(expect(2, SPACED "XDG_CACHE_HOME=\"$T/my cache\" 'my code/scripts/setup' test"), "XDG_CACHE_HOME");
}

/* The real Makefile, over rules that note what is built in place of building it. */
#define MOCK_BUILD                                                                                            \
    "mkdir -p $T/box/{make,scripts/install}; cp Makefile $T/box; cd $T/box; touch make/{programs,tests}.mk; " \
    "printf 'packaged: all\\narchive: all;@echo archive\\nall:\\n\\t@mkdir -p $(BUILD); install -T mock "     \
    "$(BUILD)/launchtax; echo \"built $(BUILD) [$(NVCC)]\"' "                                                 \
    ">make/toolchain.mk; printf '#!/bin/sh\\necho \"ran $0 [$NVCC]\"' >mock; install mock scripts/setup; "    \
    "install mock scripts/install/place; has_gpu() { install /bin/$1 scripts/has-gpu; }; unset BUILD NVCC "   \
    "CUDA_ARCH_LIST; "

TEST(with_no_gpu_make_bench_builds_the_host_code_apart) {
    const char *text = expect(0, MOCK_BUILD "has_gpu false; make bench");
    assert_contains(text, "ran scripts/setup [none]\nbuilt build/cpu [none]\nran build/cpu/launchtax");
    assert_string_equal(expect(0, "readlink $T/box/build/launchtax"), "cpu/launchtax\n");
    expect(0, MOCK_BUILD "rm build/launchtax; echo whole >build/launchtax; make bench; grep -x whole build/launchtax");
    static const char *const whole[] = {"has_gpu true; make bench", "has_gpu false; make bench CUDA_ARCH_LIST=9.0"};
    for (size_t i = 0; i < COUNT_OF(whole); i++)
        assert_string_equal(expect(0, MOCK_BUILD "%s | grep -vF 'run front-end'", whole[i]),
                            "ran scripts/setup []\nbuilt build []\nran build/launchtax []\n");
    assert_int_equal(count_of(expect(0, MOCK_BUILD "%s", whole[0]), "run front-end"), 1);
}

TEST(the_archive_is_portable_where_it_can_be_and_the_wheel_always) {
#define MOCK_PORTABLE(body) \
    MOCK_BUILD "printf '#!/bin/sh\\n%%s' '" body "' >scripts/portable; chmod +x scripts/portable; "
    assert_contains(expect(0, MOCK_PORTABLE("exec \"$@\"") "make dist"), "built build/portable []\narchive");
    assert_contains(expect(0, MOCK_PORTABLE("exec \"$@\"") "make dist PORTABLE=0"), "built build []\narchive");
    assert_contains(expect(0, MOCK_PORTABLE("exit 2") "make dist"), "built build []\narchive");
    assert_lacks(expect(2, MOCK_PORTABLE("exit 2") "make dist PORTABLE=1"), "built");
    assert_line(expect(0, MOCK_PORTABLE("echo $1 $CUDA_ARCH_LIST") "make wheel"), "--cuda12", "7.0", "8.9", "12.0+PTX");
    assert_string_equal(expect(0, MOCK_PORTABLE("echo $CUDA_ARCH_LIST") "make wheel CUDA_ARCH_LIST=8.6"), "8.6\n");
}

/* `make test` over the real `all`, with rules that print their targets. */
#define MOCK_TESTS                                                                                                 \
    MOCK_BUILD "grep -A1 ^all: $OLDPWD/make/programs.mk >make/toolchain.mk; printf 'packaged: all\\nall: "         \
               "kernels\\nkernels:\\n"                                                                             \
               "\\t@install -D mock $(BUILD)/install/liblaunchtax.a; echo \"$(BUILD) for [$(CUDA_ARCH_LIST)]\"\\n" \
               "test-programs run-tests:;@:' >make/tests.mk; has_gpu false; "

TEST(with_no_gpu_make_test_builds_one_target_unless_more_are_named_or_built) {
    static const char *const cases[][2] = {{"make test", "9.0"},
                                           {"make test; make test", "9.0"},
                                           {"has_gpu true; make test", ""},
                                           {"make test CUDA_ARCH_LIST=8.0", "8.0"},
                                           {"CUDA_ARCH_LIST=8.0 make test", "8.0"},
                                           {"make test install", ""},
                                           {"make test; make install", ""},
                                           {"make; make test", ""},
                                           {"make test; make; make test", ""}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *wanted = text_format("build for [%s]\n", cases[i][1]);
        assert_string_equal(expect(0, MOCK_TESTS "rm -rf build; { %s; } | grep ' for ' | tail -1", cases[i][0]),
                            wanted);
    }
}

TEST(another_users_build_for_one_target_is_never_installed) {
    if (shell("test $EUID = 0").status != 0)
        skip_because("not root");
    assert_contains(expect(0, MOCK_TESTS "make test >log; chown -R 65534 build; make install"), " for []\n");
}

TEST(make_replaces_the_link_that_make_bench_left) {
    expect(0, "mkdir -p $T/build/cpu; echo kept >$T/build/cpu/launchtax; ln -s cpu/launchtax $T/build; "
              "make NVCC=none BUILD=$T/build objects= 'link=echo whole >$@' $T/build/launchtax");
    assert_string_equal(expect(0, "cat $T/build/launchtax $T/build/cpu/launchtax"), "whole\nkept\n");
}

TEST(installing_leaves_another_users_build_as_it_is) {
    if (shell("test $EUID = 0").status != 0)
        skip_because("not root");
    const char *text = expect(0, MOCK_BUILD "has_gpu false; make bench; chown -R 65534 build; make install");
    assert_contains(text, "\nbuilt /");
    assert_int_equal(count_of(text, "ran scripts/install/place"), 1);
    assert_string_equal(expect(0, "find $T/box/build ! -user 65534"), "");
    assert_lacks(expect(0, MOCK_BUILD "install -D /dev/null build/install/liblaunchtax.a; make install"),
                 "built build");
}
