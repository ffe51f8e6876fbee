/* Finds the numbers among a launch's arguments that change from step to step.
 *
 * An argument that is a number speaks for itself. A struct also carries stale bytes from the host's stack, which change
 * too: halves of pointers, counters, clocks and text. So a word in a struct counts only if it behaves as none of those
 * does, and the larger the struct, the more of that it must show. */
#include "profile/hazards/found.h"

#include "profile/hazards/signature.h"

#include <ctype.h>
#include <math.h>
#include <stdalign.h>

/* A functor with a few fields, as against a table with room to spare. */
enum { SMALL_STRUCT_BYTES = 24 };

enum { MOST_TICKS_A_NS = 6 };

/* Whole numbers between these may be addresses on the host. */
static const double LOWEST_ADDRESS = 0x1p22, HIGHEST_ADDRESS = 0x1p48;

/* Rates, times and scales lie between these, and three in four patterns of 32 bits do not. */
static const double LEAST_REAL = 1e-12, MOST_REAL = 1e9;

/* One field of a series, read as a number of some type. */
typedef struct {
    const SeriesSet *set;
    const Series *series;
    size_t count, changes;
    double *numbers;
    bool is_real, is_address;
    bool low_bits_vary, is_text; /* of its upper four bytes */
    size_t ticks, halves;        /* likewise: how often they rose as a clock would, and were half of an address */
} Reading;

static double number_of(uint64_t bits, size_t bytes, bool is_real) {
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } value = {bits};
    size_t spare_bits = 8 * (sizeof bits - bytes);
    if (!is_real)
        return (double)((int64_t)(bits << spare_bits) >> spare_bits);
    return bytes == sizeof(double) ? value.wide : bytes == sizeof(float) ? value.narrow : NAN;
}

static bool is_text(uint32_t word) {
    while (word && (isprint((int)(word & 0xff)) || !(word & 0xff)))
        word >>= 8;
    return !word;
}

/* As a count of nanoseconds or of cycles would. */
static bool keeps_time(uint32_t rise, int64_t ns) {
    return rise > ns / 2 && rise / MOST_TICKS_A_NS < ns;
}

static void read_field(Reading *reading, size_t offset, size_t bytes, bool is_real) {
    const Series *series = reading->series;
    *reading =
        (Reading){reading->set, series, series->samples.count, .numbers = reading->numbers, is_real, .is_text = true};
    uint64_t before = 0;
    size_t lower_bits = bytes > sizeof(float) ? 32 : 0;
    for (size_t i = 0; i < reading->count; i++) {
        const Arguments *arguments = &series->samples.items[i].arguments;
        uint64_t bits = 0;
        memcpy(&bits, (const char *)arguments->values + offset, bytes);
        reading->numbers[i] = number_of(bits, bytes, is_real);
        reading->changes += i && bits != before;
        uint32_t word = (uint32_t)(bits >> lower_bits), rise = word - (uint32_t)(before >> lower_bits);
        reading->low_bits_vary |= i && rise % alignof(int);
        reading->halves += series_has_half_address(reading->set, word);
        reading->is_text &= is_text(word);
        reading->ticks += i && keeps_time(rise, series->samples.items[i].ns - series->samples.items[i - 1].ns);
        reading->is_address |= arguments->on_gpu[offset / sizeof bits] && bytes == sizeof bits;
        before = bits;
    }
}

static bool all_are(const Reading *reading, bool (*holds)(double number)) {
    for (size_t i = 0; i < reading->count; i++)
        if (!holds(reading->numbers[i]))
            return false;
    return true;
}

static bool is_ordinary(double number) {
    return fabs(number) > LEAST_REAL && fabs(number) < MOST_REAL;
}

/* As people write them: one float in 3,000 has so few digits. */
static bool is_written(double number) {
    char text[32];
    snprintf(text, sizeof text, "%.4g", number);
    return is_ordinary(number) && (strtof(text, NULL) == number || strtod(text, NULL) == number);
}

static bool is_small(double number) {
    return fabs(number) < LOWEST_ADDRESS;
}

static bool is_no_address(double number) {
    return number < LOWEST_ADDRESS || number > HIGHEST_ADDRESS;
}

