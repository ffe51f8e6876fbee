/* `launchtax encode` and `launchtax decode`: options and files. */
#include "codec.h"
#include "common/batch.h"
#include "common/clock.h"
#include "common/files.h"
#include "common/interrupt.h"
#include "common/options.h"
#include "parallel.h"
#include "writer.h"

#include <strings.h>
#include <unistd.h>

static const Help encode_help = {
    "encode",
    "PIECES -o SECTOR --public-key HEX --sector-index N --history-size N",
    "Turns a file of up to 1,000 pieces, laid end to end, into a sector and SECTOR.summary, on all GPUs or else the "
    "CPU.\n"
    "The bytes are those of the Autonomys farmer's release mainnet-2026-jun-14. This is no farmer.",
    "  launchtax encode pieces.bin -o sector.bin --public-key $KEY --sector-index 7 --history-size 1234\n"
    "  launchtax encode --generate 4 pieces.bin -o sector.bin --public-key $KEY --sector-index 0 --history-size 1\n",
};

static const Help decode_help = {
    "decode",
    "SECTOR -o PIECES --public-key HEX",
    "Gives back the pieces of a sector, and checks every checksum. It reads SECTOR.summary too.",
    "  launchtax decode sector.bin -o pieces.bin --public-key $KEY\n",
};

typedef struct {
    const char *input, *output, *public_key, *gpus;
    long k, lg_record, index, history_size, generate;
    bool times;
    CrewOptions crew;
} Request;

static bool parse_key(const char *text, uint8_t key[32], Error *error) {
    text += strspn(text, " \t");
    text += strncasecmp(text, "0x", 2) == 0 ? 2 : 0;
    size_t digits = strspn(text, "0123456789abcdefABCDEF");
    if (digits != 64 || text[digits + strspn(text + digits, " \t\r\n")])
        return failure(error, STATUS_USAGE, "--public-key takes 64 hexadecimal digits, and this starts with %zu",
                       digits);
    for (size_t i = 0; i < 32; i++)
        key[i] = (uint8_t)strtoul((char[]){text[2 * i], text[2 * i + 1], '\0'}, NULL, 16);
    return true;
}

static bool choose_gpus(const char *text, CrewOptions *crew, Error *error) {
    if (text && gpu_list_is_none(text))
        return true;
    char why[sizeof error->message];
    int count = crew_count_gpus(crew, why, sizeof why);
    if (count > 0)
        return gpu_list_parse(text ? text : "all", count, &crew->gpus, error);
    return (!text && count == 0) ||
           failure(error, STATUS_UNMEASURED, "no GPU can be used: %s; --cuda-gpus none encodes on the CPU", why);
}

/* Until this is done, an interrupt ends the process, since a driver that stalls would not let it stop. */
static bool choose_crew(Request *request, bool encoding, Error *error) {
    CrewOptions *crew = &request->crew;
    if (encoding && !choose_gpus(request->gpus, crew, error))
        return false;
    if (crew->cpu_threads < 0)
        crew->cpu_threads = crew->gpus.count ? 0 : allowed_cores();
    interrupt_install();
    return crew->cpu_threads || crew->gpus.count ||
           failure(error, STATUS_USAGE, "with no GPU at work, --cpu-sector-encoding-concurrency must be 1 or more");
}

static void print_encoded(const Request *request, const SectorId *id, int64_t encoding_ns, int64_t storing_ns) {
    AUTO_STRINGS Strings workers = {0};
    FOR_EACH (gpu, request->crew.gpus)
        PUSH(workers, text_format("GPU %d", *gpu));
    long threads = request->crew.cpu_threads < id->piece_count ? request->crew.cpu_threads : id->piece_count;
    if (threads)
        PUSH(workers, text_format("%ld CPU encoder%s", threads, threads == 1 ? "" : "s"));
    AUTO_FREE char *names = strings_join(&workers, ", ");
    print_line(stdout, "Encoded %u pieces into %s: %.2f s on %s, and %.2f s more to reach the disk", id->piece_count,
               request->output, (double)encoding_ns / NS_PER_S, names, (double)storing_ns / NS_PER_S);
}

