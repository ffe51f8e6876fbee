/* What a profile sees inside a program's graphs. tests/stand_in/scripted_graphs.h has the words and their times. */
#include "analysis/sites.h"
#include "profile/show/summary.h"
#include "render/format.h"
#include "support/findings.h"

/* 100 nodes of 1 us, and 99 gaps. A step adds a launch of 3.5 us, and 2 us for its wait to return. */
#define LINE "begin 50( scale shift ) end:1 "
enum { LINE_NS = 119800, ROUND_TRIP_NS = 5500 };

#define inside() (&findings()->inside)
#define assert_close(value, wanted) assert_near(value, wanted, 0.002 * (wanted))

static const char *profile_script(const char *options, const char *script) {
    skip_without_collector();
    return expect(0, PROFILE "%s -- " SCRIPTED "'%s'", options, script);
}

TEST(a_step_takes_what_its_graph_does_without_the_tracer) {
    const char *text = profile_script("--no-stacks", LINE "100( replay:1 wait )");
    assert_int_equal(verdict(), IN_GRAPHS);
    assert_counts(1, 100, 1);
    assert_close(findings()->step.mean_ns, LINE_NS + ROUND_TRIP_NS);
    assert_close(findings()->step.p95_ns, LINE_NS + ROUND_TRIP_NS);
    assert_true(inside()->is_true);
    assert_close(inside()->kernels_ns + inside()->gaps_ns, LINE_NS);
    assert_close(inside()->by_node_ns, LINE_NS + 100 * 100);
    assert_null(action(TOPIC_WAITS));
    assert_names(text, time_phrase(findings()->prediction.eager_ns.centre), time_phrase(LINE_NS));
    const SummaryRow *summary = load("p.h5")->summary.items;
    assert_true(summary->found == 100L * 100 && summary->planned == summary->found);
    assert_int_equal(summary->rounds, 100 - 2 - SPOOL_WHOLE_REPLAYS);
}

TEST(the_tracers_cost_goes_whether_the_host_or_the_gpu_sets_the_pace) {
    static const struct {
        const char *step;
        double ns;
    } steps[] = {{"replay:1", LINE_NS + 1000}, /* a queue is taken to have such gaps */
                 {"replay:1 host:500000", 503500},
                 {"replay:1 call:cudaStreamSynchronize:1000", LINE_NS + 1000}, /* which is for other work */
                 {"replay:1 call:cudaStreamSynchronize:1000 host:500000", 504500},
                 {"replay:1 host:50000 wait", LINE_NS + ROUND_TRIP_NS},
                 {"replay:1 wait host:50000", LINE_NS + ROUND_TRIP_NS + 50000},
                 {"long=900000 replay:1 wait", 7000 + 900000 + LINE_NS + 2000}};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        profile_script("", phrase(LINE "100( %s )", steps[i].step));
        assert_close(findings()->step.mean_ns, steps[i].ns);
    }
}

TEST(replays_of_one_graph_are_steps_whatever_comes_between_their_runs) {
    static const struct {
        const char *script;
        double operations;
    } programs[] = {{LINE "10( 40( replay:1 ) wait )", 100},
                    {LINE "10( 40( fill replay:1 ) wait )", 101},
                    {LINE "10( upload fill seed 40( replay:1 ) read )", 100},
                    {LINE "3( replay:1 ) wait 12( seed sum 50( replay:1 ) sum read )", 100},
                    {LINE "3( replay:1 ) wait 60( a a upload a 10( replay:1 ) fill read )", 100},
                    {LINE "10( memcpy fill 30( memcpy replay:1 memcpy ) add product divide sum read )", 102},
                    {LINE "20( upload reset 10( replay:1 ) 30?( replay:1 ) score read upload )", 100},
                    {LINE "10( reset 25( upload replay:1 read ) rank read upload mutate )", 102},
                    {"40( upload reset " LINE "20( replay:1 ) sum read )", 100},
                    {LINE "begin 50( shift scale ) end:2 10( upload 20( replay:1 replay:2 ) sum read )", 200}};
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        profile_script("", programs[i].script);
        assert_figure("operations", programs[i].operations);
    }
}

TEST(work_between_runs_of_replays_that_is_like_a_steps_own_makes_no_step_and_hides_none) {
    static const char *const runs[] = {"wait z fill 10( upload a replay:1 ) b a upload wait read",
                                       "z memcpy 10( upload a replay:1 b read ) x a wait read",
                                       "10( memcpy replay:1 read ) y memcpy read",
                                       "a y y fill fill 10( a replay:1 b ) memcpy read x read"};
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        profile_script("", phrase(LINE "40( %s )", runs[i]));
        assert_near(figure("steps"), 400, 1);
    }
}

