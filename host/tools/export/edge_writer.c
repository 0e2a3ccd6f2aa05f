#include "tools/export/edge_writer.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>

#include "base/ascii.h"
#include "base/error.h"
#include "base/monitor.h"
#include "data/graph.h"
#include "gembed/split.h"
#include "read/edge_doubt.h"
#include "read/triple_columns.h"
#include "text/text_sink.h"
#include "text/text_source.h"

enum {
    WEIGHT_BYTES = sizeof "\t1.2345678901234567e-308",
    LINE_BYTES = 3 * (2 * MAX_NAME_BYTES + 3) + WEIGHT_BYTES,
    BLOCK_BYTES = 128 << 10 /* which the reader takes in at once */
};

typedef struct {
    listed_edge edge;
    locale_t c_locale;
    char *block; /* whole lines */
    size_t used;
    text_sink sink;
} edge_writer;

static bool has_suffix(const char *path, const char *suffixes) {
    const char *dot = strrchr(path, '.');
    return dot && field_is_one_of((table_field){dot, (uint32_t)strlen(dot), false}, suffixes);
}

gembed_status edge_writer_check_path(const char *path, gembed_error *err) {
    if (!has_suffix(path, ".bz2 .xz .zst .zip .parquet .xlsx")) return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                   "cannot write %s: an edge list is text or gzipped text; end its name in .tsv or .tsv.gz",
                   path);
}

/* Whether the reader would trim or unquote the name, or skip a line that starts with it. */
static bool needs_quotes(const char *name, size_t length, bool starts_line) {
    if (name[0] == '"' || name[0] == ' ' || name[length - 1] == ' ') return true;
    return starts_line && (name[0] == '#' || name[0] == '%' || strncmp(name, "\xef\xbb\xbf", 3) == 0 ||
                           strspn(name, ",; ") == length);
}

static char *put_name(char *at, const name_table *names, uint32_t node, bool starts_line) {
    const char *name = name_table_name(names, node);
    const size_t length = name_table_length(names, node);
    if (!needs_quotes(name, length, starts_line)) return mempcpy(at, name, length);
    *at++ = '"';
    for (; *name; name++) {
        if (*name == '"') *at++ = '"';
        *at++ = *name;
    }
    *at++ = '"';
    return at;
}

/* Takes more digits only where it must, so that 0.1 stays 0.1. */
static char *put_weight(char *at, double weight) {
    int length = 0;
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        length = snprintf(at, WEIGHT_BYTES, "\t%.*g", digits, weight);
        if (strtod(at, NULL) == weight) break;
    }
    return at + length;
}

static void fill_block(edge_writer *writer) {
    const gembed_graph *graph = writer->edge.graph;
    locale_t callers_locale = uselocale(writer->c_locale);
    char *at = writer->block;
    while (at < writer->block + BLOCK_BYTES - LINE_BYTES && listed_edge_next(&writer->edge)) {
        at = put_name(at, &graph->names, writer->edge.ends.source, true);
        *at++ = '\t';
        if (graph->info.relations) {
            at = put_name(at, &graph->triples.relations, writer->edge.relation, false);
            *at++ = '\t';
        }
        at = put_name(at, &graph->names, writer->edge.ends.target, false);
        if (graph->arcs.weights) at = put_weight(at, listed_edge_weight(&writer->edge));
        *at++ = '\n';
    }
    writer->used = (size_t)(at - writer->block);
    uselocale(callers_locale);
}

static header_words judge_row(const table_row *row, const void *context) {
    const gembed_graph *graph = context;
    return graph->info.relations ? triple_header_read(row).words : edge_header_read(row).words;
}

static gembed_status raises_no_doubt(table_sample *sample, const text_source *text, bool *plain) {
    const table_reader table = {.text = *text, .sample = sample, .separator = '\t'};
    const edge_columns guess = {.source = 0, .target = 1, .weight = 2};
    edge_doubt doubt = {.certain = false};
    const gembed_status status = edge_doubt_find(&table, &guess, &doubt, NULL);
    *plain = status == GEMBED_OK && !*doubt.cause;
    return status;
}

/* Asks the reader's own rules whether the first block is tab-separated edges and nothing else. A quote may
 * make it look beyond the block, so then there is no telling. */
