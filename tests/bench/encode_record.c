/* Built as the CPU encoder is for users, without the sanitizers.
 *
 *   encode-record K LG_RECORD NUMBER
 *
 * encodes that test record on each path that this CPU has, and prints the path and the digests of the output. */
#include "common/memory.h"
#include "encoder/cpu_encoder.h"
#include "encoder/hash.h"

#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    int k = (int)strtol(argv[1], NULL, 10), lg_record = (int)strtol(argv[2], NULL, 10);
    CpuEncoder *encoder = allocated(cpu_encoder_create(k, lg_record));
    AUTO_FREE RecordInput *input = allocate(1, RECORD_INPUT_BYTES(lg_record));
    AUTO_FREE RecordOutput *output = allocate(1, RECORD_OUTPUT_BYTES(lg_record));
    char name[64], bitmap[HASH_HEX_BYTES], chunks[HASH_HEX_BYTES];
    hash_bytes(name, (size_t)snprintf(name, sizeof name, "vector-%d-%s", k, argv[3]), input->seed);
    hash_test_chunks(input->seed, (size_t)1 << lg_record, input->chunks);
    uint32_t faults = 0;
    for (size_t rank = 0; (encoder->path = cpu_path(rank)); rank++) {
        memset(output, 0xff, RECORD_OUTPUT_BYTES(lg_record));
        cpu_encode(encoder, input, output);
        hash_to_hex(RECORD_BITMAP(output, lg_record), RECORD_BITMAP_BYTES(lg_record), bitmap);
        hash_to_hex(output->chunks, sizeof(Chunk) << lg_record, chunks);
        printf("%s %s %s\n", encoder->path->name, bitmap, chunks);
        faults |= output->faults;
    }
    cpu_encoder_free(encoder);
    return faults != 0;
}
