/* Calls inflate, because gzread takes a damaged later member for the end of the file. */
#include "text/byte_source.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"

enum { BLOCK_BYTES = 128 << 10, GZIP_MAGIC_BYTES = 2, GZIP_WINDOW_BITS = 16 + MAX_WBITS };

static gembed_status cannot_read(const byte_source *source, gembed_error *err) {
    return FAILURE(err, GEMBED_ERROR_IO, "%s: cannot read: %s", source->name, strerror(errno));
}

static gembed_status report_progress(byte_source *source, gembed_error *err) {
    source->progress.seconds = clock_seconds() - source->start_time;
    return monitor_progress(source->monitor, &source->progress, err);
}

/* Reads at least `min` bytes unless the file ends. A signal gives the caller a chance to cancel. */
static gembed_status read_block(byte_source *source, size_t min, gembed_error *err) {
    if (source->text) {
        source->stream.next_in = (Bytef *)source->text;
        source->stream.avail_in = (uInt)strnlen(source->text, BLOCK_BYTES);
        source->text += source->stream.avail_in;
        return GEMBED_OK;
    }
    size_t filled = 0;
    while (filled < min && !source->file_ended) {
        ssize_t count = read(source->descriptor, source->block + filled, BLOCK_BYTES - filled);
        if (count < 0 && errno != EINTR) return cannot_read(source, err);
        source->file_ended = count == 0;
        if (count > 0) {
            filled += (size_t)count;
            source->progress.done += (uint64_t)count;
        }
        gembed_status status = report_progress(source, err);
        if (status != GEMBED_OK) return status;
    }
    source->stream.next_in = source->block;
    source->stream.avail_in = (uInt)filled;
    return GEMBED_OK;
}

gembed_status byte_source_open(byte_source *source, const char *path, const gembed_monitor *monitor,
                               gembed_error *err) {
    bool standard_input = strcmp(path, "-") == 0;
    *source = (byte_source){.name = standard_input ? "standard input" : path,
                            .monitor = monitor,
                            .progress = {.stage = "reading", .unit = "bytes", .loss = NAN},
                            .start_time = clock_seconds()};
    source->descriptor = standard_input ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (source->descriptor < 0) return cannot_read(source, err);
    source->owns_descriptor = !standard_input;
    struct stat facts;
    if (fstat(source->descriptor, &facts) == 0 && S_ISREG(facts.st_mode))
        source->progress.total = (uint64_t)facts.st_size;
    source->block = allocate(BLOCK_BYTES, 1);
    if (!source->block) return OUT_OF_MEMORY(err, "reading");
    gembed_status status = read_block(source, GZIP_MAGIC_BYTES, err);
    if (status != GEMBED_OK) return status;
    if (source->stream.avail_in < GZIP_MAGIC_BYTES ||
        memcmp(source->block, "\x1f\x8b", GZIP_MAGIC_BYTES) != 0)
        return GEMBED_OK;
    if (inflateInit2(&source->stream, GZIP_WINDOW_BITS) != Z_OK) return OUT_OF_MEMORY(err, "reading");
    source->gzipped = true;
    return GEMBED_OK;
}

void byte_source_of_text(byte_source *source, const char *name, const char *text) {
    *source = (byte_source){.name = name, .text = text};
}

static void copy_some(z_stream *stream) {
    uInt count = stream->avail_in < stream->avail_out ? stream->avail_in : stream->avail_out;
    memcpy(stream->next_out, stream->next_in, count);
    stream->next_in += count;
    stream->avail_in -= count;
    stream->next_out += count;
    stream->avail_out -= count;
}

static gembed_status inflate_some(byte_source *source, gembed_error *err) {
    int result = inflate(&source->stream, Z_NO_FLUSH);
    source->inside_member = result != Z_STREAM_END;
    if (result == Z_STREAM_END) result = inflateReset(&source->stream);
    if (result == Z_OK) return GEMBED_OK;
    if (result == Z_MEM_ERROR) return OUT_OF_MEMORY(err, "reading");
    return FAILURE(err, GEMBED_ERROR_INPUT, "%s: the gzip data is %s; copy or download the file again",
                   source->name, result == Z_BUF_ERROR ? "cut short" : "damaged");
}

gembed_status byte_source_read(byte_source *source, char *bytes, size_t size, size_t *count,
                               gembed_error *err) {
    z_stream *stream = &source->stream;
    stream->next_out = (Bytef *)bytes;
    stream->avail_out = (uInt)size;
    gembed_status status = GEMBED_OK;
    while (status == GEMBED_OK && stream->avail_out > 0) {
        if (stream->avail_in == 0) status = read_block(source, 1, err);
        if (status != GEMBED_OK || (stream->avail_in == 0 && !source->inside_member)) break;
        if (source->gzipped)
            status = inflate_some(source, err);
        else
            copy_some(stream);
    }
    *count = size - stream->avail_out;
    return status;
}

void byte_source_close(byte_source *source) {
    if (source->gzipped) inflateEnd(&source->stream);
    if (source->owns_descriptor) close(source->descriptor);
    free(source->block);
    *source = (byte_source){0};
}
