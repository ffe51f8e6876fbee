/* The tree of loops, the step and its edges, on scripts whose answers are known. */
#include "support/sequences.h"
#include "support/support.h"

#include "profile/loops/edges.h"
#include "profile/loops/step.h"

typedef struct {
    size_t launches, waits;
} Counts;

static Counts counts_of(const Sequence *sequence, Span span) {
    Counts counts = {0};
    for (size_t i = span.first; i < span.end; i++) {
        counts.launches += token_operations(token_at(sequence, i)) > 0;
        counts.waits += token_at(sequence, i) & TOKEN_WAITS;
    }
    return counts;
}

enum { NAME, LAUNCHES, WAITS, SCRIPT, FIELDS };

static bool fits(Counts counts, char *const *fields) {
    char *rest = NULL;
    size_t least = strtoul(fields[LAUNCHES], &rest, 10), most = *rest == '-' ? strtoul(rest + 1, NULL, 10) : least;
    return counts.launches >= least && counts.launches <= most && counts.waits == strtoul(fields[WAITS], NULL, 10);
}

static bool is_right(char *const *fields, unsigned short seed) {
    AUTO(sequence_free) Sequence sequence = sequence_of(fields[SCRIPT], seed);
    AUTO(tree_free) LoopTree tree = tree_find(&sequence);
    int step = step_choose(&sequence, &tree);
    FOR_EACH (loop, tree.loops)
        if ((*fields[NAME] == '?' || loop - tree.loops.items == step) &&
            fits(counts_of(&sequence, loop->marker.body), fields))
            return true;
    return step == NO_LOOP && fits((Counts){0}, fields);
}

TEST(every_script_gets_its_step) {
    AUTO_STRINGS Strings lines = strings_split(expect(0, "grep -v '^#' tests/data/loops.txt"), "\n"), wrong = {0};
    assert_int_equal(lines.count, 126);
    FOR_EACH (line, lines) {
        AUTO_STRINGS Strings fields = strings_split(*line, "|");
        assert_int_equal(fields.count, FIELDS);
        for (int seed = 1; seed <= (strchr(fields.items[SCRIPT], '?') ? 3 : 1); seed++)
            if (!is_right(fields.items, (unsigned short)seed))
                strings_intern(&wrong, fields.items[NAME]);
    }
    AUTO_FREE char *names = strings_join(&wrong, "; ");
    assert_string_equal(names, "");
}

static Span steps_extent(const Sequence *sequence, const Loop *loop, size_t *steps) {
    AUTO_FREE uint8_t *edges = edges_find(sequence, loop->marker);
    Span extent = {SIZE_MAX};
    *steps = SIZE_MAX;
    for (size_t i = 0; i <= sequence->symbols.count; i++) {
        if (is_edge(edges, i)) {
            extent = (Span){i < extent.first ? i : extent.first, i};
            ++*steps;
        }
    }
    return extent;
}

/* As a plan counts them. */
static size_t count_steps(const Sequence *sequence, Loop loop) {
    loop.marker = loop_is_regular(&loop) ? marker_without_strays(sequence, loop.marker) : loop.marker;
    size_t steps = 0;
    steps_extent(sequence, &loop, &steps);
    return steps;
}

TEST(how_often_a_loop_logs_changes_only_the_loop_around_its_step) {
    for (size_t every = 2; every <= 200; every += 1 + every / 16) {
        AUTO(sequence_free)
        Sequence sequence =
            sequence_of(phrase("2000( halo flux update boundary every:%zu( norm read wait ) )", every), 1);
        AUTO(tree_free) LoopTree tree = tree_find(&sequence);
        assert_int_equal(tree.loops.count, 2);
        assert_int_equal(step_choose(&sequence, &tree), 1);
        assert_int_equal(span_length(tree.loops.items[0].marker.body), 4 * every + 3);
        assert_int_equal(span_length(tree.loops.items[1].marker.body), 4);
        size_t steps = 0;
        assert_int_equal(steps_extent(&sequence, &tree.loops.items[1], &steps).first, 0);
        assert_int_equal(steps, 2000);
    }
}

