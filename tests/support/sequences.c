#include "support/sequences.h"

#include "common/text.h"

typedef struct {
    Strings words, names;
    long *visits; /* of each word */
    unsigned short seed[3];
    ARRAY(SpooledFrame) frames;
    uint32_t frame; /* of the launches that follow, or 0 */
    Sequence sequence;
} Reader;

static void add(Reader *reader, const char *name, unsigned flags, Token operations) {
    size_t symbol = strings_intern(&reader->names, name);
    if (symbol == reader->sequence.tokens.count)
        PUSH(reader->sequence.tokens,
             operations << TOKEN_OPERATIONS_SHIFT | symbol << TOKEN_NAME_SHIFT | TOKEN_ANY | flags);
    if (reader->frame)
        PUSH(reader->sequence.stacks, (KnownStack){reader->sequence.symbols.count, reader->frame});
    PUSH(reader->sequence.symbols, (Symbol)symbol);
}

static uint32_t frame_of(Reader *reader, const char *stack) {
    static char *const functions[] = {"main", "other"};
    uint32_t caller = 0;
    for (char *rest = (char *)stack; *rest;) {
        uint32_t line = (uint32_t)strtoul(rest + 1, &rest, 10), frame = 0;
        char *function = functions[*rest == '\''];
        rest += *rest == '\'';
        const SpooledFrame *known = reader->frames.items;
        while (frame < reader->frames.count &&
               (known[frame].record.id != caller || known[frame].record.place != line || known[frame].text != function))
            frame++;
        if (frame == reader->frames.count)
            PUSH(reader->frames, (SpooledFrame){{.id = caller, .place = line}, function});
        caller = frame + 1;
    }
    return caller;
}

static void act(Reader *reader, const char *word) {
    char name[64];
    snprintf(name, sizeof name, "%s", word);
    if (strchr(name, '?'))
        *strchr(name, '?') = (char)('0' + nrand48(reader->seed) % 10);
    if (text_equal(word, "upload") || text_equal(word, "pageable"))
        add(reader, word, TOKEN_UPLOADS, 1);
    else if (text_equal(word, "read"))
        add(reader, word, TOKEN_DOWNLOADS | TOKEN_WAITS, 1);
    else if (text_equal(word, "wait") || text_equal(word, "malloc"))
        add(reader, word, TOKEN_WAITS, 0);
    else if (text_equal(word, "fill") || text_starts(word, "mem"))
        add(reader, word, 0, 1);
    else if (text_starts(word, "graph:"))
        add(reader, word, TOKEN_GRAPH | TOKEN_HAS_KERNEL, strtoul(strchr(word, ':') + 1, NULL, 10));
    else if (text_starts(word, "at:"))
        reader->frame = frame_of(reader, strchr(word, ':'));
    else if (!strchr(word, ':') && !text_equal(word, "join"))
        add(reader, name, TOKEN_HAS_KERNEL, 1);
}

static long repeats_of(Reader *reader, size_t at) {
    const char *word = reader->words.items[at];
    long number = strtol(strchr(word, ':') ? strchr(word, ':') + 1 : word, NULL, 10), earlier = reader->visits[at]++;
    return text_starts(word, "every:")  ? (earlier + 1) % number == 0
           : text_starts(word, "grow:") ? 1 + earlier / number
           : strchr(word, '?')          ? nrand48(reader->seed) % (number + 1)
                                        : number;
}

/* Gives the position of the bracket that ends these words. */
static size_t read_words(Reader *reader, size_t at, bool acts) { /* NOLINT(misc-no-recursion) */
    for (; at < reader->words.count && !text_equal(reader->words.items[at], ")"); at++) {
        if (strchr(reader->words.items[at], '(')) {
            for (long left = acts ? repeats_of(reader, at) : 0; left > 0; left--)
                read_words(reader, at + 1, true);
            at = read_words(reader, at + 1, false);
        } else if (acts) {
            act(reader, reader->words.items[at]);
        }
    }
    return at;
}

Sequence sequence_of(const char *script, unsigned short seed) {
    Reader reader = {strings_split(script, " "), .seed = {0x330e, seed, seed}, .sequence.has_ends = true};
    reader.visits = allocate(reader.words.count, sizeof *reader.visits);
    read_words(&reader, 0, true);
    free(reader.visits);
    strings_free(&reader.words);
    strings_free(&reader.names);
    reader.sequence.frames = reader.frames.items;
    return reader.sequence;
}

void sequence_free(Sequence *sequence) {
    free(sequence->symbols.items);
    free(sequence->tokens.items);
    free(sequence->stacks.items);
    free((void *)sequence->frames);
}
