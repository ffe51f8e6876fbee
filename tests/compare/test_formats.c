/* `compare` and `gate` on the JSON of Google Benchmark, nvbench, pytest-benchmark and hyperfine. */
#include "support/support.h"

#include "common/json.h"
#include "compare/loading.h"

/* What those programs wrote. tests/data/README.md says how. */
#define FILES "tests/data/formats/"
#define COPY "cp -r " FILES "* $T; cd $T; bench=$OLDPWD/tests/stand_in/benchmark; export bench; "

/* Runs a `compare` or a `gate`, and keeps its verdicts for the functions below. */
#define judge(status, ...) (keep_verdicts(status, text_format(__VA_ARGS__)))
static json_t *verdicts;

static void keep_verdicts(int status, char *command) {
    expect(status, "%s -o $T/verdicts.json", command);
    free(command);
    json_decref(verdicts);
    verdicts = json_load_file(scratch_path("verdicts.json"), 0, NULL);
}

static long tally(const char *verdict) {
    return json_field_long(json_object_get(verdicts, "counts"), verdict);
}

static const json_t *judged(const char *key) {
    const json_t *cases = json_object_get(verdicts, "cases"), *found = NULL;
    for (size_t i = 0; i < json_array_size(cases); i++)
        found = text_equal(json_field_text(json_array_get(cases, i), "key"), key) ? json_array_get(cases, i) : found;
    assert_non_null(found);
    return found;
}

static double number_of(const char *key, const char *field) {
    const json_t *number = json_object_get(judged(key), field);
    return json_is_number(number) ? json_number_value(number) : NAN;
}

#define assert_verdict(key, verdict) assert_string_equal(json_field_text(judged(key), "verdict"), verdict)

/* How many of the "warnings" or "differences" have this in them. */
static size_t mentions(const char *list, const char *part) {
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(json_object_get(verdicts, list)); i++)
        count += strstr(json_string_value(json_array_get(json_object_get(verdicts, list), i)), part) != NULL;
    return count;
}

static Measurements measured(const char *path) {
    Measurements measurements;
    Error error = {0};
    measurements_load(path, NULL, &measurements, &error);
    assert_string_equal(error.message, "");
    return measurements;
}

static const Metric *sampled(const Measurements *measurements, const char *key, size_t samples) {
    const Metric *metric = measurements_find(measurements, key);
    assert_non_null(metric);
    assert_int_equal(metric->state, METRIC_MEASURED);
    assert_int_equal(metric->observations.count, samples);
    return metric;
}

static void assert_unmeasured(const Measurements *measurements, const char *key, int state, const char *reason) {
    const Metric *metric = measurements_find(measurements, key);
    assert_non_null(metric);
    assert_int_equal(metric->state, state);
    assert_contains(metric->reason, reason);
}

static double first_ns(const Measurements *measurements, const char *key, size_t samples) {
    return sampled(measurements, key, samples)->observations.items[0].ns;
}

/* Runs Python statements on the document `d`, and saves it under another name. */
static void edit(const char *from, const char *to, const char *statements) {
    expect_python("json",
                  "- <<'E'\nimport json, os\nos.chdir(os.environ['T'])\nd = json.load(open('%s'))\n%s\n"
                  "json.dump(d, open('%s', 'w'))\nE",
                  from, statements, to);
}

TEST(every_google_benchmark_is_a_case_and_no_statistic_is) {
    AUTO(measurements_free) Measurements file = measured(FILES "google-benchmark.json");
    assert_int_equal(file.metrics.count, 8);
    assert_near(first_ns(&file, "Plain/repeats:6", 6), 508.248, 0.001);
    assert_near(first_ns(&file, "Summed/repeats:3", 1), 503.592, 0.001); /* its median */
    assert_near(first_ns(&file, "Sized/100", 1), 50.257, 0.001);
    assert_near(first_ns(&file, "spin/same", 1), 51.085, 0.001);
    assert_near(first_ns(&file, "spin/same#2", 1), 4621.201, 0.001);
    assert_unmeasured(&file, "Broken", METRIC_FAILED, "no input");
    assert_unmeasured(&file, "Skipped", METRIC_SKIPPED, "no GPU");
    const char *text = expect(3, COPY "$LT compare google-benchmark.json google-benchmark.json");
    assert_contains(text, "--benchmark_repetitions");
    assert_contains(text, "--benchmark_display_aggregates_only");
}

