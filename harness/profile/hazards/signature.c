#include "profile/hazards/signature.h"

#include "render/kernel_names.h"

static bool has_only_words(const char *type, const char *const *words, size_t count) {
    AUTO_STRINGS Strings parts = strings_split(type, " ");
    size_t known = 0;
    FOR_EACH (part, parts)
        for (size_t i = 0; i < count; i++)
            known += text_equal(*part, words[i]);
    return parts.count && known == parts.count;
}

static ParameterType type_named(const char *type) {
    static const char *const reals[] = {"float", "double"};
    static const char *const wholes[] = {"bool", "char", "short", "int", "long", "signed", "unsigned"};
    if ((*type && type[strlen(type) - 1] == '*') || text_equal(type, "at::PhiloxCudaState"))
        return PARAMETER_POINTER;
    return has_only_words(type, reals, COUNT_OF(reals))     ? PARAMETER_REAL
           : has_only_words(type, wholes, COUNT_OF(wholes)) ? PARAMETER_WHOLE
                                                            : PARAMETER_STRUCT;
}

/* From the last to the first. */
static Strings types_in(char *signature) {
    Strings types = {0};
    char *at = strrchr(signature, ')');
    if (at)
        *at = '\0';
    for (int depth = 0; at && depth >= 0 && at > signature;) {
        at--;
        depth += (strchr(")>]}", *at) != NULL) - (strchr("(<[{", *at) != NULL);
        if (depth < 0 || (depth == 0 && *at == ',')) {
            strings_add(&types, at + 1 + (at[1] == ' '));
            *at = '\0';
        }
    }
    return types;
}

ParameterType *parameter_types(const char *kernel, const Arguments *arguments) {
    ParameterType *types = allocate(arguments->count, sizeof *types);
    AUTO_FREE char *signature = demangled_name(kernel);
    bool names_doubles = signature && strstr(signature, "double");
    AUTO_STRINGS Strings names = signature ? types_in(signature) : (Strings){0};
    for (size_t i = 0; i < arguments->count; i++) {
        if (names.count == arguments->count)
            types[i] = type_named(names.items[names.count - 1 - i]);
        else if (!text_starts(kernel, "_Z") && arguments->list[i].size <= sizeof(uint64_t))
            types[i] = PARAMETER_PLAIN;
        if (types[i] == PARAMETER_STRUCT && names_doubles)
            types[i] = PARAMETER_STRUCT_OF_DOUBLES;
    }
    return types;
}