static bool moves_one_way(const Reading *reading) {
    bool rises = false, falls = false;
    for (size_t i = 1; i < reading->count; i++) {
        rises |= reading->numbers[i] > reading->numbers[i - 1];
        falls |= reading->numbers[i] < reading->numbers[i - 1];
    }
    return rises != falls;
}

/* Pointers are aligned, so their lowest bits stay the same. So do those of round numbers and counts. */
static bool is_real_field(const Reading *reading, bool in_small_struct) {
    if (!all_are(reading, is_ordinary) || 2 * reading->halves > reading->count)
        return false;
    if (all_are(reading, is_written) || fabs(steady_stride(reading->series, reading->numbers)) == 1)
        return reading->changes > 2 || (in_small_struct && moves_one_way(reading));
    if (!reading->low_bits_vary || reading->is_text || 2 * reading->ticks > reading->count - 1)
        return false;
    if (in_small_struct && moves_one_way(reading))
        return reading->changes > 1;
    return reading->changes > 2 && (in_small_struct || moves_one_way(reading));
}

/* The tracer leaves its own count of launches on the stack. */
static bool is_whole_field(const Reading *reading, double operations_a_step) {
    double stride = steady_stride(reading->series, reading->numbers);
    return stride != 0 && stride == round(stride) && all_are(reading, is_small) &&
           (operations_a_step < 2 || stride != round(operations_a_step));
}

/* These leave the reading of what they found. */
static bool struct_changes(Reading *reading, SpoolArgument argument, ParameterType type, double operations_a_step) {
    bool is_small_struct = argument.size <= SMALL_STRUCT_BYTES;
    /* Two floats would also pass for a double, and its upper half for a float. */
    for (size_t pass = 0; pass < 2; pass++) {
        size_t bytes = pass == (type == PARAMETER_STRUCT) ? sizeof(double) : sizeof(float);
        for (size_t at = argument.offset; at + bytes <= (size_t)argument.offset + argument.size; at += bytes) {
            read_field(reading, at, bytes, true);
            if (!reading->changes || at % bytes)
                continue;
            if (is_real_field(reading, is_small_struct))
                return true;
            read_field(reading, at, bytes, false);
            if (is_small_struct && is_whole_field(reading, operations_a_step))
                return true;
        }
    }
    return false;
}

static bool argument_changes(Reading *reading, SpoolArgument argument, ParameterType type, double operations_a_step) {
    if (type == PARAMETER_STRUCT || type == PARAMETER_STRUCT_OF_DOUBLES || argument.size > sizeof(uint64_t))
        return type != PARAMETER_POINTER && struct_changes(reading, argument, type, operations_a_step);
    read_field(reading, argument.offset, argument.size, type != PARAMETER_WHOLE);
    if (type == PARAMETER_POINTER || !reading->changes || reading->is_address)
        return false;
    if (type != PARAMETER_PLAIN || all_are(reading, is_ordinary))
        return true;
    read_field(reading, argument.offset, argument.size, false);
    return argument.size < sizeof(void *) || all_are(reading, is_no_address);
}

static Found finding_of(const Reading *reading, size_t argument) {
    const Series *series = reading->series;
    size_t changed = 1;
    while (changed + 1 < reading->count && reading->numbers[changed] == reading->numbers[0])
        changed++;
    return (Found){reading->is_real ? SIGN_REAL : SIGN_WHOLE, series->slot.name, series->frame,
                   .argument = (int32_t)argument + 1,
                   .examples = {reading->numbers[0], reading->numbers[changed], reading->numbers[reading->count - 1]}};
}

void find_values(const SeriesSet *set, char *const *names, double operations_a_step, Founds *founds) {
    FOR_EACH (pointer, set->all) {
        const Series *series = *pointer;
        const char *name = names[series->slot.name];
        bool is_fill = text_equal(name, spool_operation_name(SPOOL_FILL));
        if (series->samples.count < 2 || (!series->is_kernel && !is_fill))
            continue;
        const Arguments *layout = &series->samples.items->arguments;
        AUTO_FREE ParameterType *types = parameter_types(name, layout);
        AUTO_FREE double *numbers = allocate(series->samples.count, sizeof *numbers);
        Reading reading = {set, series, .numbers = numbers};
        for (size_t i = is_fill; i < layout->count; i++) {
            if (argument_changes(&reading, layout->list[i], types[i], operations_a_step)) {
                PUSH(*founds, finding_of(&reading, i));
                break;
            }
        }
    }
}