TEST(benchmarks_of_one_name_stay_apart_in_any_order) {
    expect(0, COPY);
    edit("google-benchmark.json", "shuffled.json", "d['benchmarks'].reverse()");
    AUTO(measurements_free) Measurements file = measured(scratch_path("shuffled.json"));
    assert_near(first_ns(&file, "spin/same", 1), 51.085, 0.001);
    assert_near(first_ns(&file, "spin/same#2", 1), 4621.201, 0.001);
}

TEST(the_gate_catches_a_benchmark_that_reports_only_aggregates) {
    expect(0, COPY);
    edit("google-benchmark.json", "mixed.json", "d['benchmarks'] = d['benchmarks'][:14]");
    edit("mixed.json", "whole.json", "d['benchmarks'] = [b for b in d['benchmarks'] if 'aggregate_name' in b]");
    edit("whole.json", "means.json", "d['benchmarks'] = [b for b in d['benchmarks'] if 'median' not in b['name']]");
    static const char *const files[] = {"mixed.json", "whole.json", "means.json"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        edit(files[i], "slow.json", "for b in d['benchmarks']: b['real_time'] *= 10 if 'Summed' in b['name'] else 1");
        judge(1, "cd $T; $LT gate -q --pairs 6 --base 'cp %s {}' --new 'cp slow.json {}'", files[i]);
        assert_verdict("Summed/repeats:3", "slower");
        assert_true(tally("slower") == 1 && tally("same") == 1);
    }
    edit("whole.json", "spreads.json", "d['benchmarks'] = [b for b in d['benchmarks'] if 'stddev' in b['name']]");
    judge(3, "cd $T; $LT compare whole.json spreads.json");
    assert_near(number_of("Summed/repeats:3", "new_samples"), 0, 0);
}

TEST(files_of_early_google_benchmark_releases_are_read) {
    expect(0, COPY);
    edit("google-benchmark.json", "old.json",
         "kept = 'name', 'real_time', 'big_o', 'rms'\n"
         "d['benchmarks'] = [{k: b[k] for k in kept if k in b} for b in d['benchmarks'][:18]]\n"
         "d['benchmarks'] += [{'name': n, 'real_time': 7, 'rate': 0} for n in ('running', 'running_mean')]\n"
         "for cache in d['context']['caches']: cache['size'] = cache['size'] // 1024 * 1000");
    expect(0, "sed -i 's/\"rate\": 0/\"rate\": -nan, \"ratio\": inf/' $T/old.json");
    AUTO(measurements_free) Measurements file = measured(scratch_path("old.json"));
    assert_int_equal(file.metrics.count, 6);
    assert_near(first_ns(&file, "Plain/repeats:6", 6), 508.248, 0.001);
    assert_near(first_ns(&file, "Summed/repeats:3", 1), 503.592, 0.001);
    assert_near(first_ns(&file, "running_mean", 1), 7, 0);
    assert_int_equal(file.warnings.count, 1);
    assert_contains(file.warnings.items[0], "Summed/repeats:3_stddev");
    assert_lacks(expect(0, "cd $T; $LT compare old.json google-benchmark.json 'Plain*'"), "caches");
}

TEST(joined_files_are_paired_in_their_order) {
    expect(0, COPY
           "SPREAD=50 $bench a.json x:100; sed -i 's/\"repetition_index\": [0-9]*/\"repetition_index\": 0/' a.json");
    judge(0, "cd $T; $LT compare --paired a.json a.json");
    assert_true(number_of("x", "low_percent") == 0 && number_of("x", "high_percent") == 0);
}

