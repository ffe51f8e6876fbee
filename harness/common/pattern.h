/* Patterns over case keys. */
#pragma once

#include "common/text.h"

/* As a glob over the whole key, or over its leading parts. */
bool key_matches(const char *pattern, const char *key);
bool key_selected(const Strings *patterns, const char *key); /* by any of them, or by there being none */
bool pattern_matches_any(const char *pattern, const Strings *keys);

/* If one matches no key, the error says what was probably meant. */
bool patterns_all_match(const Strings *patterns, const Strings *keys, Error *error);
