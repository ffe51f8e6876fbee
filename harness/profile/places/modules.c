#include "profile/places/modules.h"

#include "analysis/sites.h"
#include "profile/places/places.h"

Strings modules_of(const Results *results, const FrameRow *stack) {
    Strings modules = {0};
    for (; (stack = innermost(results, stack, MODULE_FRAME)); stack = caller_of(results, stack)) {
        AUTO_FREE char *name = pattern_of(stack->file);
        PUSH(modules, *name ? text_format("%s (%s)", name, stack->function) : text_copy(stack->function));
    }
    for (size_t i = 0; i < modules.count / 2; i++) {
        char *inner = modules.items[i];
        modules.items[i] = modules.items[modules.count - 1 - i];
        modules.items[modules.count - 1 - i] = inner;
    }
    return modules;
}