TEST(a_pytest_process_is_cut_into_stretches) {
    AUTO(measurements_free) Measurements file = measured(FILES "pytest-benchmark.json");
    AUTO(measurements_free) Measurements saved = measured(FILES "pytest-benchmark-saved.json");
    assert_int_equal(file.metrics.count, 2);
    assert_near(sampled(&file, "test_sums.py::test_sum[1000]", 6)->whole_ns, 10421.5, 10);
    assert_near(first_ns(&saved, "test_sums.py::test_sum[1000]", 1), 10421.5, 0.01);
    assert_string_equal(facts_get(&file.machine, "cpu"), "AMD EPYC");
    assert_contains(expect(3, COPY "$LT compare pytest-benchmark.json pytest-benchmark.json"),
                    "--benchmark-min-rounds");
    assert_contains(expect(3, "cd $T; $LT compare pytest-benchmark-saved.json pytest-benchmark.json"),
                    "--benchmark-save-data");
    edit("pytest-benchmark.json", "slow.json",
         "s = d['benchmarks'][0]['stats']; s['data'] = [1.1 * t for t in s['data']]\n"
         "for b in d['benchmarks']: b['fullname'] = 'new/' + b['fullname']");
    judge(1, "cd $T; $LT compare pytest-benchmark.json slow.json '*1000*'");
    assert_near(number_of("test_sums.py::test_sum[1000]", "change_percent"), 10, 0.05);
    judge(1, "cd $T; $LT gate -q --pairs 6 --base 'cp pytest-benchmark.json {}' --new 'cp slow.json {}'");
    assert_true(tally("slower") == 1 && tally("same") == 1);
    assert_int_equal(mentions("differences", "new/test_sums.py"), 1);
    edit("pytest-benchmark.json", "less.json", "d['benchmarks'].pop()");
    judge(3, "cd $T; $LT compare pytest-benchmark.json less.json");
    assert_int_equal(mentions("warnings", file.naming_advice), 1);
}

TEST(more_rounds_are_not_advised_where_they_would_give_no_more_samples) {
    expect(0, COPY);
    edit("pytest-benchmark.json", "noisy.json", "for b in d['benchmarks']: b['stats']['data'] = list(range(1, 101))");
    judge(0, "cd $T; $LT compare noisy.json noisy.json");
    assert_int_equal(tally("inconclusive"), 2);
    assert_int_equal(mentions("warnings", " 20 "), 1);
    assert_int_equal(mentions("warnings", "--benchmark-min-rounds"), 0);
}

TEST(each_run_of_a_hyperfine_command_is_a_sample) {
    AUTO(measurements_free) Measurements file = measured(FILES "hyperfine.json");
    assert_near(first_ns(&file, "old/nap 0.01", 10), 13262420, 0.01);
    assert_near(first_ns(&file, "old/nap 0.02", 10), 26381067, 0.01);
    const char *text = expect(0, COPY "$LT compare hyperfine.json hyperfine.json");
    assert_contains(text, "--runs");
    assert_contains(text, sampled(&file, "old/nap 0.01", 10)->sampling->meaning);
    edit("hyperfine.json", "zero.json", "d['results'][0]['times'][3] = 0");
    assert_contains(expect(3, "cd $T; $LT compare hyperfine.json zero.json"), "--shell=none");
}

TEST(hyperfine_commands_of_other_names_are_matched_only_where_that_is_certain) {
    expect(0, COPY);
    edit("hyperfine.json", "new.json",
         "d['results'][1]['times'] = [1.1 * t for t in d['results'][1]['times']]; d['results'].reverse()\n"
         "for r in d['results']: r['command'] = r['command'].replace('old', 'new')");
    judge(1, "cd $T; $LT gate -q --pairs 6 --keep k --base 'cp hyperfine.json {}' --new 'cp new.json {}'");
    assert_verdict("old/nap 0.02", "slower");
    assert_near(number_of("old/nap 0.02", "base_ns"), 23.7e6, 0.05e6);
    assert_near(number_of("old/nap 0.02", "change_percent"), 10, 0.05);
    assert_int_equal(mentions("differences", "new/nap 0.01"), 1);
    judge(1, "cd $T; $LT compare --paired k/base.json k/new.json");
    assert_true(tally("slower") == 1 && tally("same") == 1);
    edit("hyperfine.json", "a.json", "for r in d['results']: del r['parameters']");
    edit("new.json", "b.json", "for r in d['results']: del r['parameters']");
    judge(3, "cd $T; $LT compare a.json b.json");
    assert_true(number_of("old/nap 0.01", "new_samples") == 0 && number_of("old/nap 0.02", "new_samples") == 0);
    assert_int_equal(mentions("warnings", "--command-name"), 1);
    edit("hyperfine.json", "a.json", "del d['results'][1]");
    edit("new.json", "b.json", "del d['results'][1]");
    assert_contains(expect(1, "cd $T; $LT compare a.json b.json"), "old/nap 0.01 -> new/nap 0.02");
}

