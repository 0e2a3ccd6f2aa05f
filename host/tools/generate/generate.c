/* Checks the generators' options and writes their files. distributions.h draws the edges. */
#include <inttypes.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>

#include "backend/device.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "base/sized.h"
#include "data/adjacency.h"
#include "data/names.h"
#include "gembed/generate.h"
#include "gembed/train.h"
#include "text/text_sink.h"
#include "tools/export/edge_writer.h"
#include "tools/generate/distributions.h"

/* Files whose rows are two numbers, each row a function of its position. */

typedef struct {
    const char *path;
    const char *unit; /* what progress calls the rows */
    uint64_t count;
    edge_ends (*row)(const void *distribution, uint64_t position); /* called from several threads */
    const void *distribution;
} generated_rows;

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
        const edge_ends row = rows->row(rows->distribution, next - 1);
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

static gembed_status write_rows(const generated_rows *rows, const output_file *file, uint32_t max_threads,
                                const gembed_monitor *monitor, gembed_error *err) {
    const uint64_t round = (uint64_t)CHUNKS_PER_PROGRESS * CHUNK_ROWS;
    const uint32_t threads =
        (uint32_t)fmin(fmin(max_threads, CHUNKS_PER_PROGRESS), ceil((double)rows->count / CHUNK_ROWS));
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

/* Writes in constant memory. `labels` may be NULL; otherwise both files appear or neither. */
static gembed_status write_generated(const generated_rows *edges, const generated_rows *labels,
                                     int32_t threads, const gembed_monitor *monitor, gembed_error *err) {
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

enum { DEFAULT_NODES = 1024, DEFAULT_EDGES_PER_NODE = 16 };
static const uint64_t max_edges = (uint64_t)1 << 53;

void gembed_generate_tree_options_init(gembed_generate_tree_options *options, size_t size) {
    const gembed_generate_tree_options defaults = {.struct_size = sizeof defaults, .arity = 5, .depth = 3};
    sized_init(options, size, &defaults);
}

void gembed_generate_rmat_options_init(gembed_generate_rmat_options *options, size_t size) {
    const gembed_generate_rmat_options defaults = {.struct_size = sizeof defaults,
                                                   .nodes = DEFAULT_NODES,
                                                   .a = 0.57,
                                                   .b = 0.19,
                                                   .c = 0.19,
                                                   .threads = GEMBED_DEFAULT};
    sized_init(options, size, &defaults);
}

void gembed_generate_sbm_options_init(gembed_generate_sbm_options *options, size_t size) {
    const gembed_generate_sbm_options defaults = {.struct_size = sizeof defaults,
                                                  .nodes = DEFAULT_NODES,
                                                  .mixing = (double)NAN,
                                                  .blocks = 8,
                                                  .threads = GEMBED_DEFAULT};
    sized_init(options, size, &defaults);
}

static gembed_status count_nodes(const gembed_generate_tree_options *tree, uint64_t *nodes,
                                 gembed_error *err) {
    if (tree->arity < 1 || tree->depth < 1)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--arity and --depth must be at least 1");
    *nodes = tree->arity == 1 ? (uint64_t)tree->depth + 1 : 1;
    for (int32_t level = 0; tree->arity > 1 && level < tree->depth && *nodes <= MAX_NODES; level++)
        *nodes = *nodes * (uint64_t)tree->arity + 1;
    if (*nodes <= MAX_NODES) return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                   "a tree of arity %d and depth %d is past the limit of %d nodes; lower --arity or --depth",
                   tree->arity, tree->depth, MAX_NODES);
}

static edge_ends child_and_parent(const void *tree, uint64_t edge) {
    const uint32_t arity = (uint32_t)((const gembed_generate_tree_options *)tree)->arity;
    return (edge_ends){(uint32_t)edge + 1, (uint32_t)edge / arity};
}

static gembed_status write_graph(uint64_t nodes, const generated_rows *edges, const generated_rows *labels,
                                 int32_t threads, const gembed_monitor *monitor,
                                 gembed_generate_report *report, gembed_error *err) {
    const gembed_generate_report made = {sizeof made, nodes, edges->count};
    const gembed_status status = write_generated(edges, labels, threads, monitor, err);
    if (status == GEMBED_OK) sized_export(report, &made);
    return status;
}

gembed_status gembed_generate_tree(const char *path, const gembed_generate_tree_options *options,
                                   const gembed_monitor *monitor, gembed_generate_report *report,
                                   gembed_error *err) {
    gembed_generate_tree_options tree;
    gembed_generate_tree_options_init(&tree, sizeof tree);
    uint64_t nodes = 0;
    gembed_status status = sized_import(&tree, options, err);
    if (status == GEMBED_OK) status = count_nodes(&tree, &nodes, err);
    if (status != GEMBED_OK) return status;
    const generated_rows edges = {path, "edges", nodes - 1, child_and_parent, &tree};
    return write_graph(nodes, &edges, NULL, 1, monitor, report, err);
}

static gembed_status resolve_size(uint64_t nodes, uint64_t *edges, gembed_error *err) {
    if (nodes < 2 || nodes > MAX_NODES)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--nodes must be from 2 to %d, not %" PRIu64, MAX_NODES,
                       nodes);
    if (*edges > max_edges) return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--edges is past the limit of 2^53");
    if (*edges == 0) *edges = DEFAULT_EDGES_PER_NODE * nodes;
    return GEMBED_OK;
}

