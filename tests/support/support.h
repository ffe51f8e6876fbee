/* What all tests share. They run from the checkout's root, each with a fresh scratch folder and environment.
 *
 * Shell commands can use $T (that folder), $LT (launchtax, under the sanitizers), $WORKER (the test worker on the
 * stand-in for CUDA), $BUILD (the build folder, with the programs that users run) and $PWD. None needs quotes: they
 * lead through links, in case the checkout's path has a space. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "store/reader.h"

#include <math.h>

/* Valid until the next command. */
typedef struct {
    int status;
    const char *text; /* output and errors together */
} Outcome;

Outcome shell(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Runs a command, and fails with its output unless it ends with this status. Gives that output. */
#define expect(status, ...) outcome_text(shell(__VA_ARGS__), status, __FILE__, __LINE__)
const char *outcome_text(Outcome outcome, int status, const char *file, int line);

#define assert_contains(text, part) check_contains(text, part, true, __FILE__, __LINE__)
#define assert_lacks(text, part) check_contains(text, part, false, __FILE__, __LINE__)
void check_contains(const char *text, const char *part, bool wanted, const char *file, int line);

/* Holds text against tests/snapshots/NAME. With UPDATE_SNAPSHOTS=1 it writes that file instead. */
#define assert_snapshot(text, name) check_snapshot(text, name, __FILE__, __LINE__)
void check_snapshot(const char *text, const char *name, const char *file, int line);

#define assert_near(actual, wanted, tolerance) check_near(actual, wanted, tolerance, __FILE__, __LINE__)
#define assert_between(actual, low, high) assert_near((double)(actual), ((low) + (high)) / 2.0, ((high) - (low)) / 2.0)
void check_near(double actual, double wanted, double tolerance, const char *file, int line);

/* In place of cmocka's skip(): tests/run-all counts the skipped tests by their reason. */
#undef skip
void skip_because(const char *format, ...) __attribute__((format(printf, 1, 2)));

size_t count_of(const char *text, const char *part);

double random_normal(unsigned short seed[3]);

/* Runs Python with the arguments, or skips the test if that lacks the modules. */
#define expect_python(modules, ...) (skip_without_python(modules), expect(0, "python3 " __VA_ARGS__))
void skip_without_python(const char *modules);

/* Encodes each sector vector with these options, and decodes it again. Mainnet is too slow under ASan, and so always
 * takes the ordinary build. */
void check_sector_vectors(const char *program, const char *options);
void check_overflows(const char *options); /* of a bucket and of its matches, in an encoder built with less room */

/* A real default run, cut down by tests/data/cut_run.py, with every workload and both observers. */
#define H200_RUN "tests/data/h200-run.h5"
Results *load_h200_run(void); /* to change and then save; it is in the scratch folder too, as h200.h5 */
void save(const Results *results, const char *name);

const char *scratch_path(const char *name); /* valid until the test ends */

/* A result file in the scratch folder, with all its tables. Valid until the next one is loaded. */
const Results *load(const char *name);
long case_row(const Results *results, const char *key_start);

void skip_without_stand_in(void);
void skip_without_program(const char *name);

/* A test adds itself to those that main() runs, in the order of the file. */
void support_register(struct CMUnitTest test);
#define TEST(name)                                                   \
    static void name(void **state);                                  \
    __attribute__((constructor)) static void register_##name(void) { \
        support_register((struct CMUnitTest)cmocka_unit_test(name)); \
    }                                                                \
    static void name(void **state __attribute__((unused)))
