/* Text on its way into an open file, gzipped if the file's name ends in .gz. */
#ifndef GEMBED_TEXT_TEXT_SINK_H
#define GEMBED_TEXT_TEXT_SINK_H

#include <zlib.h>

#include "base/output_file.h"

/* A zeroed one is safe to close. */
typedef struct {
    gzFile stream;
    const char *label;
} text_sink;

gembed_status text_sink_open(text_sink *sink, const output_file *file, gembed_error *err);

gembed_status text_sink_write(const text_sink *sink, const char *bytes, size_t count, gembed_error *err);

/* Leaves the file to be committed. Returns `status`, the outcome so far, unless only the closing fails. */
gembed_status text_sink_close(text_sink *sink, gembed_status status, gembed_error *err);

#endif
