/* Small additions to Jansson. */
#pragma once

#include <jansson.h>

/* A JSON string of text from outside, without home folders. It may be cut mid-character, or not be UTF-8 at all. */
json_t *json_text(const char *text);

json_t *json_figure(double value); /* null for what JSON cannot hold */

const char *json_field_text(const json_t *object, const char *field); /* "" if it is not there */
long json_field_long(const json_t *object, const char *field);

/* Jansson reports a lack of memory as a syntax error, or drops a value. After this it ends the program instead. */
void json_exit_without_memory(void);

void json_write(FILE *out, json_t *value, size_t flags); /* takes the reference */
