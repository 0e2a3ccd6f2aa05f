#include "text/text_sink.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/error.h"

static gembed_status write_failure(const text_sink *sink, gembed_error *err) {
    return FAILURE(err, GEMBED_ERROR_IO, "cannot write %s: %s", sink->label, strerror(errno));
}

/* zlib's mode T writes the bytes as they are. */
gembed_status text_sink_open(text_sink *sink, const output_file *file, gembed_error *err) {
    *sink = (text_sink){.label = file->label};
    const int descriptor = fcntl(fileno(file->stream), F_DUPFD_CLOEXEC, 0);
    if (descriptor < 0) return write_failure(sink, err);
    const char *dot = strrchr(file->label, '.');
    sink->stream = gzdopen(descriptor, dot && strcasecmp(dot, ".gz") == 0 ? "w1" : "wT");
    if (sink->stream) return GEMBED_OK;
    close(descriptor);
    return OUT_OF_MEMORY(err, "an output file");
}

gembed_status text_sink_write(const text_sink *sink, const char *bytes, size_t count, gembed_error *err) {
    return gzfwrite(bytes, 1, count, sink->stream) == count ? GEMBED_OK : write_failure(sink, err);
}

gembed_status text_sink_close(text_sink *sink, gembed_status status, gembed_error *err) {
    if (sink->stream && gzclose(sink->stream) != Z_OK && status == GEMBED_OK)
        status = write_failure(sink, err);
    sink->stream = NULL;
    return status;
}
