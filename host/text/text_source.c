#include "text/text_source.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/ascii.h"
#include "base/error.h"
#include "base/memory.h"

typedef struct {
    size_t offset;
    const char *magic;
    size_t length;
    const char *advice;
} signature;

#define MAGIC(bytes) (bytes), sizeof(bytes) - 1
#define WRITE_EDGES "; write its edges as CSV or TSV"

#define THROUGH_PYTHON(format)                                                                               \
    "; the Python package reads it, as in gembed.train(\"FILE\").save(\"MODEL\"), or convert it with: "      \
    "python3 -c "                                                                                            \
    "\"import pandas; pandas.read_" format "('FILE').to_csv('FILE.csv', index=False)\""

#define CONVERT_TO_OBO                                                                                       \
    "; convert an ontology to OBO with: robot convert --input FILE --check false --output FILE.obo"

/* Each is long enough not to match a plausible first name, such as the gene PAR1. */
static const signature signatures[] = {
    {0, MAGIC("PAR1\x15"), "a Parquet file" THROUGH_PYTHON("parquet")},
    {0, MAGIC("ARROW1\0\0"), "a Feather or Arrow file" THROUGH_PYTHON("feather")},
    {0, MAGIC("PK\x03\x04"),
     "a zip archive or an xlsx workbook; unzip the archive, or save the sheet as CSV"},
    {0, MAGIC("\xd0\xcf\x11\xe0"), "an xls workbook; save the sheet as CSV"},
    {0, MAGIC("\x28\xb5\x2f\xfd"), "compressed with zstd; pipe it through zstdcat and name - as the file"},
    {0, MAGIC("\xfd\x37\x7a\x58\x5a"), "compressed with xz; pipe it through xzcat and name - as the file"},
    {4, MAGIC("1AY&SY"), "compressed with bzip2; pipe it through bzcat and name - as the file"},
    {0, MAGIC("\x1f\x8b"), "gzipped twice; pipe it through zcat and name - as the file"},
    {257, MAGIC("ustar\0"), "a tar archive; unpack it first"},
    {257, MAGIC("ustar  \0"), "a tar archive; unpack it first"},
    {4, MAGIC("\0\0\0\0{"),
     "a safetensors model, where a text table is expected; check the arguments' order"},
    {0, MAGIC("\x93NUMPY"), "a NumPy array; write it as text, as with numpy.savetxt"},
    {0, MAGIC("SQLite format 3\0"), "an SQLite database; export the table as CSV"},
    {0, MAGIC("<?xml "), "XML, such as GraphML or GEXF" WRITE_EDGES},
    {0, MAGIC("<gexf "), "GEXF" WRITE_EDGES},
    {0, MAGIC("<rdf:RDF"), "OWL or RDF in XML" CONVERT_TO_OBO},
    {0, MAGIC("<Ontology "), "OWL in XML" CONVERT_TO_OBO},
    {0, MAGIC("@prefix "), "OWL or RDF in Turtle" CONVERT_TO_OBO},
    {0, MAGIC("@base <"), "OWL or RDF in Turtle" CONVERT_TO_OBO},
    {0, MAGIC("Prefix(:"), "OWL in functional syntax" CONVERT_TO_OBO},
    {0, MAGIC("Prefix: "), "OWL in Manchester syntax" CONVERT_TO_OBO},
    {0, MAGIC("<graphml"), "GraphML" WRITE_EDGES},
    {0, MAGIC("<!DOCTYPE "), "a web page; download the raw file"},
    {0, MAGIC("<!doctype "), "a web page; download the raw file"},
    {0, MAGIC("graph ["), "GML" WRITE_EDGES},
    {0, MAGIC("digraph {"), "a Graphviz file" WRITE_EDGES},
    {0, MAGIC("*Vertices "), "a Pajek file" WRITE_EDGES},
    {0, MAGIC("*vertices "), "a Pajek file" WRITE_EDGES},
    {0, MAGIC("{\""), "JSON" WRITE_EDGES},
    {0, MAGIC("[{\""), "JSON" WRITE_EDGES},
};

enum { OPENING_BYTES = 4096 };

static bool opens_with(const char *bytes, size_t count, const char *first, const char *later) {
    return count >= strlen(first) && memcmp(bytes, first, strlen(first)) == 0 &&
           memmem(bytes, count < OPENING_BYTES ? count : OPENING_BYTES, later, strlen(later));
}

