/* Builds a pencil on a device, and multiplies by it. */
#include "methods/cdmca/pencil.h"

#include <math.h>

#include "base/error.h"
#include "base/monitor.h"

/* Centres and scales the views, and puts them on the device. */

/* A column that strays less than this from its mean, relative to it, holds only rounding errors. */
static const double CONSTANT_SPREAD = 1e-14;

/* Weighted sums over a column's stored values, less its mean so far. */
typedef struct {
    double mass, deviations, squares;
    uint32_t count;
} column_sums;

static void sum_columns(const feature_matrix *matrix, const double *masses, const double *means,
                        column_sums *sums) {
    for (uint32_t column = 0; column < matrix->columns; column++) sums[column] = (column_sums){0};
    for (uint32_t index = 0; index < matrix->rows; index++) {
        const feature_row row = matrix_row(matrix, index);
        for (uint32_t at = 0; at < row.count; at++) {
            const uint32_t column = row.indices ? row.indices[at] : at;
            const double deviation = row.values[at] - means[column];
            sums[column].count++;
            sums[column].mass += masses[index];
            sums[column].deviations += masses[index] * deviation;
            sums[column].squares += masses[index] * deviation * deviation;
        }
    }
}

/* The first pass finds the means, the second corrects their rounding, and the third measures from them. */
static void measure_view(pencil *p, uint32_t view, column_sums *sums) {
    const feature_matrix *matrix = p->blocks->features[view];
    const uint32_t first = p->blocks->first_column[view];
    const double *masses = p->masses + p->blocks->first_node[view];
    double *means = p->means + first, *scales = p->scales + first, mass = 0, trace = 0;
    for (uint32_t row = 0; row < matrix->rows; row++) mass += masses[row];
    for (int pass = 0; pass < 3; pass++) {
        sum_columns(matrix, masses, means, sums);
        for (uint32_t i = 0; i < matrix->columns && pass < 2 && mass > 0; i++)
            means[i] += (sums[i].deviations - (mass - sums[i].mass) * means[i]) / mass;
    }
    for (uint32_t i = 0; i < matrix->columns; i++) {
        const double squares = sums[i].squares + (mass - sums[i].mass) * means[i] * means[i];
        if (sqrt(squares) > CONSTANT_SPREAD * fabs(means[i]) * sqrt(mass)) scales[i] = 1 / sqrt(squares);
        trace += squares;
    }
    for (uint32_t i = 0; i < matrix->columns; i++) {
        p->ridges[first + i] = trace / matrix->columns * scales[i] * scales[i];
        if (!isfinite(p->ridges[first + i]))
            p->work->status =
                FAILURE(p->work->err, GEMBED_ERROR_INPUT,
                        "view %u has features too large or too small to square; rescale them", view + 1);
    }
}

typedef struct {
    uint64_t *offsets;
    uint32_t *indices;
    double *values;
} host_columns;

static void transpose(const feature_matrix *matrix, const double *values, const column_sums *sums,
                      host_columns to) {
    for (uint32_t column = 1; column < matrix->columns; column++)
        to.offsets[column + 1] = to.offsets[column] + sums[column - 1].count;
    for (uint32_t row = 0; row < matrix->rows; row++)
        for (uint64_t entry = matrix->offsets[row]; entry < matrix->offsets[row + 1]; entry++) {
            const uint64_t place = to.offsets[matrix->indices[entry] + 1]++;
            to.indices[place] = row;
            to.values[place] = values[entry];
        }
}

/* A column that every row stores is centred here, which loses nothing however large its mean. The others keep
 * their zeros, and are centred in each product. */