TEST(a_command_that_fails_under_hyperfine_is_never_faster) {
    judge(3, COPY "$LT compare hyperfine-failures.json hyperfine-failures.json");
    assert_true(number_of("true#2", "new_samples") > 0 && number_of("false (exit status 1)", "new_samples") > 0);
    assert_int_equal(mentions("warnings", "false"), 2);
    AUTO(measurements_free) Measurements file = measured(FILES "hyperfine-failures.json");
    assert_int_equal(LAST(file.metrics)->state, METRIC_FAILED);
    edit("hyperfine.json", "a.json", "del d['results'][1]");
    static const char *const statuses[] = {"[1] * 10", "[0] * 9 + [1]", "[127] * 10", "[None] * 10"};
    for (size_t i = 0; i < COUNT_OF(statuses); i++) {
        AUTO_FREE char *change = text_format("d['results'][0].update(times=[0.001] * 10, exit_codes=%s)", statuses[i]);
        edit("a.json", "b.json", change);
        judge(3, "cd $T; $LT compare a.json b.json");
        assert_int_equal(tally("faster"), 0);
    }
}

TEST(nvbench_states_are_cases_with_their_runs_skips_and_errors) {
    AUTO(measurements_free) Measurements file = measured(FILES "nvbench.json");
    assert_near(sampled(&file, "spin/Steps=2^10", 20)->whole_ns, 186680.16, 0.1);
    assert_unmeasured(&file, "spin/Steps=2^20", METRIC_SKIPPED, "Too long.");
    assert_unmeasured(&file, "broken", METRIC_FAILED, "Unexpected error: no input");
    /* Its typical stretch takes 121 us, so against the mean of the same process it would look faster. */
    judge(3, COPY "mkdir alone; cp nvbench.json alone; $LT compare alone/nvbench.json nvbench.json spin");
    assert_near(number_of("spin/Steps=2^10", "base_ns"), 186680.16, 0.1);
    assert_near(number_of("spin/Steps=2^10", "new_ns"), 186680.16, 0.1);
    assert_true(mentions("warnings", " -bin ") == 1 && mentions("warnings", "--jsonbin") == 1);
    judge(3, "cd $T; truncate -s 200 nvbench.json-bin/0.bin; $LT compare nvbench.json nvbench.json spin");
    assert_near(number_of("spin/Steps=2^10", "new_samples"), 1, 0);
    assert_int_equal(mentions("warnings", " -bin "), 2);
}

/* The recorded state as a GPU's, with the tags that nvbench's measure_cold.cu and measure_hot.cu give it. */
static void write_nvbench_on_gpus(const char *name, const char *used_gpus, double batch_seconds) {
    AUTO_FREE char *change = text_format(
        "d['devices'] = [{'id': i, 'name': n} for i, n in enumerate(['H100', 'H100', 'A100'])]\n"
        "del d['benchmarks'][1]; b = d['benchmarks'][0]; b['devices'] = %s\n"
        "mean = lambda tag, s: {'tag': tag, 'data': [{'name': 'value', 'type': 'float64', 'value': str(s)}]}\n"
        "times = [mean('nv/cold/time/cpu/mean', 9e-6), mean('nv/cold/time/gpu/mean', 5e-6), "
        "mean('nv/batch/time/gpu/mean', %g)]\n"
        "b['states'] = [dict(b['states'][0], name=f'Device={i} Steps=2^10', summaries=times) for i in b['devices']]",
        used_gpus, batch_seconds);
    edit("nvbench.json", name, change);
}

