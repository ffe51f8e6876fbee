/* What a graph would freeze. tests/stand_in/scripted_arguments.h has the words for a launch's arguments. */
#include "profile/show/summary.h"
#include "support/findings.h"

/* k(float *, float), k(float *, int), and k(float *, Functor). */
#define REAL "_Z1kPff"
#define WHOLE "_Z1kPfi"
#define STRUCT "_Z1kPf7Functor"

/* With the kernels of PyTorch, whose allocator moves temporaries. */
#define ALLOCATING "at::native::elementwise_kernel=1000"

/* The collector looks again only once it has counted the calls, at a save. */
static const char *profile_step(const char *step) {
    skip_without_collector();
    return expect(0, PROFILE "-- " SCRIPTED "'stacks older:3600 4( 300( 12( tiny=1000 ) %s wait ) saves:2 )'", step);
}

static void assert_no_hazard(const char *step) {
    profile_step(step);
    assert_true(figure(COMPARED_STEPS) >= 5);
    assert_int_equal(actions()->hazards.count, 0);
}

TEST(a_number_that_changes_is_named_with_its_argument_its_values_and_its_remedy) {
    const char *text = profile_step("with:p0:0,f0.5:0.999 " REAL);
    assert_names(hazard(HAZARD_VALUE)->evidence, "argument", "2", "k", "0.4995", "0.499");
    assert_string_equal(hazard(HAZARD_VALUE)->remedy->pair, "cuda/value");
    assert_names(text, action(TOPIC_CAPTURE)->title, "Hazard", "perform");
    assert_names(expect(0, "$LT export $T/p.h5 --format findings"), "\"hazards\"", "\"kind\": \"value\"");
    profile_step("with:p0:0,i7:1 " WHOLE);
    assert_non_null(hazard(HAZARD_VALUE));
    profile_step("with:p0:0,d0.5:0.999 triton_kernel");
    assert_names(hazard(HAZARD_VALUE)->evidence, "0.499");
}

TEST(a_rate_that_falls_once_is_seen_between_steps_far_apart) {
    profile_step("with:p0:0,stale+s0.1:0.01 " STRUCT);
    assert_names(hazard(HAZARD_VALUE)->evidence, "0.1", "0.01");
}

TEST(numbers_within_structs_are_found_beside_stale_bytes) {
    profile_step("with:p0:0,stale+f0.5:0.999 " STRUCT);
    assert_names(hazard(HAZARD_VALUE)->evidence, "0.499");
    profile_step("with:p0:0,i3:1+stale " STRUCT);
    assert_non_null(hazard(HAZARD_VALUE));
    profile_step("with:p0:0,z200+stale+text+f0.5:0.999+z100 " STRUCT);
    assert_names(hazard(HAZARD_VALUE)->evidence, "0.499");
}

TEST(stale_bytes_and_the_state_of_random_numbers_are_no_hazard) {
    assert_no_hazard("with:p0:0,stale+text+clock+f0.5:1 " STRUCT);
    assert_no_hazard("with:p0:0,z200+stale+text+clock+i5:3 " STRUCT);
    assert_no_hazard("with:p0:0,z8+i0:4+z4 _Z1kPfN2at15PhiloxCudaStateE");
    assert_no_hazard("with:h0:48,f0.5:1 " REAL);
}

TEST(an_address_that_walks_or_is_always_new_is_named_and_costs_a_copy) {
    assert_no_hazard("with:p0:0,f1:1 " REAL);
    double free_ns = action(TOPIC_CAPTURE)->ns;
    profile_step("with:p0:4096,f1:1 " REAL);
    assert_names(hazard(HAZARD_ADDRESS)->evidence, "4096");
    assert_between(free_ns - action(TOPIC_CAPTURE)->ns, 3000, 7000);
    profile_step(ALLOCATING " with:r1000000,f1:1 " REAL);
    assert_string_equal(hazard(HAZARD_ADDRESS)->remedy->pair, "pytorch/address");
}

