/* What people attach to a public issue names neither them nor their machine, and no text in it steers a terminal. */
#include "common/homes.h"
#include "support/importing.h"

static void assert_becomes(const char *const (*pairs)[2], size_t count) {
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *once = without_homes(pairs[i][0]), *twice = without_homes(once);
        assert_string_equal(once, pairs[i][1] ? pairs[i][1] : pairs[i][0]);
        assert_string_equal(twice, once);
    }
}

TEST(the_users_own_home_and_name_go_from_any_path) {
    setenv("HOME", "/gpfs/team 7/ann/", 1);
    setenv("USER", "ann", 1);
    static const char *const pairs[][2] = {
        {"launchtax run -o/gpfs/team 7/ann/a.h5 --worker=/gpfs/team 7/ann", "launchtax run -o~/a.h5 --worker=~"},
        {"'/scratch/ann/x':/tmp/torchinductor_ann/y.py:3", "'/scratch/$USER/x':/tmp/torchinductor_$USER/y.py:3"},
        {"../../ann/w /scratch/ann", "../../$USER/w /scratch/$USER"},
        {"/gpfs/team 7/ann/home/x/ann", "~/home/x/$USER"},
        {"/scratch/annex/planner/x"},
        {"ann/split/graph/n=16"}};
    assert_becomes(pairs, COUNT_OF(pairs));
}

TEST(a_home_is_known_by_its_real_path_too) {
    expect(0, "mkdir $T/real; ln -s real $T/link");
    setenv("HOME", scratch_path("link"), 1);
    AUTO_FREE char *real = realpath(scratch_path("real"), NULL), *text = without_homes(real);
    assert_string_equal(text, "~");
}

TEST(the_homes_of_other_machines_go_too) {
    static const char *const pairs[][2] = {{"cannot load /home/bob/lib/a.so (2)", "cannot load ~/lib/a.so (2)"},
                                           {"f(/mnt/nfs/home/j.doe/x) 2>/home/bob", "f(~/x) 2>~"},
                                           {"file:///Users/bob/x.py", "file://~/x.py"},
                                           {"C:\\Users\\bob\\x.exe", "C:~\\x.exe"},
                                           {"/data/users/bob/x,/u/bob/y,/root/z", "~/x,~/y,~/z"},
                                           {"/srv/app/users/models.py"}};
    assert_becomes(pairs, COUNT_OF(pairs));
}

TEST(an_odd_home_or_a_short_name_changes_nothing_else) {
    static const char *const users[][2] = {{"/", "a"}, {"", ""}, {"/root", "root"}, {"/home/n", "n"}};
    static const char *const pairs[][2] = {{"void at::a<n>(root, a / n)"},
                                           {"tree/root/graph/a=1,n=2"},
                                           {"sum<int>/root/users/8/real_time"},
                                           {"./a.out /usr/lib/a.so /rootfs/x /opt/root/bin / /home/"},
                                           {"home/users/n/a"}};
    for (size_t i = 0; i < COUNT_OF(users); i++) {
        setenv("HOME", users[i][0], 1);
        setenv("USER", users[i][1], 1);
        assert_becomes(pairs, COUNT_OF(pairs));
    }
}

/* Nothing under $T/out has the word, with result files as somebody else would read them. */
static void assert_nowhere(const char *word) {
    expect(0,
           "cd $T/out; for f in *.h5; do test -e $f || continue; HOME=/ USER= $LT export $f --format json >$f.txt || "
           "exit; done; ! grep -rlaF -- '%s' .",
           word);
}

#define ALL_EXPORTS(file) \
    "for f in csv json gbench github; do $LT export " file " --format $f -o out/e.$f || exit; done"
#define ALL_VERDICTS " -o out/v.txt -o out/v.md -o out/v.xml -o out/v.json"