TEST(a_step_starts_where_the_program_starts_it_whatever_waits_in_its_middle) {
    static const struct {
        const char *script;
        size_t before, steps, after;
    } programs[] = {
        {"init 50( 6( gemm act ) loss 6( dact dgemm ) unscale read sgd zero ) save", 1, 50, 1},
        {"upload 30( embed 8( norm qkv attn route read expert shared mix ) head read )", 1, 30, 0},
        {"malloc memset wait 50( first 9( tiny ) wait 10( tiny ) wait ) read", 3, 50, 1},
        {"4( 50( upload 4( gemm act ) loss 4( dact dgemm ) adam read ) 9( upload 4( gemm act ) score read ) )", 0, 200,
         99},
        {"60( upload embed 5( gemm gemm gates cell ) 100?( gemm gemm gates cell ) head loss read )", 0, 60, 0},
    };
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        AUTO(sequence_free) Sequence sequence = sequence_of(programs[i].script, 1);
        AUTO(tree_free) LoopTree tree = tree_find(&sequence);
        size_t steps = 0;
        Span extent = steps_extent(&sequence, &tree.loops.items[step_choose(&sequence, &tree)], &steps);
        assert_int_equal(extent.first, programs[i].before);
        assert_int_equal(steps, programs[i].steps);
        assert_int_equal(sequence.symbols.count - extent.end, programs[i].after);
    }
}

#define TRAINING(before, after) \
    before " 50( at:1 draw at:2:7 gemm at:2:8 act at:3 loss dact dgemm at:4 count adam ) " after

TEST(stacks_tell_which_of_two_alike_ends_is_outside_the_loop) {
    static const struct {
        const char *script;
        size_t before, after;
    } programs[] = {
        {TRAINING("at:9 init", "at:9 draw gemm act read"), 1, 4},
        {TRAINING("at:9 count adam", "at:9 read"), 2, 1},
        {TRAINING("at:9 adam", "at:9 draw gemm read"), 1, 3},
        /* A wait lies in the step's middle, and the step is a function. */
        {"50( at:5:1 draw gemm act at:5:2 loss read at:5:3 dact dgemm adam ) at:9 draw gemm save", 0, 3},
        /* The first statement has several lines, an inner loop follows, and the last is the step function's caller. */
        {"50( at:8:2 draw at:8:1 scale 3( at:8:3 gemm at:8:4 act ) at:8:6 dact dgemm at:8 sum ) at:9 draw scale gemm",
         0, 3},
        /* The first pass compiles, so it has other kernels and stacks under the same line. */
        {"at:1:7 tune trial at:2 loss adam 50( at:1:5 gemm act head norm at:2 loss adam ) at:9 read", 4, 1},
        /* These stacks have no lines, or begin only after the loop has. The steps then reach as far as they can. */
        {"at:0:0 force 50( at:0:0' kick drift wrap bin at:0:0 force ) read", 1, 1},
        {"force kick drift at:2 wrap bin force 49( at:1 kick drift at:2 wrap bin force ) at:9 read", 1, 1},
    };
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        AUTO(sequence_free) Sequence sequence = sequence_of(programs[i].script, 1);
        AUTO(tree_free) LoopTree tree = tree_find(&sequence);
        size_t steps = 0;
        Span extent = steps_extent(&sequence, &tree.loops.items[0], &steps);
        assert_int_equal(extent.first, programs[i].before);
        assert_int_equal(steps, 50);
        assert_int_equal(sequence.symbols.count - extent.end, programs[i].after);
    }
}

TEST(a_program_ends_between_steps) {
    static const struct {
        const char *script;
        size_t length;
    } programs[] = {{"30( list 20( kick kick force scale ) ) list 3( kick kick force scale ) read", 4},
                    {"613( kick drift force scale every:20( clear bin list ) ) read", 4},
                    {"30( list 20( kick drift force scale ) ) read", 81},
                    {"30( embed 20( norm gemm act add ) head ) norm read", 82}};
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        AUTO(sequence_free) Sequence sequence = sequence_of(programs[i].script, 1);
        AUTO(tree_free) LoopTree tree = tree_find(&sequence);
        assert_int_equal(span_length(tree.loops.items[step_choose(&sequence, &tree)].marker.body), programs[i].length);
    }
}

TEST(a_stack_from_the_set_up_does_not_make_layers_of_the_steps) {
    AUTO(sequence_free) Sequence sequence = sequence_of("a b c d x 600( a b c d every:50( read ) )", 1);
    AUTO(tree_free) LoopTree tree = tree_find(&sequence);
    KnownStack *stacks = sequence.stacks.items = allocate(9, sizeof *stacks);
    for (size_t position = 0; position < 9; position++)
        stacks[sequence.stacks.count++] = (KnownStack){position, (uint32_t)position + 1};
    assert_int_equal(step_choose(&sequence, &tree), 1);
}

