/* Small operations on sequences of tokens. */
#include "profile/events/tokens.h"

static int compare_tokens(const void *a, const void *b) {
    return ORDER(*(const Token *)a, *(const Token *)b);
}

Tokens tokens_copy(Tokens tokens) {
    Tokens copy = {allocate(tokens.count, sizeof(Token)), 0, tokens.count};
    FOR_EACH (token, tokens)
        copy.items[copy.count++] = *token;
    return copy;
}

Tokens tokens_distinct(Tokens tokens) {
    AUTO_FREE Tokens sorted = tokens_copy(tokens);
    SORT(sorted, compare_tokens);
    Tokens distinct = {0};
    FOR_EACH (token, sorted)
        if (token == sorted.items || *token != token[-1])
            PUSH(distinct, *token);
    return distinct;
}

size_t tokens_find(Tokens distinct, Token token) {
    const Token *found =
        distinct.count ? bsearch(&token, distinct.items, distinct.count, sizeof token, compare_tokens) : NULL;
    return found ? (size_t)(found - distinct.items) : distinct.count;
}

size_t tokens_with(Tokens tokens, unsigned flags) {
    size_t count = 0;
    FOR_EACH (token, tokens)
        count += (*token & flags) != 0;
    return count;
}

size_t tokens_operations(Tokens tokens) {
    size_t count = 0;
    FOR_EACH (token, tokens)
        count += token_operations(*token);
    return count;
}
