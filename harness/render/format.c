#include "render/format.h"

#include "common/homes.h"

#include <math.h>

char *format_figure(double value) {
    if (isnan(value))
        return text_copy("-");
    double size = fabs(value);
    int decimals = size >= 99.95 ? 0 : size >= 9.995 ? 1 : size >= 0.9995 || size == 0 ? 2 : size >= 0.00995 ? 3 : 4;
    return text_format("%.*f", decimals, value);
}

char *format_duration(double ns) {
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    for (; fabs(ns) >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        ns /= 1000;
    return isnan(ns) ? format_figure(ns) : text_format("%s %s", figure_text(ns), units[unit]);
}

char *format_ratio(Estimate ratio) {
    const char *interval = isnan(ratio.low) ? "" : phrase(" [%s, %s]", figure_text(ratio.low), figure_text(ratio.high));
    return isnan(ratio.centre) ? format_figure(NAN) : text_format("%sx%s", figure_text(ratio.centre), interval);
}

char *format_error(double relative) {
    return isnan(relative) ? text_copy("-") : relative == 0 ? text_copy("0") : text_format("%.0e", relative);
}

char *format_change(double logarithm) {
    return isnan(logarithm) ? text_copy("-") : text_format("%+.1f%%", 100 * expm1(logarithm));
}

double rounded_count(double mean) {
    double scale = mean > 0 && mean < 0.1 ? pow(10, 1 - floor(log10(mean))) : 100;
    return round(mean * scale) / scale;
}

const char *figure_text(double value) {
    return phrase_of(format_figure(value));
}

const char *time_phrase(double ns) {
    return phrase_of(format_duration(ns));
}

const char *count_phrase(double count, const char *one, const char *many) {
    return phrase("%.0f %s", count, count == 1 ? one : many);
}

char *displayable(const char *text) {
    AUTO_FREE char *shared = without_homes(text);
    return printable(shared);
}