/* The sector comes last, so that it never stands without its summary, or the pieces that are to be saved. */
static void encode_pieces(const Request *request, const SectorId *id, Pieces *pieces, const Draft *saved_pieces,
                          const char *summary_path, Error *error) {
    SectorLayout layout = sector_layout(id);
    AUTO_FREE uint8_t *summary = allocate(layout.summary_bytes, 1);
    AUTO(draft_close) Draft sector;
    Stages *stages = request->crew.stages;
    int64_t start_ns = clock_now_ns();
    if (request->generate)
        pieces_start_loading(pieces, stages); /* only now, so that all the work on them counts */
    if (!draft_open(&sector, request->output, layout.sector_bytes, error))
        return;
    stages_note(stages, PAGES, start_ns);
    Writer writer;
    writer_start(&writer, &sector, stages);
    bool encoded =
        sector_encode(id, &request->crew, pieces, (SectorOutput){writer.bytes, summary, &writer.finished_bytes}, error);
    int64_t encoded_ns = clock_now_ns();
    if (!writer_stop(&writer, error) || !encoded || !draft_flush(&sector, error) ||
        (saved_pieces && !draft_publish(saved_pieces, error)) ||
        !file_publish(summary_path, summary, layout.summary_bytes, FILE_NEW, error) || !draft_publish(&sector, error))
        return;
    int64_t stored_ns = stages_note(stages, WRITING, encoded_ns);
    if (!request->crew.quiet)
        print_encoded(request, id, encoded_ns - start_ns, stored_ns - encoded_ns);
    if (request->times)
        stages_print(stages);
}

static bool can_save_pieces(const Request *request, const char *summary_path, Error *error) {
    return is_free(request->input, error) &&
           (!(same_path(request->input, request->output) || same_path(request->input, summary_path)) ||
            failure(error, STATUS_USAGE, "%s is named for two files; choose another name", request->input));
}

/* The driver starts while the pieces are read. */
static void encode_file(Request *request, SectorId *id, const char *summary_path, Error *error) {
    AUTO(pieces_close) Pieces pieces = {0};
    if (!pieces_open(&pieces, request->input, id, error))
        return;
    pieces_start_loading(&pieces, request->crew.stages);
    if (choose_crew(request, true, error))
        encode_pieces(request, id, &pieces, NULL, summary_path, error);
}

/* The pieces go to the disk first, where a lack of room shows before the work, but get their name only after it. */
static void encode_generated(Request *request, SectorId *id, const char *summary_path, Error *error) {
    if ((request->input && !can_save_pieces(request, summary_path, error)) || !choose_crew(request, true, error))
        return;
    AUTO(pieces_close) Pieces pieces = {0};
    id->piece_count = (uint16_t)request->generate;
    pieces_generate(&pieces, id);
    AUTO(draft_close) Draft saved = {0};
    if (request->input && draft_open(&saved, request->input, pieces.count * pieces.layout.piece_bytes, error)) {
        memcpy(saved.bytes, pieces.bytes, saved.size);
        draft_flush(&saved, error);
    }
    if (error->status == STATUS_OK)
        encode_pieces(request, id, &pieces, request->input ? &saved : NULL, summary_path, error);
}

static void encode(Request *request, SectorId *id, Error *error) {
    AUTO_FREE char *summary_path = text_format("%s.summary", request->output);
    if (is_free(summary_path, error))
        (request->generate ? encode_generated : encode_file)(request, id, summary_path, error);
}

static void decode(Request *request, SectorId *id, Error *error) {
    if (!choose_crew(request, false, error))
        return;
    AUTO_FREE char *summary_path = text_format("%s.summary", request->input);
    size_t size = 0;
    AUTO_FREE uint8_t *summary = read_file(summary_path, sector_layout(id).summary_bytes, &size, error), *sector = NULL;
    if (summary && error->status == STATUS_OK && summary_read(summary, size, id, error))
        sector = read_file(request->input, sector_layout(id).sector_bytes, &size, error);
    SectorLayout layout = sector_layout(id);
    if (sector && size < layout.sector_bytes)
        error_set(error, STATUS_USAGE, "%s is truncated: it has %zu of %zu bytes", request->input, size,
                  layout.sector_bytes);
    if (!sector || error->status != STATUS_OK)
        return;
    AUTO(draft_close) Draft pieces;
    if (draft_open(&pieces, request->output, id->piece_count * layout.piece_bytes, error) &&
        sector_decode(id, &request->crew, sector, summary, pieces.bytes, error) && draft_flush(&pieces, error) &&
        draft_publish(&pieces, error) && !request->crew.quiet)
        print_line(stdout, "Decoded %u pieces into %s", id->piece_count, request->output);
}