static void scale_view(const pencil *p, uint32_t view, const column_sums *sums, double *values,
                       double *offsets) {
    const feature_matrix *matrix = p->blocks->features[view];
    const double *means = p->means + p->blocks->first_column[view];
    const double *scales = p->scales + p->blocks->first_column[view];
    for (uint32_t index = 0; index < matrix->rows; index++) {
        const feature_row row = matrix_row(matrix, index);
        for (uint32_t at = 0; at < row.count; at++) {
            const uint32_t column = row.indices ? row.indices[at] : at;
            const double centre = sums[column].count == matrix->rows ? means[column] : 0;
            *values++ = (row.values[at] - centre) * scales[column];
        }
    }
    for (uint32_t column = 0; column < matrix->columns; column++)
        offsets[column] = sums[column].count == matrix->rows ? 0 : means[column] * scales[column];
}

static void *reserve(algebra *work, size_t count, size_t size) {
    return algebra_device_array(work, NULL, count, size);
}

static void send(algebra *work, const void *array, const void *content, size_t count, size_t size) {
    algebra_write_bytes(work, (void *)array, content, count * size);
}

static device_view reserve_view(algebra *work, const feature_matrix *matrix) {
    if (!matrix->offsets)
        return (device_view){.dense = algebra_panel(work, NULL, matrix->rows, matrix->columns)};
    const uint64_t count = matrix_value_count(matrix);
    device_view view = {.offsets = algebra_panel(work, NULL, matrix->columns, 1)};
    view.by_row.offsets = algebra_device_array(work, matrix->offsets, matrix->rows + 1ULL, sizeof(uint64_t));
    view.by_row.indices = algebra_device_array(work, matrix->indices, count, sizeof(uint32_t));
    view.by_row.values = reserve(work, count, sizeof(double));
    view.by_column.offsets = reserve(work, matrix->columns + 1ULL, sizeof(uint64_t));
    view.by_column.indices = reserve(work, count, sizeof(uint32_t));
    view.by_column.values = reserve(work, count, sizeof(double));
    return view;
}

static void send_sparse(algebra *work, const feature_matrix *matrix, const double *values,
                        const column_sums *sums, const device_view *view) {
    const uint64_t count = matrix_value_count(matrix);
    host_columns columns;
    columns.offsets = algebra_host_array(work, matrix->columns + 1ULL, sizeof(uint64_t));
    columns.indices = algebra_host_array(work, count, sizeof(uint32_t));
    columns.values = algebra_host_array(work, count, sizeof(double));
    if (work->status != GEMBED_OK) return;
    transpose(matrix, values, sums, columns);
    send(work, view->by_row.values, values, count, sizeof(double));
    send(work, view->by_column.offsets, columns.offsets, matrix->columns + 1ULL, sizeof(uint64_t));
    send(work, view->by_column.indices, columns.indices, count, sizeof(uint32_t));
    send(work, view->by_column.values, columns.values, count, sizeof(double));
}

static void build_view(pencil *p, uint32_t view) {
    algebra *work = p->work;
    const feature_matrix *matrix = p->blocks->features[view];
    p->views[view] = reserve_view(work, matrix);
    const size_t mark = work->held;
    column_sums *sums = algebra_host_array(work, matrix->columns, sizeof *sums);
    double *values = algebra_host_array(work, matrix_value_count(matrix), sizeof *values);
    double *offsets = algebra_host_array(work, matrix->columns, sizeof *offsets);
    if (work->status != GEMBED_OK) return;
    measure_view(p, view, sums);
    scale_view(p, view, sums, values, offsets);
    if (matrix->offsets) {
        send_sparse(work, matrix, values, sums, &p->views[view]);
        algebra_write(work, p->views[view].offsets, offsets);
    } else {
        algebra_write(work, p->views[view].dense, values);
    }
    algebra_release(work, mark);
}

static void weigh_nodes(pencil *p, const adjacency *links) {
    const uint32_t *first_node = p->blocks->first_node;
    for (uint32_t node = 0, view = 0; node < p->nodes; node++) {
        while (node >= first_node[view + 1]) view++;
        uint32_t other_view = 0;
        for (uint64_t arc = links->offsets[node]; arc < links->offsets[node + 1]; arc++) {
            while (links->targets[arc] >= first_node[other_view + 1]) other_view++;
            p->linked[view][other_view] = true;
            p->masses[node] += links->weights ? links->weights[arc] : 1;
        }
    }
}

