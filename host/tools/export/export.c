/* Writes the vectors. Converting and encoding them is nearly all of the work, so threads do that a block of
 * nodes at a time, and the calling thread writes the block in order. */
#include <float.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "base/work.h"
#include "gembed/export.h"
#include "model/coordinates.h"
#include "read/feature_layout.h"
#include "text/name_field.h"
#include "text/number.h"
#include "tools/export/names.h"
#include "tools/export/relation_files.h"

/* Hyperbolic points as 32-bit floats, which are too coarse far from the origin. */

static double growth_of_square(double exact, float rounded) {
    return ((double)rounded - exact) * ((double)rounded + exact);
}

/* Rounding every number toward zero would pull the point in much farther, so only enough of them are. */
static void shorten(const double *point, size_t size, float *floats) {
    double excess = 0;
    for (size_t i = 0; i < size; i++) excess += growth_of_square(point[i], floats[i]);
    for (size_t i = 0; i < size && excess > 0; i++) {
        if (fabs((double)floats[i]) <= fabs(point[i])) continue;
        float shorter = nextafterf(floats[i], 0);
        excess += growth_of_square((double)floats[i], shorter);
        floats[i] = shorter;
    }
}

/* Turns `floats`, the nearest to `point`, into close ones that lie no nearer the rim of the ball, or no
 * nearer the light cone. */
static void round_inward(const double *point, size_t size, gembed_coords coords, float *floats) {
    if (size == 0) return;
    size_t first = coords == GEMBED_COORDS_LORENTZ;
    if (first && (double)floats[0] < point[0]) floats[0] = nextafterf(floats[0], INFINITY);
    shorten(point + first, size - first, floats + first);
}

/* Off the hyperboloid, the Minkowski product puts a point at a distance from itself. */
static double lorentz_error(const double *point, size_t size, const float *floats) {
    double off_surface = 0;
    for (size_t i = 0; i < size; i++) off_surface += (i ? -1 : 1) * growth_of_square(point[i], floats[i]);
    return acosh(1 + fabs(off_surface));
}

/* Twice the distance that the point has moved. */
static double ball_error(const double *point, size_t size, const float *floats) {
    double moved2 = 0;
    double room = 1;
    double rounded_room = 1;
    for (size_t i = 0; i < size; i++) {
        double rounded = (double)floats[i];
        moved2 += (rounded - point[i]) * (rounded - point[i]);
        room -= point[i] * point[i];
        rounded_room -= rounded * rounded;
    }
    return 4 * asinh(sqrt(moved2 / (room * rounded_room)));
}

/* How far off a distance can be between two points that are each rounded as badly as this one. */
static double distance_error(const double *point, size_t size, gembed_coords coords, const float *floats) {
    return (coords == GEMBED_COORDS_LORENTZ ? lorentz_error : ball_error)(point, size, floats);
}

enum { BLOCK_BYTES = 4 << 20, MIN_NUMBERS_FOR_THREADS = 1 << 14, NPY_HEADER_BYTES = 128 };
enum { VECTORS_FILE, NAMES_FILE, MAX_FILES = 4 };

static const double NOTICEABLE_DISTANCE_ERROR = 0.01;

typedef struct {
    const gembed_model *model;
    const float *rows; /* one of its tables */
    const export_plan *plan;
    size_t vector_size;
    bool hyperbolic; /* other spaces' coordinates are floats already */
    int threads;
    locale_t c_locale;
    char *block; /* for each node, its row after the name, in a slot of its own */
    size_t *lengths;
    size_t slot_bytes;
    uint32_t block_nodes;
    double distance_error; /* the worst so far, for a reader that holds floats */
    output_file files[MAX_FILES];
} export_job;

/* A first row such as "id 1 0" or "paper 0 1 2" could be read back as a header. */
static bool looks_like_header(const export_job *job, uint32_t node, const double *vector) {
    if (node > 0 || job->plan->options.format != GEMBED_EXPORT_TSV) return false;
    bool counts_up = true;
    for (size_t i = 0; i < job->vector_size; i++) {
        if (signbit(vector[i]) || vector[i] != floor(vector[i]) || vector[i] >= 1e9) return false;
        counts_up &= vector[i] == (double)i;
    }
    return counts_up || name_could_head_a_column(name_table_name(&job->model->names, node));
}

static char *encode_text(const export_job *job, uint32_t node, const double *vector, char *at) {
    for (size_t i = 0; i < job->vector_size; i++) {
        if (i > 0) *at++ = job->plan->format->separator;
        at = write_decimal(at, vector[i], job->hyperbolic ? DBL_DECIMAL_DIG : FLT_DECIMAL_DIG);
    }
    return looks_like_header(job, node, vector) ? mempcpy(at, ".0", 2) : at;
}

