#include "stand_in/scripted_arguments.h"

#include "common/text.h"

#include <math.h>

/* As a float, each of the last two is of ordinary size. */
static const uint64_t HOST_ADDRESS = 0x550000000000;
static const uint32_t HEAP = 0x3c000000, CLOCK = 0x30000000;

#define PUT(Type, value) (memcpy(place, &(Type){(Type)(value)}, sizeof(Type)), sizeof(Type))

/* Gives its size. */
static size_t put_field(char *place, const char *field, long visit, unsigned short *seed) {
    static uint64_t drawn;
    char *rest = NULL, digits[8];
    double start = strtod(field + 1, &rest), change = *rest == ':' ? strtod(rest + 1, &rest) : 0;
    double visits = (double)(*rest == ':' ? visit % strtol(rest + 1, NULL, 10) : visit - 1);
    if (text_equal(field, "stale"))
        return PUT(uint32_t, HEAP + 16 * (uint32_t)(nrand48(seed) % 100000));
    if (text_equal(field, "clock"))
        return PUT(uint32_t, CLOCK + cupti_advance(0) % (CLOCK / 2));
    if (text_equal(field, "text")) {
        snprintf(digits, sizeof digits, "%04d", (int)(visit % 10000));
        memcpy(place, (char[]){digits[3], digits[2], digits[1], '9'}, sizeof(uint32_t));
        return sizeof(uint32_t);
    }
    switch (*field) {
    case 'f':
        return PUT(float, start *pow(change, visits));
    case 'd':
        return PUT(double, start *pow(change, visits));
    case 's':
        return PUT(float, visit <= 400 ? start : change);
    case 'i':
        return PUT(int32_t, start + change * visits);
    case 'p':
    case 'h':
        return PUT(uint64_t, (*field == 'p' ? FIRST_GPU_ADDRESS : HOST_ADDRESS) + (uint64_t)(start + change * visits));
    case 'r':
        drawn = FIRST_GPU_ADDRESS + 512 * (uint64_t)(nrand48(seed) % (long)start);
        return PUT(uint64_t, drawn);
    case 'n':
        return PUT(uint64_t, drawn + (uint64_t)start);
    default:
        memset(place, 0, (size_t)start);
        return (size_t)start;
    }
}

void arguments_from_words(ScriptedArguments *arguments, const char *words, long visit, unsigned short *seed) {
    AUTO_STRINGS Strings each = strings_split(words, ",");
    arguments->layout = (KernelLayout){each.count};
    for (size_t i = 0; i < each.count; i++) {
        AUTO_STRINGS Strings fields = strings_split(each.items[i], "+");
        arguments->pointers[i] = arguments->values[i];
        FOR_EACH (field, fields)
            arguments->layout.sizes[i] +=
                put_field((char *)arguments->values[i] + arguments->layout.sizes[i], *field, visit, seed);
    }
}
