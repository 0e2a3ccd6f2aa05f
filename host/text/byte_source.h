/* The bytes of a file or of standard input, inflated if they are gzipped. Reports the "reading" stage. */
#ifndef GEMBED_TEXT_BYTE_SOURCE_H
#define GEMBED_TEXT_BYTE_SOURCE_H

#include <zlib.h>

#include "gembed/core.h"

typedef struct {
    const char *name; /* for messages */
    const gembed_monitor *monitor;
    gembed_progress progress;
    double start_time;
    int descriptor;
    bool owns_descriptor;
    bool file_ended;
    bool gzipped;
    bool inside_member; /* of a gzip file, which may have several */
    unsigned char *block;
    const char *text; /* in place of a file: what is left of it */
    z_stream stream;  /* its input is the unused part of `block`, gzipped or not */
} byte_source;

/* Close the source even if this fails. */
gembed_status byte_source_open(byte_source *source, const char *path, const gembed_monitor *monitor,
                               gembed_error *err);

/* For text in memory, which must outlast the source. */
void byte_source_of_text(byte_source *source, const char *name, const char *text);

/* `*count` is less than `size` only at the end. */
gembed_status byte_source_read(byte_source *source, char *bytes, size_t size, size_t *count,
                               gembed_error *err);

void byte_source_close(byte_source *source);

#endif