void pencil_build(algebra *work, const view_blocks *blocks, const adjacency *links, uint32_t width,
                  pencil *p) {
    const uint32_t nodes = blocks->first_node[blocks->count], order = blocks->first_column[blocks->count];
    *p = (pencil){.work = work, .blocks = blocks, .nodes = nodes, .order = order, .width = width};
    p->masses = algebra_host_array(work, nodes, sizeof(double));
    p->means = algebra_host_array(work, order, sizeof(double));
    p->scales = algebra_host_array(work, order, sizeof(double));
    p->ridges = algebra_host_array(work, order, sizeof(double));
    double *ones = algebra_host_array(work, nodes, sizeof(double));
    if (work->status != GEMBED_OK) return;
    weigh_nodes(p, links);
    for (uint32_t node = 0; node < nodes; node++) ones[node] = 1;
    for (uint32_t view = 0; view < blocks->count; view++) build_view(p, view);
    const uint64_t arcs = adjacency_arc_count(links);
    p->links.offsets = algebra_device_array(work, links->offsets, nodes + 1ULL, sizeof(uint64_t));
    p->links.indices = algebra_device_array(work, links->targets, arcs, sizeof(uint32_t));
    if (links->weights) p->links.values = algebra_device_array(work, links->weights, arcs, sizeof(double));
    p->mass_diagonal.values = algebra_device_array(work, p->masses, nodes, sizeof(double));
    p->ones = algebra_panel(work, ones, nodes, 1);
    p->sums = algebra_panel(work, NULL, 1, width);
    p->points = algebra_panel(work, NULL, nodes, width);
    p->weighted = algebra_panel(work, NULL, nodes, width);
}

static panel view_nodes(const pencil *p, uint32_t view, panel by_node) {
    return panel_rows(by_node, p->blocks->first_node[view], block_rows(p->blocks, view));
}

static panel view_features(const pencil *p, uint32_t view, panel by_feature) {
    return panel_rows(by_feature, p->blocks->first_column[view], block_columns(p->blocks, view));
}

/* The view's rows of `by_node` = X * its rows of `by_feature`. */
static void to_nodes(const pencil *p, uint32_t view, panel by_feature, panel by_node) {
    const device_view *x = &p->views[view];
    const panel from = view_features(p, view, by_feature), to = view_nodes(p, view, by_node);
    if (x->dense.values) {
        algebra_multiply(p->work, 1, x->dense, from, 0, to);
        return;
    }
    const panel sums = panel_columns(p->sums, 0, from.columns);
    algebra_multiply_sparse(p->work, (sparse_product){x->by_row, from, to, false});
    if (from.rows == 0) return;
    algebra_inner_products(p->work, x->offsets, from, sums);
    algebra_multiply(p->work, -1, view_nodes(p, view, p->ones), sums, 1, to);
}

/* The view's rows of `by_feature` = X' * its rows of `by_node`. */
static void to_features(const pencil *p, uint32_t view, panel by_node, panel by_feature) {
    const device_view *x = &p->views[view];
    const panel from = view_nodes(p, view, by_node), to = view_features(p, view, by_feature);
    if (x->dense.values) {
        algebra_inner_products(p->work, x->dense, from, to);
        return;
    }
    const panel sums = panel_columns(p->sums, 0, from.columns);
    algebra_multiply_sparse(p->work, (sparse_product){x->by_column, from, to, false});
    algebra_inner_products(p->work, view_nodes(p, view, p->ones), from, sums);
    algebra_multiply(p->work, -1, x->offsets, sums, 1, to);
}

