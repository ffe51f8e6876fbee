#include "writer.h"

#include "common/clock.h"
#include "pages.h"

#include <stdlib.h>
#include <unistd.h>

enum { RUN_BYTES = 2 << 20 };

static void follow(void *context) {
    Writer *writer = context;
    while (writer->error.status == STATUS_OK) {
        bool stopping = writer->stopping;
        size_t sent = writer->sent_bytes, waiting = writer->finished_bytes - sent;
        if (!waiting && stopping)
            return;
        if (!waiting) {
            usleep(POLL_US);
            continue;
        }
        int64_t start_ns = clock_now_ns();
        size_t count = waiting < RUN_BYTES ? waiting : RUN_BYTES;
        draft_send(writer->draft, sent, writer->bytes + sent, count, &writer->error);
        stages_note(writer->stages, WRITING, start_ns);
        writer->sent_bytes += count;
    }
}

void writer_start(Writer *writer, const Draft *draft, Stages *stages) {
    *writer = (Writer){draft, stages, allocate_huge(draft->size)};
    background_start(&writer->thread, follow, writer);
}

bool writer_stop(Writer *writer, Error *error) {
    writer->stopping = true;
    background_join(&writer->thread);
    follow(writer); /* in case there was no thread */
    free(writer->bytes);
    return writer->error.status == STATUS_OK || failure(error, writer->error.status, "%s", writer->error.message);
}
