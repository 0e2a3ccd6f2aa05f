#include "methods/propagation/propagation.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory_limit.h"
#include "methods/propagation/stages.h"
#include "model/coordinates.h"

/* A warp's worth, and as many sums as AVX2's registers hold. */
enum { MAX_COLUMNS = 32 };

/* What the driver may want for rounding up and for the libraries' handles. */
static const double usable_share = 0.9;

typedef struct {
    const gembed_graph *graph;
    const gembed_train_options *options;
    uint32_t width;
    double model_bytes;
} job_size;

static double device_bytes(const job_size *size, uint32_t columns) {
    return fmax(smoothing_cost(size->graph, size->width, columns).device_bytes,
                whitening_cost(size->graph->names.count, size->width).device_bytes);
}

static double host_bytes(const job_size *size) {
    const uint32_t nodes = size->graph->names.count;
    return size->model_bytes + (double)sizeof(float) * nodes * size->width +
           smoothing_cost(size->graph, size->width, 1).host_bytes +
           whitening_cost(nodes, size->width).host_bytes;
}

/* As many as fit, and 1 if none does. */
static uint32_t columns_within(const job_size *size, double bytes) {
    uint32_t columns = MAX_COLUMNS;
    while (columns > 1 && smoothing_cost(size->graph, size->width, columns).device_bytes > bytes)
        columns /= 2;
    return lesser(columns, size->width);
}

static double under_memory_option(const job_size *size, double bytes) {
    return size->options->memory ? fmin(bytes, (double)size->options->memory) : bytes;
}

static gembed_status fit_to_gpu(const job_size *size, const gembed_monitor *monitor, propagation_plan *plan,
                                gembed_error *err) {
    uint64_t free_bytes = 0;
    const gembed_status status = device_free_memory(&plan->on, &free_bytes, err);
    if (status != GEMBED_OK) return status;
    const double room = under_memory_option(size, usable_share * (double)free_bytes);
    plan->columns = columns_within(size, room);
    const double needed = device_bytes(size, plan->columns);
    if (needed <= room) return GEMBED_OK;
    if (!device_is_auto(size->options->device))
        return memory_shortfall("propagation", needed, (uint64_t)room, "GPU memory",
                                "use --device auto, which then propagates on the CPU, or --no-propagate",
                                err);
    monitor_note(monitor, "the graph does not fit on %s, so propagation will use the CPU",
                 plan->on.info.name);
    return device_choose("cpu", size->options->threads, false, monitor, &plan->on, err);
}

/* On the CPU the matrix lies in host memory whatever --memory says, as parts that wait do. */
static gembed_status fit_to_host(const job_size *size, propagation_plan *plan, gembed_error *err) {
    const uint64_t available = memory_available();
    double needed = host_bytes(size);
    if (!plan->on.is_gpu) {
        plan->columns = columns_within(size, under_memory_option(size, (double)available - needed));
        needed += device_bytes(size, plan->columns);
    }
    if (needed <= (double)available) return GEMBED_OK;
    return memory_shortfall("propagation", needed, available, "memory",
                            "use a smaller --dim, or --no-propagate", err);
}

static gembed_status load_libraries(const device *on, gembed_error *err) {
    algebra trial = algebra_open(on, GPU_LIBRARY_SOLVER, true, err);
    return algebra_close(&trial);
}

gembed_status propagation_prepare(const gembed_graph *graph, const gembed_train_options *options,
                                  bool gains_from_gpu, double model_bytes, const gembed_monitor *monitor,
                                  propagation_plan *plan, gembed_error *err) {
    const job_size size = {graph, options, row_width(options->space, options->dim), model_bytes};
    if (options->space != GEMBED_SPACE_INNER || options->context)
        monitor_note(monitor,
                     "propagation will turn the model into one table of unit vectors, with --space inner");
    gembed_status status = device_choose_with(GPU_LIBRARY_SOLVER, options->device, options->threads,
                                              gains_from_gpu, monitor, &plan->on, err);
    if (status == GEMBED_OK && plan->on.is_gpu) status = fit_to_gpu(&size, monitor, plan, err);
    if (status == GEMBED_OK) status = load_libraries(&plan->on, err);
    return status == GEMBED_OK ? fit_to_host(&size, plan, err) : status;
}

/* The result does not depend on their scale, so they are brought under 1, where no product with a degree
 * overflows. */
static void copy_flat_rows(const gembed_model *model, float *rows) {
    const size_t width = model->width, numbers = model->names.count * width;
    float largest = 1;
    for (uint32_t node = 0; node < model->names.count; node++) {
        double vector[MAX_VECTOR_SIZE];
        model_flat_vector(model, node, vector);
        for (size_t i = 0; i < width; i++) {
            const float number = rows[node * width + i] = (float)vector[i];
            largest = fabsf(number) > largest ? fabsf(number) : largest;
        }
    }
    for (size_t i = 0; i < numbers; i++) rows[i] /= largest;
}

/* The file then says what its rows are, also to a release that knows nothing of propagation. */
static void replace_rows(gembed_model *model, float *rows) {
    free(model->rows);
    free(model->context);
    free(model->lambda);
    model->rows = rows;
    model->context = model->lambda = NULL;
    model->width = (uint32_t)model->options.dim;
    model->options.space = GEMBED_SPACE_INNER;
    model->options.radius = (double)INFINITY;
    model->options.power = 1;
    model->options.negative_dims = 0;
    model->options.context = false;
}

gembed_status propagate(const propagation_plan *plan, const gembed_graph *graph,
                        const gembed_monitor *monitor, gembed_model *model, gembed_error *err) {
    const uint32_t nodes = model->names.count, width = model->width;
    const uint64_t total = smoothing_cost(graph, width, plan->columns).multiplications +
                           whitening_cost(nodes, width).multiplications;
    propagation job = {
        .rows = allocate_table(nodes, width * sizeof(float)),
        .nodes = nodes,
        .width = width,
        .piece_rows = rows_in_a_piece(nodes, width),
        .monitor = monitor,
        .progress = {.stage = "propagating", .unit = "products", .total = total, .loss = (double)NAN},
        .started = clock_seconds()};
    if (!job.rows) return OUT_OF_MEMORY(err, "the propagated vectors");
    copy_flat_rows(model, job.rows);
    job.work = algebra_open(&plan->on, GPU_LIBRARY_SOLVER, true, err);
    job.piece = algebra_host_array(&job.work, job.piece_rows, width * sizeof *job.piece);
    smooth_rows(&job, graph, plan->columns);
    whiten_rows(&job, (uint32_t)model->options.dim);
    const gembed_status status = algebra_close(&job.work);
    if (status == GEMBED_OK)
        replace_rows(model, job.rows);
    else
        free(job.rows);
    return status;
}
