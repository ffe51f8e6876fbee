/* Figures as a page words them. */
#include "render/format.h"
#include "render/page.h"

#include <math.h>

const char *joined_text(Strings *parts, const char *separator) {
    char *text = strings_join(parts, separator);
    strings_free(parts);
    return phrase_of(text);
}

const char *listed_text(Strings *parts) {
    if (parts->count < 2)
        return joined_text(parts, "");
    const char *last = phrase_of(parts->items[--parts->count]);
    return phrase("%s and %s", joined_text(parts, ", "), last);
}

static const char *estimate_text(Estimate value, double unit, const char *symbol) {
    if (isnan(value.centre))
        return "not measured";
    const char *centre = phrase("%s%s", figure_text(value.centre / unit), symbol);
    return isnan(value.low)
               ? centre
               : phrase("%s (%s to %s)", centre, figure_text(value.low / unit), figure_text(value.high / unit));
}

const char *time_range_text(Estimate ns) {
    static const char *const symbols[] = {" µs", " ms", " s"};
    size_t index = 0;
    double unit = 1000;
    for (; fabs(ns.centre) >= 999.5 * unit && index + 1 < COUNT_OF(symbols); index++)
        unit *= 1000;
    return estimate_text(ns, unit, symbols[index]);
}

const char *time_text(double ns) {
    return time_range_text((Estimate){ns, NAN, NAN});
}

const char *ratio_text(Estimate ratio) {
    return estimate_text(ratio, 1, "×");
}

const char *clipped_text(const char *text, size_t characters) {
    const char *whole = phrase_of(displayable(text)), *end = whole;
    for (size_t seen = 0; *end; end++)
        if ((*end & 0xc0) != 0x80 && seen++ == characters)
            return phrase("%.*s…", (int)(end - whole), whole);
    return whole;
}
