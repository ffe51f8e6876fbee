/* The plans that copy each record in, encode it on the GPU and copy it out. */
#include "encoder/extension.h"
#include "encoder/launches.h"
#include "encoder/plans.h"
#include "encoder/test_records.h"

static const Field *upload_twiddles(lt_job *job, int lg_record) {
    Field *storage = lt_state(job, TWIDDLE_BYTES(lg_record));
    if (storage)
        twiddles_compute(lg_record, storage);
    return lt_device_input(job, storage, TWIDDLE_BYTES(lg_record));
}

static EncoderLane allocate_lane(lt_job *job, int k, Twiddles twiddles) {
    int lg_record = twiddles.lg_record;
    size_t buckets = (size_t)STORED_TABLES * BUCKET_COUNT(k);
    size_t count_bytes = buckets * COUNT_STRIDE * sizeof(uint32_t), candidate_bytes = 2 * sizeof(uint64_t) << lg_record;
    size_t answered_bytes = (RECORD_BITMAP_BYTES(lg_record) + 31) / 32 * 32; /* keeps the output aligned */
    EncoderLane lane = {.twiddles = twiddles, .tables.k = k};
    lane.input = lt_device_output(job, RECORD_INPUT_BYTES(lg_record));
    lane.parity = lt_device_output(job, sizeof(Field) << lg_record);
    lane.tables.entries = lt_device_output(job, buckets * SLOTS * sizeof(Entry));
    if (meta_spills(k, 4))
        lane.tables.spill = lt_device_output(job, buckets * SLOTS);
    size_t output_at = count_bytes + candidate_bytes + answered_bytes;
    char *block = lt_device_output(job, output_at + RECORD_OUTPUT_BYTES(lg_record));
    if (block) {
        lane.counts = (void *)block;
        lane.candidates = (void *)(block + count_bytes);
        lane.answered = (void *)(block + count_bytes + candidate_bytes);
        lane.output = (void *)(block + output_at);
    }
    return lane;
}

static void add_split_stages(lt_job *job, const EncoderLane *lane) {
    lt_add_fill(job, lane->counts, 0, CLEARED_BYTES(*lane));
    lt_kernel launches[MAX_SPLIT_LAUNCHES];
    int count = encoder_split_launches(lane->tables.k, lane->twiddles.lg_record, launches);
    for (int i = 0; i < count; i++)
        lt_add_kernel(job, launches[i], lane, sizeof *lane);
}

static void add_cooperative_stages(lt_job *job, const EncoderLane *lane) {
    lt_add_kernel(job, encoder_cooperative_launch(lane->tables.k, lane->twiddles.lg_record), lane, sizeof *lane);
}

typedef void (*AddStages)(lt_job *job, const EncoderLane *lane);

static void add_record(lt_job *job, int k, Twiddles twiddles, AddStages add_stages, const RecordInput *input,
                       RecordOutput *output) {
    EncoderLane lane = allocate_lane(job, k, twiddles);
    if (!lt_ok(job))
        return;
    lt_begin_lane(job);
    lt_add_copy(job, (void *)lane.input, input, RECORD_INPUT_BYTES(twiddles.lg_record));
    add_stages(job, &lane);
    lt_add_copy(job, output, lane.output, RECORD_OUTPUT_BYTES(twiddles.lg_record));
}

static void build(lt_job *job, AddStages add_stages) {
    const TestRecords *records = test_records_create(job);
    const Field *twiddles = records ? upload_twiddles(job, records->lg_record) : NULL;
    for (long i = 0; twiddles && i < records->count; i++)
        add_record(job, records->k, twiddles_in(twiddles, records->lg_record), add_stages, records->inputs[i],
                   records->outputs[i]);
}

void encoder_plan_record(lt_job *job, int k, int lg_record, const RecordInput *input, RecordOutput *output) {
    const Field *twiddles = upload_twiddles(job, lg_record);
    if (twiddles)
        add_record(job, k, twiddles_in(twiddles, lg_record), add_split_stages, input, output);
}

void encoder_build_split(lt_job *job) {
    build(job, add_split_stages);
}

void encoder_build_cooperative(lt_job *job) {
    build(job, add_cooperative_stages);
}

/* A lane for each batch, with a fill and a kernel. */
static void build_in_batches(lt_job *job, int batch_size) {
    const TestRecords *records = test_records_create(job);
    const Field *twiddles = records ? upload_twiddles(job, records->lg_record) : NULL;
    for (long first = 0; twiddles && first < records->count; first += batch_size) {
        size_t progress_bytes = (size_t)batch_size * sizeof(QueueProgress);
        EncoderBatch batch = {.progress = lt_device_output(job, progress_bytes), .count = batch_size};
        for (int i = 0; i < batch_size; i++)
            batch.records[i] = (QueuedRecord){allocate_lane(job, records->k, twiddles_in(twiddles, records->lg_record)),
                                              records->inputs[first + i], records->outputs[first + i]};
        if (!lt_ok(job))
            return;
        lt_kernel kernel = encoder_fused_launch(&batch, lt_gpu(job).sm_count);
        lt_begin_lane(job);
        lt_add_fill(job, batch.progress, 0, progress_bytes);
        lt_add_kernel(job, kernel, &batch, sizeof batch);
    }
}

void encoder_build_fused(lt_job *job) {
    build_in_batches(job, 1);
}

void encoder_build_pipelined(lt_job *job) {
    build_in_batches(job, (int)lt_value(job, "records"));
}