TEST(replays_of_as_many_graphs_are_layers_and_another_graph_after_a_run_is_part_of_the_step) {
    profile_script("", "begin a b end:1 begin a b end:2 begin a b end:3 begin a b end:4 "
                       "60( replay:1 replay:2 replay:3 replay:4 wait )");
    assert_figure("operations", 8);
    profile_script("", LINE "begin a b end:2 40( upload 5( replay:1 ) replay:2 read )");
    assert_figure("operations", 504);
}

TEST(no_more_is_taken_off_the_programs_own_work_than_the_tracer_spent_on_the_replay) {
    profile_script("", LINE "100( replay:1 wait host:30000000 )");
    double own_ns = findings()->prediction.eager_ns.centre - LINE_NS - ROUND_TRIP_NS;
    assert_between(own_ns, 30000000 - figure("mean_replay_cost") - 5000, 30000000);
}

/* The true times are of the same programs without the tracer. */
TEST(recorded_steps_whose_pace_the_host_sets_have_their_true_times) {
    static const struct {
        const char *file;
        double ns;
    } steps[] = {{"parcel-eta.h5", 410300}, {"shower-gan.h5", 1080300}, {"sonar-bearing.h5", 44700}};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        recorded(steps[i].file);
        assert_near(findings()->prediction.eager_ns.centre, steps[i].ns, 0.03 * steps[i].ns);
    }
}

TEST(replays_that_something_held_up_do_not_cost_a_graph_its_true_time) {
    profile_script("", LINE "8( replay:1 wait ) late:90000 replay:1 wait replay:1 wait late:30000 replay:1 wait "
                            "late:30000 100( replay:1 wait )");
    assert_true(inside()->is_true);
    assert_close(inside()->kernels_ns + inside()->gaps_ns, LINE_NS);
    profile_script("", LINE "9( replay:1 wait ) late:50000 replay:1 wait late:100000 replay:1 wait "
                            "late:200000 replay:1 wait late:400000 100( replay:1 wait )");
    assert_false(inside()->is_true);
}

TEST(a_branch_whose_time_varies_beside_the_longest_path_changes_no_steps_time) {
    profile_script("", "begin main=90000 after:0 side=80000? end:1 100( replay:1 wait )");
    assert_true(inside()->is_true);
    assert_close(findings()->step.mean_ns, 90000 + ROUND_TRIP_NS);
}

TEST(the_shortest_of_a_loops_first_replays_are_not_its_true_time) {
    profile_script("", "begin first body:2 a=40000 b=40000 end:1 2( replay:1 wait ) "
                       "3( late:400000 replay:1 wait ) 100( replay:1 wait )");
    assert_false(inside()->is_true); /* the longer ones may have made more passes */
}

TEST(a_graph_with_too_few_replays_says_that_it_lacks_its_true_time) {
    const char *text = profile_script("--step s", LINE "7( push:s replay:1 wait pop )");
    assert_false(inside()->is_true);
    assert_close(inside()->kernels_ns + inside()->gaps_ns, LINE_NS + 100 * 100);
    assert_contains(text, "lacks");
}

TEST(a_graph_is_not_timed_long_after_it_was_last_traced) {
    profile_script("--step s", LINE "15( push:s replay:1 wait pop idle:70 )");
    assert_false(inside()->is_true);
    assert_int_equal(load("p.h5")->launches.count, 15 * 100);
}

TEST(a_graph_that_was_made_before_the_trace_began_is_timed_and_has_its_origins) {
    profile_script("--await-start", LINE "50( replay:1 wait ) start 50( replay:1 wait )");
    assert_close(findings()->step.mean_ns, LINE_NS + ROUND_TRIP_NS);
    assert_int_equal(load("p.h5")->nodes.count, 100);
    assert_int_not_equal(load("p.h5")->nodes.items->frame, ABSENT);
}

TEST(a_node_has_the_stack_that_made_it_and_not_that_of_the_replay) {
    const char *text = profile_script("--details", "stacks " LINE "300( replay:1 wait )");
    const Results *results = findings()->results;
    AUTO_FREE Site *sites = step_sites(results, 0, 101);
    for (size_t i = 0; i < 100; i++)
        assert_true(sites[i].origin && sites[i].call && sites[i].origin != sites[i].call);
    assert_line(text, "100", "add_node");
    profile_script("--no-stacks", LINE "30( replay:1 wait )");
    assert_true(inside()->is_true && inside()->has_edges && !load("p.h5")->frames.count);
}

