#include "encoder/hash.h"

#include "encoder/blake3.h"

#include <stdio.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "words are read from memory as they lie");

enum { BLOCK_BYTES = 64, CHUNK_BYTES = 1024 };

static void compress(uint32_t state[8], const uint32_t block[16], uint64_t counter, size_t length, uint32_t flags) {
    blake3_compress(state, block, counter, (uint32_t)length, flags);
}

static void hash_chunk(const uint8_t *bytes, size_t length, uint64_t chunk, uint32_t root, uint32_t state[8]) {
    blake3_initial(state);
    size_t at = 0;
    do {
        uint32_t block[16] = {0};
        size_t size = length - at < BLOCK_BYTES ? length - at : BLOCK_BYTES;
        memcpy(block, bytes + at, size);
        compress(state, block, chunk, size,
                 (at == 0 ? BLAKE3_CHUNK_START : 0) | (at + size == length ? BLAKE3_CHUNK_END | root : 0));
        at += size;
    } while (at < length);
}

/* The left subtree takes the largest power of two of chunks that leaves something for the right. */
static void hash_tree(const uint8_t *bytes, size_t length, uint64_t first_chunk, uint32_t root, uint32_t state[8]) {
    if (length <= CHUNK_BYTES) {
        hash_chunk(bytes, length, first_chunk, root, state);
        return;
    }
    size_t left = CHUNK_BYTES;
    while (2 * left < length)
        left *= 2;
    uint32_t children[16];
    hash_tree(bytes, left, first_chunk, 0, children);
    hash_tree(bytes + left, length - left, first_chunk + left / CHUNK_BYTES, 0, children + 8);
    blake3_initial(state);
    compress(state, children, 0, BLOCK_BYTES, BLAKE3_PARENT | root);
}

void hash_bytes(const void *message, size_t length, void *digest) {
    uint32_t state[8];
    hash_tree(message, length, 0, BLAKE3_ROOT, state);
    memcpy(digest, state, HASH_BYTES);
}

void hash_to_hex(const void *message, size_t length, char hex[HASH_HEX_BYTES]) {
    uint8_t digest[HASH_BYTES];
    hash_bytes(message, length, digest);
    for (size_t i = 0; i < HASH_BYTES; i++)
        snprintf(hex + 2 * i, 3, "%02x", digest[i]);
}