TEST(addresses_that_take_turns_are_a_hazard_only_without_an_allocator) {
    profile_step("with:p0:512:2,f1:1 " REAL);
    assert_non_null(hazard(HAZARD_ADDRESS));
    assert_no_hazard(ALLOCATING " with:p0:512:2,f1:1 " REAL);
    assert_no_hazard(ALLOCATING " with:p0:512:3,f1:1 " REAL);
}

TEST(an_input_out_of_many_is_a_hazard_and_a_temporary_that_wanders_is_not) {
    profile_step(ALLOCATING " with:r40,f1:1 " REAL);
    assert_non_null(hazard(HAZARD_ADDRESS));
    /* These lie side by side, and cover the places that they had in other steps. */
    assert_no_hazard(ALLOCATING " with:r9999,n1048576,n2097152 _Z1kPfS_S_");
}

TEST(half_of_an_address_is_no_number_though_it_looks_round) {
    /* As floats, these are -48 and -52. */
    assert_no_hazard(ALLOCATING " with:p3258974208:1048576:2,i-1035993088:1048576:2+z4 " STRUCT);
    profile_step(ALLOCATING " with:p0:1048576:2,i-1035993088:1048576:2+z4 " STRUCT);
    assert_non_null(hazard(HAZARD_VALUE));
}

TEST(an_upload_is_of_a_new_input_if_either_end_moves) {
    assert_no_hazard(ALLOCATING " with:p0:0,h0:0 upload");
    profile_step(ALLOCATING " with:p0:0,h0:64:2 upload");
    assert_non_null(hazard(HAZARD_ADDRESS));
    profile_step(ALLOCATING " with:p0:512:2,h0:0 upload");
    assert_non_null(hazard(HAZARD_ADDRESS));
}

TEST(shapes_are_counted_for_buckets_unless_they_grow_or_follow_the_data) {
    profile("", "400( size:9? upload 12( size:8 tiny=1000 ) size:5? last wait )");
    assert_names(need(TOPIC_BUCKETS)->evidence, "9", "shapes", "bytes");
    assert_non_null(action(TOPIC_CAPTURE));
    profile("", "400( 12( size:8 tiny=1000 ) size:32+ attend wait )");
    assert_non_null(need(TOPIC_GROWING));
    profile("", "400( 12( size:8 tiny=1000 ) count read size:9? gather 12( size:8 small=1000 ) wait )");
    assert_true(hazard(HAZARD_SHAPE) && action(TOPIC_PIECES) && !action(TOPIC_CAPTURE));
}

#define FORWARD(size) "size:" #size " gemm size:" #size " act size:" #size " head "
#define BACKWARD(size) "loss size:" #size " dhead size:" #size " dact size:" #size " dgemm count adam "

TEST(a_last_step_in_another_size_is_a_shape_whatever_comes_before_or_after_the_loop) {
    profile("", "250( " FORWARD(8) BACKWARD(8) ") " FORWARD(3) BACKWARD(3) "read");
    assert_non_null(hazard(HAZARD_SHAPE));
    profile("", "250( " FORWARD(8) BACKWARD(8) ") " FORWARD(3) BACKWARD(3) FORWARD(1) "read");
    assert_non_null(hazard(HAZARD_SHAPE));
    /* The first step's own work makes the loop seem to start within a step. */
    profile("", "3( gemm act ) tune gemm act adam 100( 4( gemm act ) adam ) 3( gemm act ) size:3 gemm act adam");
    assert_non_null(hazard(HAZARD_SHAPE));
    /* The set-up is like a step's end, so that the last step's end could pass for work after the loop. */
    profile("", "size:8 force 100( kick drift wrap bin size:8 force ) kick drift wrap bin size:3 force read");
    assert_non_null(hazard(HAZARD_SHAPE));
}

