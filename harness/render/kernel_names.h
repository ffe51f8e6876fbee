/* Makes the names in a trace readable. */
#pragma once

/* A kernel's or call's name as people say it, without mangling, namespaces, parameters or version. The caller frees it.
 */
char *readable_name(const char *name);
char *whole_name(const char *name);     /* the same, however long it is */
char *demangled_name(const char *name); /* with all of its parts; or NULL if it is not mangled */

typedef char *NameForm(const char *name); /* one of those two */