static void carry_out(Request *request, bool encoding, size_t operands, Error *error) {
    const char *missing = !request->output                                                       ? "-o"
                          : !request->public_key                                                 ? "--public-key"
                          : encoding && request->index < 0                                       ? "--sector-index"
                          : encoding && request->history_size < 0                                ? "--history-size"
                          : operands > 1 || !(request->input || (encoding && request->generate)) ? "one input file"
                                                                                                 : NULL;
    if (missing) {
        error_set(error, STATUS_USAGE, "%s needs %s", encoding ? "encode" : "decode", missing);
        return;
    }
    SectorId id = {(int)request->k, (int)request->lg_record, .index = (uint16_t)request->index,
                   .history_size = (uint64_t)request->history_size};
    if (parse_key(request->public_key, id.public_key, error) && is_free(request->output, error))
        (encoding ? encode : decode)(request, &id, error);
}

int main(int argc, char **argv) {
    if (argc < 2 || (strcasecmp(argv[1], "encode") != 0 && strcasecmp(argv[1], "decode") != 0)) {
        fputs("usage: launchtax encode|decode --help\n", stderr);
        return STATUS_USAGE;
    }
    bool encoding = strcasecmp(argv[1], "encode") == 0;
    Stages stages = {PTHREAD_MUTEX_INITIALIZER, clock_now_ns()};
    Request request = {.k = MAINNET_K,
                       .lg_record = MAINNET_LG_RECORD,
                       .index = -1,
                       .history_size = -1,
                       .crew = {.cpu_threads = -1, .stall_s = 60, .stages = &stages}};
    enum { SHARED_OPTIONS = 5 };
    Option options[] = {
        {"output", 'o', "FILE", "a new file", .text = &request.output},
        {"public-key", 0, "HEX", "the farmer's, in 64 digits", .text = &request.public_key},
        {"k", 0, "K", "the tables' size (default: 20, as on mainnet)", .number = &request.k, .min = MIN_K,
         .max = MAX_K},
        {"cpu-sector-encoding-concurrency", 0, "N", "CPU encoders (default: one a core, or none beside a GPU)",
         .number = &request.crew.cpu_threads, .min = 0, .max = 1024},
        {"quiet", 'q', NULL, "print no progress", .flag = &request.crew.quiet},
        {"sector-index", 0, "N", "the sector's number", .number = &request.index, .min = 0, .max = UINT16_MAX},
        {"history-size", 0, "N", "the chain's, in segments", .number = &request.history_size, .min = 0, .max = 1e18},
        {"lg-record", 0, "L", "a record has 2^L chunks (default: 15)", .number = &request.lg_record,
         .min = MIN_LG_RECORD, .max = MAX_LG_RECORD},
        {"cuda-gpus", 0, "LIST", "the GPUs to encode on, as 0,1,3 or none (default: all)", .text = &request.gpus},
        {"timeout", 0, "SECONDS", "give up on a GPU that is silent for this long (default: 60)",
         .number = &request.crew.stall_s, .min = 1, .max = 86400},
        {"generate", 0, "N", "make N test pieces, and save them as PIECES if that is given",
         .number = &request.generate, .min = 1, .max = MAX_PIECES},
        {"times", 0, NULL, "print when each stage was at work", .flag = &request.times},
        {0},
    };
    if (!encoding)
        options[SHARED_OPTIONS] = (Option){0}; /* the summary holds the rest */
    Error error = {0};
    AUTO_STRINGS Strings operands = {0};
    if (options_parse(argc - 1, argv + 1, options, encoding ? &encode_help : &decode_help, &operands, &error)) {
        request.input = operands.count ? operands.items[0] : NULL;
        interrupt_ends_process();
        batch_begin();
        carry_out(&request, encoding, operands.count, &error);
        batch_end(error.status == STATUS_OK);
    }
    if (error.status != STATUS_OK)
        print_line(stderr, "launchtax: %s", error.message);
    free(request.crew.gpus.items);
    return (int)error.status;
}