/* The view's rows of X'M * points. */
static void gather_masses(const pencil *p, uint32_t view, panel points, panel result) {
    if (p->work->status != GEMBED_OK) return;
    const panel weighted = panel_reshaped(p->weighted, p->nodes, points.columns);
    const sparse_matrix masses = {.values = p->mass_diagonal.values + p->blocks->first_node[view]};
    algebra_multiply_sparse(
        p->work, (sparse_product){masses, view_nodes(p, view, points), view_nodes(p, view, weighted), false});
    to_features(p, view, weighted, result);
}

/* The view's rows of X'W * points. */
static void gather_links(const pencil *p, uint32_t view, panel points, panel result) {
    if (p->work->status != GEMBED_OK) return;
    const panel weighted = panel_reshaped(p->weighted, p->nodes, points.columns);
    sparse_matrix links = p->links;
    links.offsets += p->blocks->first_node[view];
    algebra_multiply_sparse(p->work, (sparse_product){links, points, view_nodes(p, view, weighted), false});
    to_features(p, view, weighted, result);
}

static panel project(const pencil *p, panel vectors) {
    const panel points = panel_reshaped(p->points, p->nodes, vectors.columns);
    for (uint32_t view = 0; view < p->blocks->count; view++) to_nodes(p, view, vectors, points);
    return points;
}

void pencil_apply(const pencil *p, panel vectors, panel by_g, panel by_h) {
    const panel points = project(p, vectors);
    for (uint32_t view = 0; view < p->blocks->count; view++) {
        gather_masses(p, view, points, by_g);
        gather_links(p, view, points, by_h);
    }
}

void pencil_apply_links(const pencil *p, panel vectors, panel by_h) {
    const panel points = project(p, vectors);
    for (uint32_t view = 0; view < p->blocks->count; view++) gather_links(p, view, points, by_h);
}

void pencil_project(const pencil *p, const double *vectors, uint32_t count, double *points) {
    const size_t mark = p->work->held;
    algebra_read(p->work, project(p, algebra_panel(p->work, vectors, p->order, count)), points);
    algebra_release(p->work, mark);
}

/* A few of a view's columns of X, from its `first`. */
static panel take_columns(const pencil *p, uint32_t view, uint32_t first, uint32_t count) {
    algebra *work = p->work;
    const panel points = panel_reshaped(p->points, p->nodes, count), dense = p->views[view].dense;
    algebra_write(work, points, NULL);
    if (dense.values) {
        algebra_copy(work, panel_columns(dense, first, count), view_nodes(p, view, points));
        return points;
    }
    const size_t mark = work->held, start = p->blocks->first_column[view] + first;
    double *units = algebra_host_array(work, (size_t)p->order * count, sizeof *units);
    for (uint32_t i = 0; units && i < count; i++) units[(start + i) * count + i] = 1;
    to_nodes(p, view, algebra_panel(work, units, p->order, count), points);
    algebra_release(work, mark);
    return points;
}

void pencil_form(const pencil *p, const gembed_monitor *monitor, double *g, double *h) {
    algebra *work = p->work;
    const size_t mark = work->held;
    const double start = clock_seconds();
    const panel all_g = algebra_panel(work, NULL, p->order, p->order);
    const panel all_h = algebra_panel(work, NULL, p->order, p->order);
    for (uint32_t view = 0; view < p->blocks->count; view++) {
        const uint32_t columns = block_columns(p->blocks, view);
        for (uint32_t first = 0; first < columns && work->status == GEMBED_OK; first += p->width) {
            const uint32_t count = lesser(p->width, columns - first);
            const uint32_t column = p->blocks->first_column[view] + first;
            const panel points = take_columns(p, view, first, count);
            gather_masses(p, view, points, panel_columns(all_g, column, count));
            for (uint32_t other = view; other < p->blocks->count; other++)
                if (p->linked[view][other])
                    gather_links(p, other, points, panel_columns(all_h, column, count));
            algebra_progress(work, monitor,
                             (gembed_progress){"multiplying", "features", column + count, p->order,
                                               clock_seconds() - start, (double)NAN});
        }
    }
    algebra_read(work, all_g, g);
    algebra_read(work, all_h, h);
    algebra_release(work, mark);
}