TEST(an_nvbench_batch_is_a_case_of_its_own_and_only_the_gpus_that_ran_count) {
    expect(0, COPY);
    write_nvbench_on_gpus("first.json", "[0]", 2e-6);
    write_nvbench_on_gpus("second.json", "[1]", 2.2e-6);
    write_nvbench_on_gpus("other.json", "[2]", 2e-6);
    write_nvbench_on_gpus("two.json", "[0, 2]", 2e-6);
    const char *gate = "cd $T; $LT gate -q --pairs 6 --base 'cp first.json {}' --new";
    judge(1, "%s 'cp second.json {}'", gate);
    assert_verdict("spin/Steps=2^10/batch", "slower");
    assert_near(number_of("spin/Steps=2^10/batch", "base_ns"), 2000, 1e-6);
    assert_near(number_of("spin/Steps=2^10/batch", "new_ns"), 2200, 1e-6);
    assert_verdict("spin/Steps=2^10", "same");
    assert_near(number_of("spin/Steps=2^10", "base_ns"), 5000, 1e-6);
    judge(3, "%s 'cp other.json {}'", gate);
    assert_true(tally("not comparable") == 2 && mentions("differences", "A100") == 1);
    expect(0, "%s 'cp other.json {}' --any-machine", gate);
    judge(3, "%s 'cp $([ $LAUNCHTAX_PAIR = 2 ] && echo other || echo first).json {}' --keep k", gate);
    assert_int_equal(tally("not comparable"), 2);
    expect(3, "cd $T; $LT compare --paired k/base.json k/new.json");
    AUTO(measurements_free) Measurements two = measured(scratch_path("two.json"));
    assert_near(first_ns(&two, "spin/Device=2 Steps=2^10/batch", 1), 2000, 1e-6);
    assert_string_equal(facts_get(&two.machine, "gpu"), "H100, A100");
}

TEST(other_hardware_in_any_format_is_not_comparable) {
    static const char *const changes[][4] = {
        {"google-benchmark.json", "Plain*", "pass", "d['context']['caches'][3]['size'] *= 2"},
        {"google-benchmark.json", "Plain*", "d['context']['gpu_name'] = 'A'", "d['context']['GPU'] = 'B'"},
        {"pytest-benchmark.json", "*1000*", "pass", "d['machine_info']['cpu']['brand_raw'] = 'Xeon'"},
        {"pytest-benchmark.json", "*1000*", "pass", "d['machine_info'].update(cpu={}, machine='aarch64')"},
        {"pytest-benchmark.json", "*1000*", "d['machine_info']['gpu'] = 'A'", "d['machine_info']['gpu'] = 'B'"},
    };
    expect(0, COPY);
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        edit(changes[i][0], "a.json", changes[i][2]);
        edit(changes[i][0], "b.json", changes[i][3]);
        judge(3, "cd $T; $LT compare a.json b.json '%s'", changes[i][1]);
        assert_int_equal(tally("not comparable"), 1);
        judge(0, "cd $T; $LT compare a.json b.json '%s' --any-machine", changes[i][1]);
        assert_true(mentions("differences", "") > 0);
    }
}

TEST(a_damaged_file_of_each_format_is_refused_with_the_cause) {
    static const char *const faults[][2] = {
        {"hyperfine.json", "d['results'][0]['times'][1] = 'x'"},
        {"hyperfine.json", "d['results'] = []"},
        {"pytest-benchmark.json", "del d['benchmarks'][0]['stats']"},
        {"pytest-benchmark.json", "d['benchmarks'] = []"},
        {"nvbench.json", "d['meta']['version']['json']['major'] = 2"},
        {"nvbench.json", "del d['meta']"},
        {"nvbench.json", "del d['benchmarks'][0]['name']"},
    };
    expect(0, COPY);
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        edit(faults[i][0], "bad.json", faults[i][1]);
        expect(2, "cd $T; $LT compare %s bad.json 2>>refusals", faults[i][0]);
    }
    assert_snapshot(expect(0, "cat $T/refusals"), "refused/benchmarks.txt");
}

TEST(what_is_not_json_is_refused_with_the_way_to_get_json) {
    expect(0, COPY "printf 'name,iterations,real_time\\n\"x\",1,2\\n' >table.csv; "
                   "{ echo 'Using GPU 0'; cat google-benchmark.json; } >chatty.json");
    const char *advice = "--benchmark_out_format=json";
    assert_contains(expect(2, "cd $T; $LT compare table.csv table.csv"), advice);
    assert_contains(expect(2, "cd $T; $LT compare google-benchmark.json chatty.json"), advice);
    assert_contains(expect(3, "cd $T; $LT gate -q --base 'cp table.csv {}' --new 'cp table.csv {}'"), advice);
}