TEST(other_sizes_at_the_end_of_the_run_alone_need_neither_buckets_nor_pieces) {
    profile("", "250( " FORWARD(8) BACKWARD(8) ") read " FORWARD(3) BACKWARD(3) "read");
    assert_names(need(TOPIC_LAST_STEP)->evidence, "8", "3");
    assert_true(action(TOPIC_CAPTURE) && !need(TOPIC_BUCKETS) && !action(TOPIC_PIECES));
    profile("", "250( " FORWARD(8) BACKWARD(8) ") " FORWARD(1) "read");
    assert_true(action(TOPIC_CAPTURE) && !need(TOPIC_BUCKETS));
    profile("", "2( 120( " FORWARD(8) BACKWARD(8) ") " FORWARD(3) BACKWARD(3) ") read");
    assert_true(need(TOPIC_BUCKETS) && !need(TOPIC_LAST_STEP));
    profile("", "200( " FORWARD(8) BACKWARD(8) ") 50( " FORWARD(3) BACKWARD(3) ") read");
    assert_true(need(TOPIC_BUCKETS) && !need(TOPIC_LAST_STEP));
}

TEST(a_last_batch_that_is_taken_for_no_step_is_still_a_shape) {
    profile("", "250( " FORWARD(8) BACKWARD(8) "wait ) gemv size:1 act head loss dhead dact dgemv tally adam read");
    assert_true(figure("steps") == 250 && need(TOPIC_LAST_STEP));
    profile("", "250( " FORWARD(8) BACKWARD(8) "wait ) gemv size:1 act score read");
    assert_int_equal(actions()->hazards.count, 0);
}

TEST(a_last_step_in_another_size_hides_no_other_hazard) {
    skip_without_collector();
    expect(0, PROFILE "-- " SCRIPTED "'stacks older:3600 4( 300( 12( size:8 tiny=1000 ) with:p0:0,i7:1 " WHOLE
                      " wait ) saves:2 ) 12( size:3 tiny=1000 ) with:p0:0,i0:0 " WHOLE " wait'");
    assert_true(need(TOPIC_LAST_STEP) && hazard(HAZARD_VALUE));
}

TEST(one_graph_is_not_offered_for_kernels_that_depend_on_the_data) {
    const char *text =
        profile("", "400( 20( size:8 tiny=1000 ) error read 1?( size:8 retry size:8 again ) update wait )");
    assert_non_null(hazard(HAZARD_SEQUENCE));
    assert_true(action(TOPIC_PIECES)->is_bound && !action(TOPIC_CAPTURE));
    assert_lacks(text, "as a graph it would");
    assert_true(findings()->speedup.centre == 1);
}

TEST(layers_that_are_left_out_at_random_are_a_sequence_though_a_size_follows_from_them) {
    profile("", "400( size:8 stem 4( 1?( size:8 norm size:8 conv size:8 gate ) ) size:8 head size:3? update wait )");
    assert_true(hazard(HAZARD_SEQUENCE) && !hazard(HAZARD_SHAPE));
}

TEST(work_that_comes_at_fixed_intervals_is_no_hazard) {
    profile("", "600( 20( size:8 tiny=1000 ) every:37( size:4 mean read ) every:100( size:2 tiny save ) update wait )");
    assert_int_equal(actions()->hazards.count, 0);
    assert_contains(action(TOPIC_CAPTURE)->how, "only in some steps");
}

TEST(threads_that_each_run_the_step_are_a_hazard_and_those_that_share_it_are_not) {
    profile("", "100( thread:1 " STEP " thread:2 " STEP " thread:3 " STEP " )");
    assert_names(hazard(HAZARD_THREADS)->evidence, "3");
    profile("", "100( thread:1 8( gemm=3000 relu=1000 ) thread:2 8( gemm=3000 drelu=1000 ) thread:1 wait )");
    assert_null(hazard(HAZARD_THREADS));
}

TEST(hazards_are_found_without_a_verdict_and_outlast_a_new_analysis_but_no_argument_does) {
    profile_step("with:p0:4096,f0.5:0.999,s1234.5:1234.5 _Z1kPfff hold:900000");
    assert_true(verdict() == NO_VERDICT && hazard(HAZARD_VALUE) && hazard(HAZARD_ADDRESS));
    expect(0, "$LT export $T/p.h5 --format findings >$T/first; $LT profile --from $T/p.h5 -o $T/again.h5; "
              "$LT export $T/again.h5 --format findings | diff - $T/first");
    const Results *results = load("p.h5");
    FOR_EACH (row, results->hazards)
        assert_true(row->first < 5000 && row->first != 1234.5 && row->last < 1);
    assert_int_equal(results->hazards.count, 2);
}