/* These start as any XML or JSON does. */
static const char *ontology_format(const char *bytes, size_t count) {
    if (opens_with(bytes, count, "<?xml ", "rdf:RDF") || opens_with(bytes, count, "<!DOCTYPE ", "rdf:RDF"))
        return "OWL or RDF in XML" CONVERT_TO_OBO;
    if (opens_with(bytes, count, "<?xml ", "<Ontology")) return "OWL in XML" CONVERT_TO_OBO;
    if (opens_with(bytes, count, "{\"", "\"graphs\"") || opens_with(bytes, count, "{\n", "\"graphs\"") ||
        opens_with(bytes, count, "{\r", "\"graphs\""))
        return "OBO Graphs JSON" CONVERT_TO_OBO;
    return NULL;
}

const char *foreign_format(const char *bytes, size_t count) {
    const size_t mark =
        count > 3 && memcmp(bytes, "\xef\xbb\xbf<", 4) == 0 ? 3 : 0; /* as Windows saves XML */
    bytes += mark;
    count -= mark;
    const char *ontology = ontology_format(bytes, count);
    if (ontology) return ontology;
    for (size_t i = 0; i < sizeof signatures / sizeof *signatures; i++) {
        const signature *known = &signatures[i];
        if (count >= known->offset + known->length &&
            memcmp(bytes + known->offset, known->magic, known->length) == 0)
            return known->advice;
    }
    return NULL;
}

/* No encoding grows more than this in UTF-8, in practice. What does not fit waits in `raw`. */
enum { BLOCK_BYTES = 128 << 10, MAX_GROWTH = 4 };

void text_source_error(const text_source *text, uint64_t line, gembed_error *err, const char *format, ...) {
    gembed_error cause;
    va_list arguments;
    va_start(arguments, format);
    format_line(cause.message, sizeof cause.message, format, arguments);
    va_end(arguments);
    error_set(err, "%s:%" PRIu64 ": %s", text->bytes.name, line, cause.message);
}

static uint64_t line_of(const text_source *text, const char *place) {
    uint64_t line = text->line;
    for (const char *c = text->at; c < place; c++) line += *c == '\n';
    return line;
}

static gembed_status open_converter(const char *encoding, iconv_t *converter, gembed_error *err) {
    if (*encoding) { /* to iconv, "" means the locale's encoding */
        iconv_t opened = iconv_open("UTF-8", encoding);
        if ((intptr_t)opened != -1) {
            *converter = opened;
            return GEMBED_OK;
        }
    }
    return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--encoding: \"%s\" is unknown; `iconv -l` lists the names",
                   encoding);
}

gembed_status encoding_check(const char *encoding, gembed_error *err) {
    iconv_t converter = NULL;
    gembed_status status = open_converter(encoding, &converter, err);
    if (status == GEMBED_OK) iconv_close(converter);
    return status;
}

/* Moves the unread text to the front, with room for a block and a last LF behind it. */
static gembed_status make_room(text_source *text, gembed_error *err) {
    size_t whole = (size_t)(text->end - text->at);
    size_t unread = (size_t)(text->filled - text->at);
    if (text->at != text->buffer) memmove(text->buffer, text->at, unread);
    size_t needed = unread + (size_t)MAX_GROWTH * BLOCK_BYTES + 1;
    if (needed > text->capacity) {
        char *grown = reallocate(text->buffer, 2 * needed, 1);
        if (!grown) return OUT_OF_MEMORY(err, "a line of input");
        text->buffer = grown;
        text->capacity = 2 * needed;
    }
    text->at = text->buffer;
    text->end = text->buffer + whole;
    text->filled = text->buffer + unread;
    return GEMBED_OK;
}

static gembed_status read_bytes(text_source *text, char *bytes, size_t size, size_t *count,
                                gembed_error *err) {
    gembed_status status = byte_source_read(&text->bytes, bytes, size, count, err);
    if (status != GEMBED_OK) return status;
    text->finished = *count < size;
    const char *advice = text->started ? NULL : foreign_format(bytes, *count);
    text->started = true;
    return advice ? FAILURE(err, GEMBED_ERROR_INPUT, "%s: this is %s", text->bytes.name, advice) : GEMBED_OK;
}

/* Takes in `count` bytes that lie at `filled`, turning CRLF and a lone CR into LF. */
static void accept_bytes(text_source *text, size_t count) {
    const char *from = text->filled;
    if (!text->after_cr && !memchr(from, '\r', count)) {
        text->filled += count;
        return;
    }
    char *to = text->filled;
    bool after_cr = text->after_cr;
    for (size_t i = 0; i < count; i++) {
        char c = from[i];
        *to = c == '\r' ? '\n' : c;
        to += !(after_cr && c == '\n');
        after_cr = c == '\r';
    }
    text->filled = to;
    text->after_cr = after_cr;
}