TEST(the_folder_that_lacks_its_json_is_the_one_named) {
    expect(0, COPY "mkdir full none both; cp hyperfine.json full; cp hyperfine.json $OLDPWD/" H200_RUN " both");
    assert_contains(expect(2, "cd $T; $LT compare full none"), "launchtax: none ");
    assert_contains(expect(2, "cd $T; $LT compare none full"), "launchtax: none ");
    assert_contains(expect(2, "cd $T; $LT compare full both"), "launchtax: both ");
    assert_contains(expect(3, "cd $T; $LT gate -q --base 'mkdir {}' --new 'mkdir {}'"), "*.json");
}

TEST(each_file_of_a_folder_is_a_sample_or_a_part) {
    expect(0, COPY
           "mkdir a b c d; for i in 1 2 3 4 5; do $bench a/$i.json x:100 y:100; $bench b/$i.json x:100 y:120; done;"
           "$bench c/x.json x:100; $bench c/y.json y:100; $bench d/x.json x:100; $bench d/y.json y:120");
    judge(1, "cd $T; $LT compare a b");
    assert_true(number_of("y", "base_samples") == 5 && number_of("y", "new_samples") == 5);
    assert_true(tally("slower") == 1 && tally("same") == 1);
    judge(1, "cd $T; $LT compare c d");
    assert_true(number_of("y", "base_samples") == 20 && number_of("y", "new_samples") == 20);
    assert_true(tally("slower") == 1 && tally("same") == 1);
    judge(3, "cd $T; cp c/x.json b/3.json; $LT compare a b");
    assert_verdict("y", "not comparable");
    expect(2, "cd $T; $LT compare a b -o b/v.json");
    assert_contains(expect(2, "cd $T; [ ! -e b/v.json ] && echo '{' >b/6.json && $LT compare a b"), "b/6.json");
}

TEST(several_programs_in_one_command_are_all_judged_or_the_loss_is_named) {
    const char *gate = "$LT gate -q --pairs 6 --base \"$two\" --new \"X=2; $two\"";
    judge(0, COPY "two='$bench $BENCHMARK_OUT x:${X:-1}; $bench $BENCHMARK_OUT y:1'; %s", gate);
    assert_int_equal(mentions("warnings", "`mkdir {}`"), 2);
    judge(1, COPY "two='mkdir {}; $bench {}/x.json x:${X:-1}; $bench {}/y.json y:1'; %s", gate);
    assert_true(tally("slower") == 1 && tally("same") == 1);
    judge(0, COPY "$LT gate -q --pairs 6 --base '$bench {} x:1' --new '$bench {} x:1 >{}'");
    assert_int_equal(mentions("warnings", ""), 0);
}

TEST(the_limits_hold_at_their_very_edge) {
    expect(0, COPY);
    edit("google-benchmark.json", "full.json",
         "d['benchmarks'] = [{'name': f'{i}', 'real_time': 1} for i in range(10000) for _ in range(2)]");
    edit("full.json", "over.json", "d['benchmarks'].append({'name': 'more', 'real_time': 1})");
    AUTO(measurements_free) Measurements full = measured(scratch_path("full.json"));
    assert_int_equal(full.metrics.count, 10000);
    assert_contains(expect(2, "cd $T; $LT compare over.json over.json"), " 10000 ");
    edit("hyperfine.json", "many.json", "d['results'][0]['times'] = [i + 1 for i in range(1000)]");
    AUTO(measurements_free) Measurements many = measured(scratch_path("many.json"));
    const Metric *metric = sampled(&many, "old/nap 0.01", MAX_SAMPLES);
    assert_near(metric->observations.items[0].ns, 3e9, 0);
    assert_near(LAST(metric->observations)->ns, 998e9, 0);
}

TEST(a_lack_of_memory_is_not_called_damage) {
    expect(0, COPY);
    edit("hyperfine.json", "large.json", "d['unused'] = [0] * 600000");
    const char *limit = "ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=4";
    expect(0, "cd $T; %s $LT compare hyperfine.json hyperfine.json -o s.txt", limit);
    assert_contains(expect(3, "cd $T; %s $LT compare large.json large.json -o s.txt", limit),
                    "launchtax: out of memory");
    assert_contains(expect(0, "cat $T/s.txt"), "NO VERDICT");
}
