#include "trace/collector/kernel_aliases.h"

#include "trace/spool.h"

/* Records come a fraction of a second after their launches, so only the latest of those are kept. */
enum { KEPT_LAUNCHES = 1 << 16 };

typedef struct {
    uint32_t correlation, name; /* from which on; and 0 for none */
} Alias;

static Alias launches[KEPT_LAUNCHES], aliases[SPOOL_MAX_NAMES];

void aliases_note_launch(uint32_t correlation, uint32_t true_name) {
    launches[correlation % KEPT_LAUNCHES] = (Alias){correlation, true_name};
}

uint32_t aliases_true_name(uint32_t correlation, uint32_t recorded_name) {
    if (!correlation || recorded_name >= SPOOL_MAX_NAMES)
        return recorded_name;
    Alias seen = launches[correlation % KEPT_LAUNCHES], *alias = &aliases[recorded_name];
    if (seen.correlation == correlation && (!alias->correlation || alias->name != seen.name))
        *alias = seen;
    return alias->correlation && correlation >= alias->correlation ? alias->name : recorded_name;
}
