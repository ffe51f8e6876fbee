/* The solver's stages, which the GPU runs too, and the measure that checks it. */
#include "support/support.h"

#include "solver/poisson.h"

#include <math.h>

static SolverVectors problem(unsigned side, double *goal) {
    static double memory[5][64 * 64];
    memset(memory, 0xff, sizeof memory);
    *goal = poisson_source(memory[0], side);
    return (SolverVectors){memory[0], memory[1], memory[2], memory[3], memory[4], side};
}

static double residual_of(const SolverVectors *vectors) {
    return poisson_residual(vectors->source, vectors->solution, vectors->side);
}

TEST(every_grid_converges_in_half_its_limit_and_fails_one_iteration_earlier) {
    static const unsigned sides[] = {4, 5, 17, 33, 64};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        double goal = 0;
        SolverVectors vectors = problem(sides[i], &goal);
        unsigned needed = poisson_solve(&vectors, goal, 8 * sides[i]);
        assert_between(needed, sides[i], 4 * sides[i]);
        assert_true(residual_of(&vectors) <= POISSON_TOLERANCE);
        poisson_solve(&vectors, goal, needed - 1);
        assert_true(residual_of(&vectors) > POISSON_TOLERANCE);
    }
}

/* A product of sines is an eigenvector, so its solution is known. */
TEST(the_solution_is_that_of_poissons_equation) {
    enum { SIDE = 20 };
    double goal = 0, source[SIDE * SIDE], step = M_PI / (SIDE + 1);
    SolverVectors vectors = problem(SIDE, &goal);
    vectors.source = source;
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++)
            source[row * SIDE + column] = sin((row + 1) * step) * sin(3 * (column + 1) * step);
    assert_int_equal(poisson_solve(&vectors, goal, 100), 1);
    for (int i = 0; i < SIDE * SIDE; i++)
        assert_near(vectors.solution[i], source[i] / (4 - 2 * cos(step) - 2 * cos(3 * step)), 1e-9);
}

TEST(any_number_of_threads_solves_it_and_may_go_on_past_the_end) {
    static const unsigned thread_counts[] = {3, 256};
    for (size_t i = 0; i < COUNT_OF(thread_counts); i++) {
        unsigned threads = thread_counts[i];
        double goal = 0, residual = 0;
        SolverVectors vectors = problem(4, &goal);
        for (unsigned thread = 0; thread < threads; thread++)
            residual += solver_start(&vectors, thread, threads);
        for (int iteration = 0; iteration < 400; iteration++) {
            double before = residual, product = residual = 0;
            for (unsigned thread = 0; thread < threads; thread++)
                product += solver_multiply(&vectors, thread, threads);
            for (unsigned thread = 0; thread < threads; thread++)
                residual += solver_advance(&vectors, solver_ratio(before, product), thread, threads);
            for (unsigned thread = 0; thread < threads; thread++)
                solver_turn(&vectors, solver_ratio(residual, before), thread, threads);
        }
        assert_true(residual_of(&vectors) < 1e-12);
    }
}

TEST(one_wrong_or_unwritten_cell_fails_the_check) {
    double goal = 0;
    SolverVectors vectors = problem(64, &goal);
    poisson_solve(&vectors, goal, 512);
    vectors.solution[63] += 1e-4;
    assert_true(residual_of(&vectors) > 2 * POISSON_TOLERANCE);
    vectors.solution[63] = NAN;
    assert_false(residual_of(&vectors) <= 1);
}
