/* Y = D P f(P) X, with P the transition matrix, D the degrees and f the filter. Columns are independent. */
#include "methods/propagation/filter.h"
#include "methods/propagation/stages.h"
#include "methods/propagation/transitions.h"

enum { PRODUCTS = FILTER_DEGREE + 1, PANELS = 3 };

/* Between two chances to cancel. */
static const uint64_t max_multiplications = 1 << 28;

typedef struct {
    sparse_matrix matrix; /* on the device, as `diagonal` and the panels are */
    double *diagonal;
    panel panels[PANELS];
    uint64_t *offsets; /* the matrix's, on the host */
    double *degrees, *host_diagonal;
    double coefficients[FILTER_DEGREE + 1];
} smoother;

stage_cost smoothing_cost(const gembed_graph *graph, uint32_t width, uint32_t columns) {
    const double column = sizeof(double) * (graph->names.count + 1.0);
    const double matrix = (double)transition_count(graph) * (sizeof(uint32_t) + sizeof(double)) + column;
    return (stage_cost){PRODUCTS * transition_count(graph) * width, matrix + column * (1 + PANELS * columns),
                        matrix + 3 * column};
}

static void stage_matrix(algebra *work, const gembed_graph *graph, smoother *self) {
    const size_t nodes = graph->names.count, entries = transition_count(graph);
    adjacency matrix = {0};
    self->degrees = algebra_host_array(work, nodes, sizeof *self->degrees);
    self->offsets = algebra_host_array(work, nodes + 1, sizeof *self->offsets);
    if (work->status == GEMBED_OK) work->status = transitions_build(graph, &matrix, self->degrees, work->err);
    if (work->status == GEMBED_OK) memcpy(self->offsets, matrix.offsets, (nodes + 1) * sizeof *self->offsets);
    self->matrix.offsets = algebra_device_array(work, matrix.offsets, nodes + 1, sizeof *matrix.offsets);
    self->matrix.indices = algebra_device_array(work, matrix.targets, entries, sizeof *matrix.targets);
    self->matrix.values = algebra_device_array(work, matrix.weights, entries, sizeof *matrix.weights);
    adjacency_free(&matrix);
}

static void write_columns(propagation *job, uint32_t column, panel to) {
    for (uint32_t first = 0; first < job->nodes; first += job->piece_rows) {
        const panel piece = panel_rows(to, first, lesser(job->piece_rows, job->nodes - first));
        for (size_t row = 0; row < piece.rows; row++)
            for (size_t i = 0; i < piece.columns; i++)
                job->piece[row * piece.columns + i] =
                    (double)job->rows[(first + row) * job->width + column + i];
        algebra_write(&job->work, piece, job->piece);
    }
}

static void read_columns(propagation *job, const double *factors, panel from, uint32_t column) {
    for (uint32_t first = 0; first < job->nodes; first += job->piece_rows) {
        const panel piece = panel_rows(from, first, lesser(job->piece_rows, job->nodes - first));
        algebra_read(&job->work, piece, job->piece);
        for (size_t row = 0; row < piece.rows; row++)
            for (size_t i = 0; i < piece.columns; i++)
                job->rows[(first + row) * job->width + column + i] =
                    (float)(factors[first + row] * job->piece[row * piece.columns + i]);
    }
}

static void scale(algebra *work, const smoother *self, double factor, panel from, panel to) {
    for (uint32_t row = 0; row < to.rows; row++) self->host_diagonal[row] = factor;
    algebra_write_bytes(work, self->diagonal, self->host_diagonal, to.rows * sizeof(double));
    algebra_multiply_sparse(work, (sparse_product){{.values = self->diagonal}, from, to, false});
}

static void multiply(propagation *job, const smoother *self, panel from, panel to, bool adds) {
    const uint64_t *offsets = self->offsets, max_entries = max_multiplications / to.columns;
    for (uint32_t first = 0, end = 0; first < job->nodes && job->work.status == GEMBED_OK; first = end) {
        while (end < job->nodes && offsets[end] - offsets[first] < max_entries) end++;
        sparse_matrix rows = self->matrix;
        rows.offsets += first;
        algebra_multiply_sparse(&job->work,
                                (sparse_product){rows, from, panel_rows(to, first, end - first), adds});
        propagation_advance(job, (offsets[end] - offsets[first]) * to.columns);
    }
}

/* By Horner's rule. */
static void smooth_columns(propagation *job, const smoother *self, uint32_t column, uint32_t count) {
    const panel given = panel_reshaped(self->panels[0], job->nodes, count);
    panel sum = panel_reshaped(self->panels[1], job->nodes, count),
          next = panel_reshaped(self->panels[2], job->nodes, count);
    write_columns(job, column, given);
    scale(&job->work, self, self->coefficients[FILTER_DEGREE], given, sum);
    for (int power = FILTER_DEGREE - 1; power >= 0; power--) {
        scale(&job->work, self, self->coefficients[power], given, next);
        multiply(job, self, sum, next, true);
        const panel spent = sum;
        sum = next;
        next = spent;
    }
    multiply(job, self, sum, next, false);
    read_columns(job, self->degrees, next, column);
}

void smooth_rows(propagation *job, const gembed_graph *graph, uint32_t columns) {
    algebra *work = &job->work;
    const size_t mark = work->held;
    smoother self = {0};
    filter_coefficients(self.coefficients);
    stage_matrix(work, graph, &self);
    self.host_diagonal = algebra_host_array(work, job->nodes, sizeof(double));
    self.diagonal = algebra_device_array(work, NULL, job->nodes, sizeof(double));
    for (int i = 0; i < PANELS; i++) self.panels[i] = algebra_panel(work, NULL, job->nodes, columns);
    for (uint32_t column = 0; column < job->width && work->status == GEMBED_OK; column += columns)
        smooth_columns(job, &self, column, lesser(columns, job->width - column));
    algebra_release(work, mark);
}