TEST(a_log_that_launches_the_marker_adds_no_steps) {
    AUTO(sequence_free) Sequence sequence = sequence_of("upload wait 1500( a b c d wait every:50( c read read ) )", 1);
    AUTO(tree_free) LoopTree tree = tree_find(&sequence);
    Loop step = tree.loops.items[step_choose(&sequence, &tree)];
    step.marker = marker_without_strays(&sequence, step.marker);
    size_t steps = 0;
    steps_extent(&sequence, &step, &steps);
    assert_int_equal(steps, 1500);
}

TEST(a_short_pass_out_of_order_is_a_step_between_others_and_set_up_before_them) {
    const char *steps = "20( embed 9( a b c d ) head read )", *scrap = "embed d c b a d b head read";
    AUTO(sequence_free) Sequence sequence = sequence_of(phrase("%s %s %s %s %s", scrap, scrap, steps, scrap, steps), 1);
    AUTO(tree_free) LoopTree tree = tree_find(&sequence);
    assert_int_equal(count_steps(&sequence, tree.loops.items[step_choose(&sequence, &tree)]), 41);
}

static long between(unsigned short *seed, long least, long most) {
    return least + nrand48(seed) % (most - least + 1);
}

/* Kernels that any part of a program may launch. */
static const char *common_kernels(unsigned short *seed, long kinds, long count) {
    const char *words = "";
    while (count-- > 0)
        words = phrase("%s k%ld", words, between(seed, 1, kinds));
    return words;
}

TEST(kernels_at_random_make_no_loop) {
    static const char *const scripts[] = {"20000( k? )", "5000( k? j? 1?( wait ) )", "9000( 1?( a ) 1?( b ) 1?( c ) )"};
    for (unsigned short seed = 1; seed <= 4; seed++) {
        for (size_t i = 0; i < COUNT_OF(scripts); i++) {
            AUTO(sequence_free) Sequence sequence = sequence_of(scripts[i], seed);
            AUTO(tree_free) LoopTree tree = tree_find(&sequence);
            assert_int_equal(step_choose(&sequence, &tree), NO_LOOP);
        }
    }
}

static size_t length_of(const char *script) {
    AUTO(sequence_free) Sequence sequence = sequence_of(script, 1);
    return sequence.symbols.count;
}

/* A model of layers between set-up and saving. A kernel of each layer may change form at random, the step may or may
 * not meet the host, and a log may come now and then. Whether its step and its layer are found, one in the other, and
 * its steps are counted right. */
static bool finds_generated_program(unsigned short number) {
    static const long kinds_of_kernel[] = {6, 12, 40, 300};
    unsigned short seed[3] = {number, 0x5eed, number};
    long kinds = kinds_of_kernel[between(seed, 0, 3)], steps = between(seed, 8, 100), layers = between(seed, 3, 16);
    const char *layer = common_kernels(seed, kinds, between(seed, 3, 16));
    layer = phrase("%s up %s down", layer, between(seed, 0, 1) ? "form?" : "");
    const char *step = phrase("%s embed", between(seed, 0, 1) ? "upload" : "");
    step = phrase("%s %s %ld( %s ) head", step, common_kernels(seed, kinds, between(seed, 1, 6)), layers, layer);
    step = phrase("%s %s", step, common_kernels(seed, kinds, between(seed, 1, 8)));
    step = phrase("%s %s", step, between(seed, 0, 1) ? "read" : "");
    const char *log = common_kernels(seed, kinds, between(seed, 0, 3));
    log = phrase("every:%ld( %s mean read )", between(seed, 3, steps + 9), log);
    const char *script = phrase("%s %ld( %s %s )", common_kernels(seed, kinds, between(seed, 0, 60)), steps, step, log);
    AUTO(sequence_free)
    Sequence sequence = sequence_of(phrase("%s %s", script, common_kernels(seed, kinds, 9)), number);
    AUTO(tree_free) LoopTree tree = tree_find(&sequence);
    int chosen = step_choose(&sequence, &tree);
    bool has_layer = false;
    FOR_EACH (loop, tree.loops)
        has_layer |= loop->parent == chosen && span_length(loop->marker.body) == length_of(layer);
    if (chosen != NO_LOOP && has_layer && span_length(tree.loops.items[chosen].marker.body) == length_of(step) &&
        count_steps(&sequence, tree.loops.items[chosen]) == (size_t)steps)
        return true;
    printf("missed %d: %s\n", number, script);
    return false;
}

TEST(generated_programs_get_their_steps_and_layers) {
    enum { PROGRAMS = 300 };
    int found = 0;
    for (int number = 1; number <= PROGRAMS; number++)
        found += finds_generated_program((unsigned short)number);
    printf("%d of %d\n", found, PROGRAMS);
    assert_between(found, 0.97 * PROGRAMS, PROGRAMS);
}
