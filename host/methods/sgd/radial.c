#include "methods/sgd/radial.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"

#define knob(n, d) (getenv(n) ? atof(getenv(n)) : d)

typedef struct {
    uint32_t parent; /* for a root, the node count */
    double leaves;
    double free_angle, wedge; /* of its wedge: where the next child's begins, and its width */
    double depth;
} branch;

static int compare_levels(const void *first, const void *second, void *arcs) {
    const uint32_t a = adjacency_degree(arcs, *(const uint32_t *)first),
                   b = adjacency_degree(arcs, *(const uint32_t *)second);
    return a != b ? compare_nodes(&a, &b) : compare_nodes(first, second);
}

/* The ancestor with the most of its own, among those that come before the node. */
static uint32_t main_parent(const adjacency *arcs, uint32_t node) {
    const uint32_t *parent = NULL;
    for (const uint32_t *each = arcs->targets + arcs->offsets[node];
         each < arcs->targets + arcs->offsets[node + 1]; each++)
        if (compare_levels(each, &node, (void *)arcs) < 0 &&
            (!parent || compare_levels(each, parent, (void *)arcs) > 0))
            parent = each;
    return parent ? *parent : arcs->node_count;
}

static void place(float *row, double depth, double angle) {
    const double half_sine = sin(angle / 2),
                 height = 1 / (exp(-depth) + 2 * sinh(depth) * half_sine * half_sine);
    row[0] = (float)height;
    row[1] = (float)(height * sinh(depth) * sin(angle));
}

static void divide_wedges(const uint32_t *order, branch *branches, gembed_model *model) {
    const uint32_t count = model->names.count;
    for (uint32_t i = 0; i < count; i++) {
        branch *own = &branches[order[i]], *parent = &branches[own->parent];
        own->wedge = parent->wedge * own->leaves / parent->leaves;
        own->free_angle = parent->free_angle;
        parent->free_angle += own->wedge;
        const bool only_root = own->parent == count && own->leaves == parent->leaves;
        own->depth = only_root ? 0
                               : fmin(model->options.radius,
                                      fmax(parent->depth + knob("STEP", 0.05),
                                           knob("SCALE", 1) * log(2 * M_PI / own->wedge) + knob("OFF", 2)));
        float *row = model->rows + (size_t)order[i] * model->width;
        place(row, own->depth, own->free_angle + own->wedge / 2);
        for (uint32_t k = 2; k < model->width; k++)
            row[k] *= row[0]; /* as long a step as it was at the origin */
    }
}

gembed_status radial_start(const adjacency *arcs, gembed_model *model, gembed_error *err) {
    const uint32_t count = arcs->node_count;
    uint32_t *order = allocate(count, sizeof *order);
    branch *branches = allocate_zeroed((size_t)count + 1, sizeof *branches);
    const bool whole = order && branches;
    if (whole) {
        for (uint32_t node = 0; node < count; node++) order[node] = node;
        qsort_r(order, count, sizeof *order, compare_levels, (void *)arcs);
        for (uint32_t i = count; i-- > 0;) {
            branch *own = &branches[order[i]];
            own->parent = main_parent(arcs, order[i]);
            own->leaves = fmax(1, own->leaves);
            branches[own->parent].leaves += own->leaves;
        }
        branches[count].wedge = 2 * M_PI;
        divide_wedges(order, branches, model);
    }
    free(order);
    free(branches);
    return whole ? GEMBED_OK : OUT_OF_MEMORY(err, "the radial start");
}
