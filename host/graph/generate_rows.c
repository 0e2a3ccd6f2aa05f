#include "graph/generate_rows.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>

#include "backend/device.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "io/edge_writer.h"
#include "io/text_sink.h"

enum {
    CHUNK_ROWS = 1 << 14,
    CHUNK_BYTES = CHUNK_ROWS * (sizeof "4294967295\t4294967295\n" - 1),
    CHUNKS_PER_PROGRESS = 64 /* more threads than this would have nothing to do */
};

/* Text is built from its end, which spares counting digits. Returns the new start. */
static char *prepend_field(char *text, uint32_t number, char ending) {
    *--text = ending;
    do *--text = (char)('0' + number % 10);
    while (number /= 10);
    return text;
}

static const char *format_chunk(const generated_rows *rows, uint64_t first, char *end) {
    char *text = end;
    for (uint64_t next = rows->count - first < CHUNK_ROWS ? rows->count : first + CHUNK_ROWS; next > first;
         next--) {
        const edge_ends row = rows->row(rows->law, next - 1);
        text = prepend_field(prepend_field(text, row.target, '\n'), row.source, '\t');
    }
    return text;
}

/* While one thread writes its chunk, the others format theirs. */
static gembed_status write_chunks(const generated_rows *rows, uint64_t first, uint64_t end, uint32_t threads,
                                  char *buffers, const text_sink *sink, gembed_error *err) {
    gembed_status status = GEMBED_OK;
#pragma omp parallel for ordered schedule(dynamic) num_threads(threads)
    for (uint64_t position = first; position < end; position += CHUNK_ROWS) {
        char *buffer_end = buffers + (size_t)(omp_get_thread_num() + 1) * CHUNK_BYTES;
        const char *text = format_chunk(rows, position, buffer_end);
#pragma omp ordered
        if (status == GEMBED_OK) status = text_sink_write(sink, text, (size_t)(buffer_end - text), err);
    }
    return status;
}

static gembed_status write_rows(const generated_rows *rows, const output_file *file, uint32_t most_threads,
                                const gembed_monitor *monitor, gembed_error *err) {
    const uint64_t round = (uint64_t)CHUNKS_PER_PROGRESS * CHUNK_ROWS;
    const uint32_t threads =
        (uint32_t)fmin(fmin(most_threads, CHUNKS_PER_PROGRESS), ceil((double)rows->count / CHUNK_ROWS));
    char *buffers = allocate(threads, CHUNK_BYTES);
    if (!buffers) return OUT_OF_MEMORY(err, "an output file");
    const double started = clock_seconds();
    gembed_progress progress = {"writing", rows->unit, 0, rows->count, 0, (double)NAN};
    text_sink sink = {0};
    gembed_status status = text_sink_open(&sink, file, err);
    while (status == GEMBED_OK && progress.done < rows->count) {
        const uint64_t first = progress.done;
        progress.done = rows->count - first < round ? rows->count : first + round;
        status = write_chunks(rows, first, progress.done, threads, buffers, &sink, err);
        progress.seconds = clock_seconds() - started;
        if (status == GEMBED_OK) status = monitor_progress(monitor, &progress, err);
    }
    free(buffers);
    return text_sink_close(&sink, status, err);
}

gembed_status write_generated(const generated_rows *edges, const generated_rows *labels, int32_t threads,
                              const gembed_monitor *monitor, gembed_error *err) {
    if (labels && outputs_coincide(edges->path, labels->path))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "the edges and the labels need a file each; name another with -o or --labels");
    const generated_rows *contents[] = {edges, labels};
    const size_t count = labels ? 2 : 1;
    output_file files[2] = {0};
    device cpu;
    gembed_status status = device_choose("cpu", threads, false, monitor, &cpu, err);
    for (size_t i = 0; status == GEMBED_OK && i < count; i++)
        status = edge_writer_check_path(contents[i]->path, err);
    for (size_t i = 0; status == GEMBED_OK && i < count; i++)
        status = output_file_open(&files[i], contents[i]->path, err);
    for (size_t i = 0; status == GEMBED_OK && i < count; i++)
        status = write_rows(contents[i], &files[i], cpu.settings.threads, monitor, err);
    if (status == GEMBED_OK) status = output_files_commit(files, count, err);
    for (size_t i = 0; i < count; i++) output_file_close(&files[i]);
    return status;
}