/* Returns the row's length, and raises `worst_error` to what reading it as floats would cost. */
static size_t encode_row(const export_job *job, uint32_t node, char *slot, double *worst_error) {
    const export_format *format = job->plan->format;
    const gembed_coords coords = job->plan->options.coords;
    const size_t size = job->vector_size;
    double vector[MAX_VECTOR_SIZE];
    float floats[MAX_VECTOR_SIZE];
    row_vector(job->model, job->rows + (size_t)node * job->model->width, coords, vector);
    for (size_t i = 0; i < size; i++) floats[i] = (float)vector[i];
    /* Tangent vectors have no rim to keep from, and their distances are not the model's anyway. */
    if (job->hyperbolic && format->read_as_floats && coords != GEMBED_COORDS_TANGENT &&
        !keeps_half_space(job->model, coords)) {
        if (format->binary) round_inward(vector, size, coords, floats);
        *worst_error = fmax(*worst_error, distance_error(vector, size, coords, floats));
    }
    char *at = slot;
    if (!format->names_extension) *at++ = format->separator;
    if (!format->binary)
        at = encode_text(job, node, vector, at);
    else if (job->hyperbolic && !format->read_as_floats)
        at = mempcpy(at, vector, size * sizeof *vector);
    else
        at = mempcpy(at, floats, size * sizeof *floats);
    if (job->plan->options.format != GEMBED_EXPORT_NPY) *at++ = '\n';
    return (size_t)(at - slot);
}

static void encode_block(export_job *job, uint32_t first, uint32_t count) {
    double worst = job->distance_error;
#pragma omp parallel num_threads(job->threads) if (count * job->vector_size >= MIN_NUMBERS_FOR_THREADS)
    {
        locale_t callers_locale = uselocale(job->c_locale);
#pragma omp for schedule(static) reduction(max : worst)
        for (uint32_t i = 0; i < count; i++)
            job->lengths[i] = encode_row(job, first + i, job->block + i * job->slot_bytes, &worst);
        uselocale(callers_locale);
    }
    job->distance_error = worst;
}

static gembed_status write_block(export_job *job, uint32_t first, uint32_t count, gembed_error *err) {
    output_file *file = &job->files[VECTORS_FILE];
    encode_block(job, first, count);
    gembed_status status = GEMBED_OK;
    for (uint32_t i = 0; status == GEMBED_OK && i < count; i++) {
        if (!job->plan->format->names_extension)
            status = export_write_name(job->plan, name_table_name(&job->model->names, first + i), file, err);
        if (status == GEMBED_OK)
            status = output_file_write(file, job->block + i * job->slot_bytes, job->lengths[i], err);
    }
    return status;
}

static gembed_status write_rows(export_job *job, const gembed_monitor *monitor, gembed_error *err) {
    uint32_t nodes = job->model->names.count;
    double start = clock_seconds();
    gembed_progress progress = {.stage = "exporting", .unit = "nodes", .total = nodes, .loss = NAN};
    gembed_status status = GEMBED_OK;
    for (uint32_t first = 0; status == GEMBED_OK && first < nodes; first += job->block_nodes) {
        uint32_t count = nodes - first < job->block_nodes ? nodes - first : job->block_nodes;
        status = write_block(job, first, count, err);
        progress.done = first + count;
        progress.seconds = clock_seconds() - start;
        if (status == GEMBED_OK) status = monitor_progress(monitor, &progress, err);
    }
    return status;
}

/* Version 1.0: the magic, the version, the length of the rest in two bytes, and a padded Python dict. */
static size_t npy_header(const export_job *job, char header[NPY_HEADER_BYTES]) {
    static const char magic[] = "\x93NUMPY\x01\x00";
    char *at = mempcpy(header, magic, sizeof magic - 1);
    size_t rest = NPY_HEADER_BYTES - (size_t)(at + 2 - header);
    *at++ = (char)rest;
    *at++ = 0;
    size_t used =
        (size_t)snprintf(at, rest, "{'descr': '%s', 'fortran_order': False, 'shape': (%" PRIu32 ", %zu)}",
                         job->hyperbolic ? "<f8" : "<f4", job->model->names.count, job->vector_size);
    memset(at + used, ' ', rest - used);
    header[NPY_HEADER_BYTES - 1] = '\n';
    return NPY_HEADER_BYTES;
}

/* Without the byte-order mark, Excel would not read the names as UTF-8. */
static gembed_status write_csv_header(export_job *job, gembed_error *err) {
    char *at = stpcpy(job->block, "\xef\xbb\xbf" SPREADSHEET_NAME_COLUMN);
    for (size_t i = 1; i <= job->vector_size; i++) at += snprintf(at, DECIMAL_BYTES, ",x%zu", i);
    *at++ = '\n';
    return output_file_write(&job->files[VECTORS_FILE], job->block, (size_t)(at - job->block), err);
}

static gembed_status write_header(export_job *job, gembed_error *err) {
    char header[NPY_HEADER_BYTES];
    size_t length = 0;
    gembed_export_format format = job->plan->options.format;
    if (format == GEMBED_EXPORT_CSV) return write_csv_header(job, err);
    if (format == GEMBED_EXPORT_NPY) length = npy_header(job, header);
    if (format == GEMBED_EXPORT_WORD2VEC || format == GEMBED_EXPORT_WORD2VEC_BIN)
        length = (size_t)snprintf(header, sizeof header, "%" PRIu32 " %zu\n", job->model->names.count,
                                  job->vector_size);
    return output_file_write(&job->files[VECTORS_FILE], header, length, err);
}