/* A root, branches of 10 and of 30 nodes, and a node that joins them. */
#define BRANCHES(first, second) \
    "begin root=9000 10( " first " ) after:1 30( " second " ) after:11,41 join=9000 end:1 60( replay:1 wait )"

TEST(edges_give_the_longest_path_and_the_width) {
    profile_script("", BRANCHES("left", "right"));
    assert_true(inside()->has_edges && inside()->edges == 42 && inside()->programmatic == 0);
    assert_true(inside()->path_nodes == 32 && inside()->width == 2);
    assert_close(inside()->path_ns, 18000 + 30 * 1000 + 31 * 200);
}

TEST(fusing_gives_only_what_it_takes_off_the_longest_path) {
    profile_script("", BRANCHES("left", "right"));
    assert_int_equal(actions()->runs.count, 1);
    const FusionRun *run = actions()->runs.items;
    assert_true(run->kernels == 30 && run->times == 1 && !run->overlaps);
    assert_near(run->ns, 20 * 1200, 300);
    assert_contains(run->first, "right");
}

TEST(runs_from_the_same_lines_are_ranked_together) {
    const char *text =
        profile_script("", "begin 6( gemm=9000 a b c gemm=9000 d e ) gemm=9000 5( f ) end:1 60( replay:1 wait )");
    static const size_t kernels[] = {3, 2, 5}, times[] = {6, 6, 1};
    assert_int_equal(actions()->runs.count, COUNT_OF(kernels));
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        const FusionRun *run = &actions()->runs.items[i];
        assert_true(run->kernels == kernels[i] && run->times == times[i]);
        assert_close(run->ns, 1200.0 * (double)((kernels[i] - 1) * times[i]));
        assert_line(text, time_phrase(run->ns), run->last);
    }
    assert_close(action(TOPIC_FUSE)->ns, 1200 * 22);
}

TEST(a_run_goes_on_past_a_kernel_that_it_uses_twice_and_ends_with_the_pass_of_a_loop) {
    profile_script("", "begin gemm=9000 add times add add exp times add end:1 60( replay:1 wait )");
    assert_int_equal(actions()->runs.count, 1);
    assert_true(actions()->runs.items->kernels == 7 && actions()->runs.items->times == 1);
    profile_script("", "begin gemm=9000 4( add times add exp ) end:1 60( replay:1 wait )");
    assert_int_equal(actions()->runs.count, 1);
    assert_true(actions()->runs.items->kernels == 4 && actions()->runs.items->times == 4);
}

TEST(a_host_that_sets_the_pace_is_not_told_to_fuse) {
    profile_script("", LINE "100( replay:1 host:500000 )");
    assert_null(action(TOPIC_FUSE));
    profile_script("", LINE "100( seed=1000 offset=1000 replay:1 host:800000 pageable wait )");
    assert_true(!action(TOPIC_FUSE) && action(TOPIC_HOST_CODE));
}

TEST(under_pdl_fusing_may_give_nothing) {
    const char *text = profile_script("", "begin a 20( early b ) c end:1 60( replay:1 wait )");
    assert_true(inside()->edges == 21 && inside()->programmatic == 20 && inside()->overlapping == 20);
    assert_true(actions()->runs.items->overlaps);
    assert_contains(action(TOPIC_FUSE)->advice.evidence, "PDL");
    assert_line(text, "PDL", "nothing");
}

TEST(the_body_of_a_loop_belongs_to_its_replay_even_if_that_was_launched_long_before) {
    static const char *const steps[] = {"replay:1 wait", "replay:1"};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        profile_script("", phrase("begin first body:5 a=40000 b=40000 end:1 100( %s )", steps[i]));
        assert_true(verdict() == IN_GRAPHS && inside()->passes == 5 && !inside()->has_edges);
        assert_figure("spread_operations", 0);
        assert_close(inside()->kernels_ns + inside()->gaps_ns, 1000 + 10 * 40200);
    }
    profile_script("", "begin body:9? a=40000 b=40000 end:1 400( replay:1 wait )");
    assert_figure("steps", 400);
    assert_near(findings()->step.operations, 10, 0.5);
    assert_false(inside()->is_true); /* its few whole replays say nothing of the rest */
}

TEST(the_gain_of_fusing_in_the_largest_of_several_graphs_is_that_of_the_mean_step) {
    profile_script("--step s", "begin 10( scale shift ) end:1 begin 200( scale shift ) end:2 "
                               "100( 2( push:s replay:1 wait pop ) 3( push:s replay:2 wait pop ) )");
    assert_near(action(TOPIC_FUSE)->ns, 1200 * (0.4 * 10 + 0.6 * 200), 3000);
}