static gembed_status append_utf8_block(text_source *text, gembed_error *err) {
    size_t count = 0;
    gembed_status status = read_bytes(text, text->filled, BLOCK_BYTES, &count, err);
    if (status == GEMBED_OK) accept_bytes(text, count);
    return status;
}

static gembed_status append_converted_block(text_source *text, gembed_error *err) {
    size_t count = 0;
    gembed_status status =
        read_bytes(text, text->raw + text->raw_count, BLOCK_BYTES - text->raw_count, &count, err);
    if (status != GEMBED_OK) return status;
    text->raw_count += count;
    char *from = text->raw;
    char *to = text->filled;
    size_t room = (size_t)MAX_GROWTH * BLOCK_BYTES;
    int problem = iconv(text->converter, &from, &text->raw_count, &to, &room) == (size_t)-1 ? errno : 0;
    if (problem == E2BIG) text->finished = false;
    if (text->finished) iconv(text->converter, NULL, NULL, &to, &room); /* a letter may await its accent */
    memmove(text->raw, from, text->raw_count);
    accept_bytes(text, (size_t)(to - text->filled));
    if (problem == EILSEQ || (problem && text->finished))
        return BAD_LINE(text, line_of(text, text->filled), err, "the text is not valid %s; check --encoding",
                        text->encoding);
    return GEMBED_OK;
}

/* Checks the bytes from `fresh` on, and moves `end` past the lines that they complete. */
static gembed_status take_whole_lines(text_source *text, char *fresh, gembed_error *err) {
    size_t count = (size_t)(text->filled - fresh);
    const char *nul = memchr(fresh, '\0', count);
    if (nul)
        return BAD_LINE(
            text, line_of(text, nul), err,
            "a NUL byte: the file is binary or damaged, or is UTF-16 and needs --encoding utf-16");
    const char *first = memchr(fresh, '\n', count);
    if ((first ? first : text->filled) - text->end > MAX_LINE_BYTES)
        return BAD_LINE(text, line_of(text, text->end), err, "the line is longer than the limit of 16 MiB");
    if (!first) return GEMBED_OK;
    char *end = (char *)memrchr(fresh, '\n', count) + 1;
    size_t length = (size_t)(end - text->end);
    size_t valid = is_ascii(text->end, length) ? length : utf8_valid_prefix(text->end, length);
    if (valid < length)
        return BAD_LINE(text, line_of(text, text->end + valid), err,
                        "the text is not UTF-8; name its encoding, as in --encoding cp1252");
    text->end = end;
    return GEMBED_OK;
}

gembed_status text_source_extend(text_source *text, gembed_error *err) {
    if (text->postponed != GEMBED_OK)
        return FAILURE(err, text->postponed, "%s", text->postponed_error.message);
    ptrdiff_t before = text->end - text->at;
    while (!text->finished && text->end - text->at == before) {
        gembed_status status = make_room(text, err);
        if (status != GEMBED_OK) return status;
        char *fresh = text->filled;
        status = text->converter ? append_converted_block(text, err) : append_utf8_block(text, err);
        if (status != GEMBED_OK) return status;
        if (text->finished && text->filled > text->end && text->filled[-1] != '\n') *text->filled++ = '\n';
        status = take_whole_lines(text, fresh, err);
        if (status != GEMBED_OK) return status;
    }
    return GEMBED_OK;
}

void text_source_read_ahead(text_source *text, size_t bytes) {
    while (text->postponed == GEMBED_OK && !text->finished && (size_t)(text->end - text->at) < bytes)
        text->postponed = text_source_extend(text, &text->postponed_error);
    if (text->postponed != GEMBED_OK) text->finished = false;
}

gembed_status text_source_open(text_source *text, const char *path, const char *content, const char *encoding,
                               const gembed_monitor *monitor, gembed_error *err) {
    *text = (text_source){.line = 1, .encoding = encoding, .capacity = 1};
    text->at = text->end = text->filled = text->buffer = allocate(text->capacity, 1);
    if (encoding) text->raw = allocate(BLOCK_BYTES, 1);
    if (!text->buffer || (encoding && !text->raw)) return OUT_OF_MEMORY(err, "reading");
    gembed_status status = encoding ? open_converter(encoding, &text->converter, err) : GEMBED_OK;
    if (content) byte_source_of_text(&text->bytes, path, content);
    if (status == GEMBED_OK && !content) status = byte_source_open(&text->bytes, path, monitor, err);
    if (status == GEMBED_OK) status = text_source_extend(text, err);
    return status;
}

void text_source_close(text_source *text) {
    byte_source_close(&text->bytes);
    if (text->converter) iconv_close(text->converter);
    free(text->raw);
    free(text->buffer);
    *text = (text_source){0};
}