static gembed_status write_relations(export_job *job, size_t *count, const gembed_monitor *monitor,
                                     gembed_error *err) {
    if (!*job->plan->files.relations_path) {
        monitor_note(
            monitor,
            "these are the nodes' vectors alone; with -o FILE, the relations and the biases go beside it");
        return GEMBED_OK;
    }
    if (job->hyperbolic && !keeps_half_space(job->model, job->plan->options.coords))
        monitor_note(
            monitor,
            "warning: the maps of the relations act on --coords half-space, and not on these vectors");
    const locale_t callers_locale = uselocale(job->c_locale);
    gembed_status status = export_write_maps(job->plan, job->model, &job->files[(*count)++], err);
    if (status == GEMBED_OK)
        status = export_write_biases(job->plan, job->model, &job->files[(*count)++], err);
    uselocale(callers_locale);
    return status;
}

static gembed_status write_files(export_job *job, const char *path, const gembed_monitor *monitor,
                                 gembed_error *err) {
    bool two_files = job->plan->format->names_extension;
    output_file *names = &job->files[NAMES_FILE];
    gembed_status status = output_file_open(&job->files[VECTORS_FILE], path, err);
    if (status == GEMBED_OK && two_files) status = output_file_open(names, job->plan->files.names_path, err);
    if (status == GEMBED_OK) status = write_header(job, err);
    if (status == GEMBED_OK) status = write_rows(job, monitor, err);
    if (status == GEMBED_OK && two_files) status = export_write_names_file(job->plan, job->model, names, err);
    size_t count = two_files ? 2 : 1;
    if (status == GEMBED_OK && job->model->info.relations)
        status = write_relations(job, &count, monitor, err);
    if (status == GEMBED_OK) status = model_check_unchanged(job->model, err);
    if (status == GEMBED_OK) status = output_files_commit(job->files, count, err);
    for (int i = 0; i < MAX_FILES; i++) output_file_close(&job->files[i]);
    return status;
}

static void warn_of_floats(const export_job *job, const gembed_monitor *monitor) {
    if (job->distance_error < NOTICEABLE_DISTANCE_ERROR) return;
    bool binary = job->plan->format->binary;
    monitor_note(monitor,
                 "warning: %s 32-bit floats, which put distances far from the origin off by up to %.2g; %s",
                 binary ? "word2vec-bin holds" : "gensim by default reads word2vec as", job->distance_error,
                 binary ? "--format npy loses nothing" : "load it with datatype=numpy.float64");
}

static void warn_of_spreadsheets(const export_job *job, const char *path, const gembed_monitor *monitor) {
    if (job->plan->options.format == GEMBED_EXPORT_CSV) return;
    warn_of_formulas(&job->model->names, "--format csv keeps them as text", monitor);
    if (job->plan->format->separator == '\t')
        warn_of_tabs_in_csv(path, "pass --format csv for a spreadsheet", monitor);
}

static gembed_status export_planned(const gembed_model *model, const char *path, const export_plan *plan,
                                    const gembed_monitor *monitor, gembed_error *err) {
    int wanted = plan->options.threads;
    export_job job = {
        .model = model,
        .rows = plan->options.context ? model->context : model->rows,
        .plan = plan,
        .vector_size = gembed_model_vector_size(model, plan->options.coords),
        .hyperbolic = curves_negatively(model->options.space),
        .threads = (int)affordable_threads(wanted < omp_get_max_threads() ? wanted : GEMBED_DEFAULT),
        .c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0),
    };
    job.slot_bytes = job.vector_size * DECIMAL_BYTES + 1;
    job.block_nodes = (uint32_t)(BLOCK_BYTES / job.slot_bytes);
    job.block = allocate(job.block_nodes, job.slot_bytes);
    job.lengths = allocate(job.block_nodes, sizeof *job.lengths);
    gembed_status status = job.block && job.lengths && job.c_locale ? write_files(&job, path, monitor, err)
                                                                    : OUT_OF_MEMORY(err, "the export");
    if (status == GEMBED_OK) warn_of_floats(&job, monitor);
    if (status == GEMBED_OK) warn_of_spreadsheets(&job, path, monitor);
    free(job.lengths);
    free(job.block);
    if (job.c_locale) freelocale(job.c_locale);
    return status;
}

gembed_status gembed_export(const gembed_model *model, const char *path, const gembed_export_options *options,
                            const gembed_monitor *monitor, gembed_error *err) {
    export_plan plan;
    gembed_status status = export_plan_make(path, options, &plan, err);
    if (status == GEMBED_OK) status = model_check_coords(model, plan.options.coords, err);
    if (status == GEMBED_OK && plan.options.context) status = model_require_context(model, err);
    if (status != GEMBED_OK) return status;
    if (plan.options.format == GEMBED_EXPORT_PROJECTOR &&
        gembed_model_vector_size(model, plan.options.coords) < 2)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "the projector cannot show vectors of one number; train with --dim 2 or more");
    status = export_check_names(&plan, model, monitor, err);
    return status == GEMBED_OK ? export_planned(model, path, &plan, monitor, err) : status;
}