TEST(a_run_stores_no_home_from_its_command_environment_or_failures) {
    expect(0, "cd $T; export HOME=$T/zelda USER=zelda; mkdir $HOME; ln -s $BUILD/launchtax-worker $HOME/worker; "
              "CUBLAS_LOGDEST_DBG=/scratch/zelda/log CUDA_VISIBLE_DEVICES= $LT run encoder/cpu --quick --processes 1 "
              "--worker $HOME/worker --charts -o out/run.h5 && " ALL_EXPORTS("out/run.h5"));
    assert_nowhere("zelda");
    assert_string_equal(facts_get(&load("out/run.h5")->machine, "CUBLAS_LOGDEST_DBG"), "/scratch/$USER/log");
}

TEST(a_profile_stores_no_home_from_its_program_or_stacks) {
    skip_without_collector();
    expect(0, "cd $T; export HOME=$T/zelda; mkdir $HOME; ln -s " SCRIPTED "$HOME/app; $LT profile -o out/p.h5 --costs "
              "$OLDPWD/" COSTS " -- $HOME/app '20( " STEP " )' && $LT report out/p.h5");
    assert_string_equal(facts_get(&load("out/p.h5")->run, "program"), "~/app");
    assert_nowhere("zelda");
    if (shell("python3 -c 'import sys; assert sys.version_info >= (3, 10)'").status != 0)
        skip_because("no Python 3.10");
    expect(
        0,
        "cp tests/profile/stacks/plain.py $T/zelda; export PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$PWD/tests/stand_in; "
        "HOME=$T/zelda $BUILD/launchtax profile -o $T/out/py.h5 --costs " COSTS " -- python3 $T/zelda/plain.py");
    assert_contains(expect(0, "$LT export $T/out/py.h5 --format csv --table frames"), ",~/plain.py,");
    assert_nowhere("zelda");
}

TEST(an_importers_warning_has_no_home) {
    expect_python("sqlite3",
                  "-c 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.stdin.read().replace("
                  "\"Not all CUDA events\", \"CUDA from /home/zelda/lib\"))' $T/in <" FOREIGN "nsight.sql");
    expect(
        0,
        "cd $T; $LT profile --from in -o out/p.h5 && $LT report out/p.h5 && grep -qF '~/lib' out/p-charts/report.html");
    assert_nowhere("zelda");
}

/* The name is stored while it passes for no home, and becomes one afterwards. */
TEST(an_older_file_gives_away_no_home_and_still_matches_a_new_one) {
    expect(0, "cd $T; cat $OLDPWD/" FOREIGN "new.json | sed 's|\"forward\"|\"/gpfs/zelda/net.py\"|' >t.json; "
              "$LT profile --from t.json -o old.h5 && $LT export old.h5 --format json | grep -q zelda");
    setenv("HOME", "/gpfs/zelda", 1);
    expect(0,
           "cd $T; $LT profile --from t.json -o out/new.h5 && $LT profile --from old.h5 -o out/again.h5 && "
           "$LT report old.h5 -o out/page && $LT compare old.h5 out/new.h5" ALL_VERDICTS " && " ALL_EXPORTS("old.h5"));
    assert_nowhere("zelda");
    assert_true(strings_find(&load("old.h5")->names, "~/net.py") >= 0);
    assert_string_equal(expect(0, "cd $T; for f in old out/new; do $LT export $f.h5 --format csv --table places | "
                                  "grep -F '~/net.py' || exit; done | sort | uniq -u"),
                        "");
}

#define HYPERFINE(name)                              \
    "printf %%s '{\"results\":[{\"command\":\"" name \
    "\",\"times\":[1,1,1,1,1,1,1,1],\"exit_codes\":[0,0,0,0,0,0,0,0]}]}' >h.json; "

TEST(a_verdict_has_no_home_from_a_benchmarks_name_or_an_error) {
    shell("cd $T; " HYPERFINE("/home/zelda/app") "$LT compare h.json h.json" ALL_VERDICTS);
    assert_contains(expect(0, "cat $T/out/v.json"), "\"~/app\"");
    assert_nowhere("zelda");
    assert_contains(expect(2, "cd $T; $LT compare h.json /home/zelda/none.json" ALL_VERDICTS), "/home/zelda/none.json");
    assert_contains(expect(0, "cat $T/out/v.txt"), "~/none.json");
    assert_nowhere("zelda");
}