static gembed_status check_quadrants(const gembed_generate_rmat_options *o, gembed_error *err) {
    const double rounding = 1e-12;
    if (!(o->a >= 0 && o->b >= 0 && o->c >= 0 && o->a + o->b + o->c <= 1 + rounding))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "--a, --b and --c are chances that add up to 1 at most, not %g, %g and %g", o->a, o->b,
                       o->c);
    if (o->b + o->c == 0)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "with --b and --c both 0, every edge would be a loop");
    return GEMBED_OK;
}

gembed_status gembed_generate_rmat(const char *path, const gembed_generate_rmat_options *options,
                                   const gembed_monitor *monitor, gembed_generate_report *report,
                                   gembed_error *err) {
    gembed_generate_rmat_options rmat;
    gembed_generate_rmat_options_init(&rmat, sizeof rmat);
    gembed_status status = sized_import(&rmat, options, err);
    if (status == GEMBED_OK) status = resolve_size(rmat.nodes, &rmat.edges, err);
    if (status == GEMBED_OK) status = check_quadrants(&rmat, err);
    if (status != GEMBED_OK) return status;
    const rmat_distribution distribution =
        rmat_distribution_of((uint32_t)rmat.nodes, rmat.a, rmat.b, rmat.c, rmat.seed);
    const generated_rows edges = {path, "edges", rmat.edges, rmat_edge, &distribution};
    return write_graph(rmat.nodes, &edges, NULL, rmat.threads, monitor, report, err);
}

static gembed_status resolve_blocks(gembed_generate_sbm_options *o, gembed_error *err) {
    if (o->blocks < 1 || (uint64_t)o->blocks > o->nodes / 2)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "a block needs two nodes, so with %" PRIu64
                       " nodes --blocks must be from 1 to %" PRIu64 ", not %d",
                       o->nodes, o->nodes / 2, o->blocks);
    if (isnan(o->mixing)) o->mixing = o->blocks == 1 ? 0 : 0.1;
    if (o->mixing < 0 || o->mixing > 1)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--mixing must be from 0 to 1, not %g", o->mixing);
    if (o->blocks == 1 && o->mixing > 0)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--mixing needs two --blocks or more");
    return GEMBED_OK;
}

gembed_status gembed_generate_sbm(const char *path, const gembed_generate_sbm_options *options,
                                  const gembed_monitor *monitor, gembed_generate_report *report,
                                  gembed_error *err) {
    gembed_generate_sbm_options sbm;
    gembed_generate_sbm_options_init(&sbm, sizeof sbm);
    gembed_status status = sized_import(&sbm, options, err);
    if (status == GEMBED_OK) status = resolve_size(sbm.nodes, &sbm.edges, err);
    if (status == GEMBED_OK) status = resolve_blocks(&sbm, err);
    if (status != GEMBED_OK) return status;
    const sbm_distribution distribution =
        sbm_distribution_of((uint32_t)sbm.nodes, (uint32_t)sbm.blocks, sbm.mixing, sbm.seed);
    const generated_rows edges = {path, "edges", sbm.edges, sbm_edge, &distribution};
    const generated_rows labels = {sbm.labels, "labels", sbm.nodes, sbm_label, &distribution};
    return write_graph(sbm.nodes, &edges, sbm.labels ? &labels : NULL, sbm.threads, monitor, report, err);
}
