/* A snapshot of the prediction. A recorded H200 run has CUPTI's records of each case in streams, and the untraced time
 * of the same work as a graph. The model's rules and bounds were set with that run in view, so this catches a change to
 * the model, and is no evidence that it is right. `make prediction` holds it against other programs. */
#include "support/profiling.h"

#include "analysis/timing.h"
#include "profile/model/prediction.h"
#include "profile/process_case.h"
#include "trace/spool_reader.h"
#include "trace/spool_writer.h"

#include <unistd.h>

enum { STEPS = 8 };

/* The case that differs in its strategy alone, or -1. */
static long twin(const Results *run, const CaseRow *row, const char *strategy) {
    char *key = text_format("%s/%s/%s/%s", row->workload, row->variant, strategy, basename(row->key));
    long found = -1;
    FOR_EACH (other, run->cases)
        found = text_equal(other->key, key) && case_ok(other) ? other - run->cases.items : found;
    free(key);
    return found;
}

typedef struct {
    SpoolWriter spool;
    int64_t now_ns, correlations;
} Replay;

static void replay_round(Replay *replay, const Results *run, const SummaryRow *traced, int32_t round) {
    int64_t shift_ns = 0, shift = 0;
    FOR_EACH (call, run->calls) {
        if (call->case_row != traced->case_row || call->process != traced->process || call->round != round)
            continue;
        shift_ns = shift_ns ? shift_ns : replay->now_ns - call->start_ns;
        shift = shift ? shift : replay->correlations - call->correlation;
        replay->now_ns = call->end_ns + shift_ns;
        replay->correlations = call->correlation + shift + 1;
        spool_write(&replay->spool,
                    (SpoolRecord){SPOOL_CALL, 0, spool_name(&replay->spool, run->names.items[call->name]),
                                  (uint32_t)(call->correlation + shift), (uint32_t)call->thread, 0,
                                  (uint64_t)(call->start_ns + shift_ns), (uint64_t)replay->now_ns},
                    NULL);
    }
    FOR_EACH (launch, run->launches) {
        SpoolKind kind = text_equal(launch->kind, "kernel") ? SPOOL_KERNEL
                         : text_equal(launch->kind, "copy") ? SPOOL_COPY
                                                            : SPOOL_FILL;
        if (launch->case_row == traced->case_row && launch->process == traced->process && launch->round == round)
            spool_write(&replay->spool,
                        (SpoolRecord){(uint16_t)kind, 0, spool_name(&replay->spool, run->names.items[launch->name]),
                                      (uint32_t)(launch->correlation + shift), (uint32_t)launch->stream, 0,
                                      (uint64_t)(launch->start_ns + shift_ns), (uint64_t)(launch->end_ns + shift_ns)},
                        NULL);
    }
}

/* Of a program that repeats the case's recorded rounds. A range is around each. */
static Analysis profile_case(const Results *run, const SummaryRow *traced, const char *step_name) {
    Replay replay = {.now_ns = 1000000000000, .correlations = 1000000000};
    assert_true(spool_open(&replay.spool, scratch_path(""), 1));
    for (int32_t step = 0; step < STEPS; step++) {
        SpoolRecord range = {SPOOL_RANGE_BEGIN, .id = (uint64_t)step + 1, .start_ns = (uint64_t)replay.now_ns};
        spool_write(&replay.spool, range, "round");
        replay_round(&replay, run, traced, step % traced->rounds);
        spool_write(&replay.spool, (SpoolRecord){SPOOL_RANGE_END, .id = range.id, .start_ns = (uint64_t)replay.now_ns},
                    NULL);
    }
    spool_close(&replay.spool, 0);
    Analysis analysis = analysis_open(scratch_path("profile.h5"), "program", step_name);
    Strings spools = spools_in(scratch_path(""));
    analysis_add_spool(&analysis, spools.items[0]);
    unlink(spools.items[0]);
    strings_free(&spools);
    Costs costs = costs_of(run);
    costs.one_stream_ns = 0; /* the worker has used several, before these rounds */
    prediction_store(&analysis.results, &costs, "");
    return analysis;
}

TEST(the_predictions_for_the_run_that_shaped_the_model_are_as_they_were) {
    expect(0, "cp " PREDICTION_SNAPSHOT " $T/run.h5");
    const Results *run = load("run.h5");
    char *text = NULL;
    size_t bytes = 0, cases = 0, close = 0;
    FILE *table = open_memstream(&text, &bytes);
    fprintf(table, "%-66s %5s %9s %9s %7s %19s %8s %13s\n", "case", "ops", "graph, us", "predicted", "error", "range",
            "speed-up", "range");
    FOR_EACH (row, run->cases) {
        long eager = twin(run, row, "streams") >= 0 ? twin(run, row, "streams") : twin(run, row, "stream");
        if (!text_equal(row->strategy, "graph") || !case_ok(row) || eager < 0 || !traced_summary(run, eager))
            continue;
        Analysis profile = profile_case(run, traced_summary(run, eager), NULL);
        /* A solver's step is an iteration, but its graph was timed for a whole solve. */
        if (text_equal(row->workload, "solver")) {
            analysis_free(&profile);
            profile = profile_case(run, traced_summary(run, eager), "round");
        }
        Prediction p;
        assert_int_equal(predict(&profile.results, 0, &p), REASON_NONE);
        double real_ns = round_time(run, row - run->cases.items).centre, gain = round_time(run, eager).centre / real_ns;
        double error = p.graph_ns.centre / real_ns - 1;
        fprintf(table, "%-66s %5.0f %9.1f %9.1f %+6.1f%% %9.1f %9.1f %8.2f %6.2f %6.2f\n", run->cases.items[eager].key,
                sample_value(&profile.results, 0, "operations"), real_ns / 1000, p.graph_ns.centre / 1000, 100 * error,
                p.graph_ns.low / 1000, p.graph_ns.high / 1000, gain, p.speedup.low, p.speedup.high);
        assert_near(sample_value(&profile.results, 0, "operations"), (double)row->launches, 0);
        assert_between(real_ns, p.graph_ns.low, p.graph_ns.high);
        assert_between(gain, p.speedup.low, p.speedup.high);
        cases++;
        close += fabs(error) < 0.1;
        analysis_free(&profile);
    }
    fprintf(table, "%zu of %zu within 10%%\n", close, cases);
    fclose(table);
    assert_snapshot(text, "predictions.txt");
    free(text);
}