TEST(graphs_in_two_streams_do_not_add_up_to_one_path) {
    const char *text = profile_script("", LINE "begin 50( u v ) end:2 100( stream:1 replay:1 stream:2 replay:2 wait )");
    assert_close(inside()->path_ns, LINE_NS);
    assert_true(action(TOPIC_FUSE)->ns < LINE_NS);
    assert_contains(text, "2 streams");
}

TEST(the_gaps_within_a_graph_are_not_the_hosts_or_the_tracers) {
    profile_script("", "begin 200( scale=300 shift=300 ) end:1 300( a b c d e f g h i j k l replay:1 )");
    assert_near(findings()->prediction.eager_ns.centre, 400 * 500 + 12 * 2000, 2000);
}

TEST(nodes_that_are_updated_in_each_step_are_named_and_cost_the_tracer_what_launches_do) {
    const char *text =
        profile_script("--details", LINE "100( 90( call:cuGraphExecKernelNodeSetParams:5000 ) replay:1 wait )");
    assert_figure("mean_node_updates", 90);
    assert_line(text, time_phrase(90 * 5000), "cuGraphExecKernelNodeSetParams_v2");
    double node_ns = (findings()->step.mean_ns - findings()->prediction.eager_ns.centre) / 90;
    assert_between(node_ns, 1200, 2000); /* these costs do not say, and a launch usually has 1.3 us added */
}

TEST(the_tracer_is_charged_for_ranges_as_it_is_for_calls) {
    profile_script("", LINE "100( 80( call:cudaEventRecord:1000 host:2000 ) replay:1 wait )");
    double calls_ns = findings()->step.mean_ns - findings()->prediction.eager_ns.centre;
    profile_script("", "500( push:compile pop ) " LINE "100( 40( push:thunk host:6000 pop ) replay:1 wait )");
    assert_figure("mean_ranges", 40);
    assert_true(calls_ns > 30000);
    assert_near(findings()->step.mean_ns - findings()->prediction.eager_ns.centre, calls_ns, 0.1 * calls_ns);
}

TEST(a_replay_is_known_to_be_spoiled_even_if_the_timed_one_was_never_read) {
    profile_script("--step s", LINE "9( push:s replay:1 pop ) " LINE "7( push:s replay:1 wait pop )");
    assert_close(inside()->kernels_ns + inside()->gaps_ns, LINE_NS + 100 * 100);
}

TEST(a_huge_graph_takes_nothing_from_the_others) {
    profile_script("--step s",
                   "begin first body:60000 a b end:2 " LINE "14( replay:2 wait ) 50( push:s replay:1 wait pop )");
    assert_true(inside()->is_true);
    assert_figure("mean_operations", 100);
}

TEST(a_stored_profile_gives_the_same_findings_again) {
    static const char *const scripts[] = {"stacks " BRANCHES("left", "early right"),
                                          "stacks begin 9( _Z8add_nodev ) end:1 300( replay:1 wait )",
                                          "begin first body:5 a b end:1 100( upload replay:1 read )"};
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        profile_script("", scripts[i]);
        expect(0, "rm -f $T/again.h5; $LT profile --from $T/p.h5 -o $T/again.h5 && for p in p again; do "
                  "$LT export $T/$p.h5 --format findings >$T/$p.json; done && grep -q tracer_slowdown $T/p.json && "
                  "diff $T/p.json $T/again.json");
    }
}

TEST(the_timeline_leaves_out_the_queue_of_a_host_that_is_steps_ahead) {
    const char *chart = "rm -rf $T/page; $LT report $T/p.h5 -o $T/page >/dev/null && cat $T/page/step-0.gp";
    profile_script("", "begin 50( scale=9000 shift=9000 ) end:1 200( replay:1 )");
    const char *script = expect(0, "%s", chart);
    assert_contains(script, "queue");
    assert_contains(script, "100 operations in 1.1"); /* ms, for a call of 0.2 and work of 0.93 */
    profile_script("", "begin 50( scale=9000 shift=9000 ) end:1 200( replay:1 wait )");
    assert_null(strstr(expect(0, "%s", chart), "queue"));
}

TEST(compare_names_where_the_added_nodes_were_made) {
    profile_script("", "stacks " LINE "100( replay:1 wait )");
    expect(0, "mv $T/p.h5 $T/base.h5");
    profile_script("", "stacks begin 53( scale shift ) end:1 100( replay:1 wait )");
    assert_line(expect(1, "$LT compare $T/base.h5 $T/p.h5"), "6", "add_node");
}