static gembed_status reads_without_header(const edge_writer *writer, bool *plain, gembed_error *err) {
    *plain = false;
    if (memchr(writer->block, '"', writer->used) || foreign_format(writer->block, writer->used) ||
        strncmp(writer->block, "sep=", 4) == 0)
        return GEMBED_OK;
    const text_source text = {.at = writer->block,
                              .end = writer->block + writer->used,
                              .line = 1,
                              .bytes.name = writer->sink.label};
    const header_judge judge = {.judge = judge_row, .context = writer->edge.graph};
    table_sample *sample = allocate_zeroed(1, sizeof *sample);
    if (!sample) return OUT_OF_MEMORY(err, "an output file");
    header_reason reason = HEADER_NONE;
    size_t index = 0;
    char rival = 0;
    const bool whole_graph = writer->edge.next_number == writer->edge.graph->info.edges;
    gembed_status status = sample_choose_separator(sample, &text, "", &judge, &rival, NULL);
    if (status == GEMBED_OK && sample->separator == '\t' && !sample_holds_tuples(sample) &&
        (sample->count == SAMPLE_ROWS || whole_graph)) {
        status = sample_find_header(sample, &text, &judge, false, &reason, &index, NULL);
        *plain = status == GEMBED_OK && reason == HEADER_NONE;
        if (*plain && !writer->edge.graph->info.relations) status = raises_no_doubt(sample, &text, plain);
    }
    sample_free(sample);
    free(sample);
    return status == GEMBED_ERROR_MEMORY ? OUT_OF_MEMORY(err, "an output file") : GEMBED_OK;
}

/* Underscores keep a column's name apart from every node's, or an edge could pass for a repeated header. */
static char *put_column_name(char *start, const name_table *names, const char *word) {
    char *at = stpcpy(start, word);
    while (name_table_find(names, start, (size_t)(at - start)) >= 0) *at++ = '_';
    return at;
}

static gembed_status write_header(const edge_writer *writer, gembed_error *err) {
    const gembed_graph *graph = writer->edge.graph;
    char line[LINE_BYTES];
    char *at = put_column_name(line, &graph->names, graph->info.relations ? "head" : "source");
    at = stpcpy(at, graph->info.relations ? "\trelation\t" : "\t");
    at = put_column_name(at, &graph->names, graph->info.relations ? "tail" : "target");
    at = stpcpy(at, graph->arcs.weights ? "\tweight\n" : "\n");
    return text_sink_write(&writer->sink, line, (size_t)(at - line), err);
}

static gembed_status write_lines(edge_writer *writer, const gembed_monitor *monitor, gembed_error *err) {
    const double started = clock_seconds();
    gembed_progress progress = {
        .stage = "writing", .unit = "edges", .total = writer->edge.graph->info.edges, .loss = NAN};
    fill_block(writer);
    bool plain;
    gembed_status status = reads_without_header(writer, &plain, err);
    /* A model of the whole file takes its columns by number in any file without a header. */
    const char *columns = writer->edge.graph->info.columns;
    const bool moved =
        ascii_is_digit(*columns) && strcmp(columns, "1,2") != 0 && strcmp(columns, "1,2,3") != 0;
    if (status == GEMBED_OK && (!plain || moved)) status = write_header(writer, err);
    for (; status == GEMBED_OK && writer->used > 0; fill_block(writer)) {
        status = text_sink_write(&writer->sink, writer->block, writer->used, err);
        progress.done = writer->edge.next_number;
        progress.seconds = clock_seconds() - started;
        if (status == GEMBED_OK) status = monitor_progress(monitor, &progress, err);
    }
    return status;
}

gembed_status write_edge_list(const gembed_graph *graph, const output_file *file,
                              const gembed_monitor *monitor, gembed_error *err) {
    edge_writer writer = {.edge.graph = graph,
                          .c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0),
                          .block = allocate_zeroed(BLOCK_BYTES, 1)};
    gembed_status status = writer.block && writer.c_locale ? text_sink_open(&writer.sink, file, err)
                                                           : OUT_OF_MEMORY(err, "an output file");
    if (status == GEMBED_OK) status = write_lines(&writer, monitor, err);
    status = text_sink_close(&writer.sink, status, err);
    if (writer.c_locale) freelocale(writer.c_locale);
    free(writer.block);
    return status;
}

gembed_status gembed_split_check_outputs(const char *train_path, const char *test_path, gembed_error *err) {
    gembed_status status = gembed_check_output(train_path, err);
    if (status == GEMBED_OK) status = gembed_check_output(test_path, err);
    if (status == GEMBED_OK) status = edge_writer_check_path(train_path, err);
    if (status == GEMBED_OK) status = edge_writer_check_path(test_path, err);
    if (status == GEMBED_OK && outputs_coincide(train_path, test_path))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--train and --test are the same file (%s); name two",
                       test_path);
    return status;
}

gembed_status gembed_split_write(const gembed_graph *train, const gembed_graph *test, const char *train_path,
                                 const char *test_path, const gembed_monitor *monitor, gembed_error *err) {
    const gembed_graph *graphs[] = {train, test};
    const char *paths[] = {train_path, test_path};
    output_file files[2] = {0};
    gembed_status status = gembed_split_check_outputs(train_path, test_path, err);
    for (size_t i = 0; status == GEMBED_OK && i < 2; i++) {
        status = output_file_open(&files[i], paths[i], err);
        if (status == GEMBED_OK) status = write_edge_list(graphs[i], &files[i], monitor, err);
    }
    if (status == GEMBED_OK) status = output_files_commit(files, 2, err);
    output_file_close(&files[0]);
    output_file_close(&files[1]);
    return status;
}
