/* The products with a pencil. */
#include <math.h>

#include "base/monitor.h"
#include "multiview/cdmca_pencil.h"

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