#define UUID "GPU-0badcafe-1111-2222-3333-444455556666"

TEST(one_machines_page_names_neither_host_nor_gpu_but_its_file_does) {
    Results *results = load_h200_run();
    facts_set(&results->machine, "host", "hyrule.example.org");
    facts_set(&results->machine, "gpu_uuid", UUID);
    facts_set(&results->machine, "CUDA_VISIBLE_DEVICES", "GPU-0badcafe");
    facts_set(&results->run, "command", "launchtax run -o hyrule-" UUID "-7.h5");
    strings_add(&results->notes, "hyrule.example.org lost " UUID);
    save(results, "hyrule.h5");
    expect(0,
           "cd $T; $LT report hyrule.h5 -o out/one && cp hyrule.h5 again.h5 && $LT report hyrule.h5 again.h5 -o both "
           "&& cp both/report.* out");
    assert_nowhere("hyrule");
    assert_nowhere("0badcafe");
    assert_contains(expect(0, "cat $T/out/one/report.html"), "-o HOST-UUID");
    assert_string_equal(facts_get(&load("hyrule.h5")->machine, "gpu_uuid"), UUID);
}

/* ESC, BEL, DEL, U+009B and U+202E, in the form that JSON has for them and that is shown. */
#define CONTROLS "\\u001b\\u0007\\u007f\\u009b\\u202e"
#define NO_CONTROLS "! LC_ALL=C grep -rlaP '[\\x07\\x1b\\x7f]|\\xc2\\x9b|\\xe2\\x80\\xae' out"

TEST(only_controls_and_stray_bytes_are_spelled_out) {
    AUTO_FREE char *text =
        printable("é核😀\\ \n\t\r\xc2\x85\xe2\x81\xa6 \x9b \xc0\x9b \xed\xa0\x80 \xf8\x88\x80\x80 \xe6\xa0");
    assert_string_equal(
        text, "é核😀\\ \\n\\t\\u000d\\u0085\\u2066 \\x9b \\xc0\\x9b \\xed\\xa0\\x80 \\xf8\\x88\\x80\\x80 \\xe6\\xa0");
}

TEST(controls_are_shown_as_text_and_files_for_machines_keep_them) {
    skip_without_program("script");
    setenv("CONTROLS", CONTROLS, 1);
    expect(0, "cd $T; mkdir out; cat $OLDPWD/" FOREIGN
              "new.json | sed \"s/forward/x${CONTROLS//\\\\/\\\\\\\\}/\" >t.json; "
              "$LT profile --details --from t.json -o p.h5 >out/findings && "
              "$LT report --details p.h5 -o out/page >out/report && "
              "$LT export p.h5 --format findings -o out/findings.json && "
              "script -qec \"$LT export p.h5 --format csv --table places\" /dev/null >out/csv && "
              "$LT export p.h5 --format json -o out/json && $LT export p.h5 --format perfetto -o out/perfetto");
    shell("cd $T; " HYPERFINE(
        "x" CONTROLS) "$LT compare h.json h.json" ALL_VERDICTS " >out/compare; "
                      "$LT gate --pairs 12 --base 'cp h.json {}' --new 'printf x$CONTROLS; echo; exit 1' &>out/gate; "
                      "$LT report $'x" CONTROLS "' 2>out/error");
    assert_string_equal(expect(0,
                               "cd $T/out; grep -LF \"x$CONTROLS\" findings report page/report.html csv compare v.txt "
                               "error; grep -Li u202e json perfetto v.* page/report.md gate; cd ..; " NO_CONTROLS),
                        "");
    expect(0, "cd $T; $LT export p.h5 --format csv --table places | grep -qF $'x\\e\\a\\x7f\\xc2\\x9b\\xe2\\x80\\xae'");
    expect_python("json",
                  "-c 'import json, sys; assert json.load(open(sys.argv[1]))[\"cases\"][0][\"key\"] == \"x" CONTROLS
                  "\"' $T/out/v.json");
}
