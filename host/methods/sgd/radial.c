#include "methods/sgd/radial.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "methods/sgd/rows.h"

/* A node starts this far beyond the depth at which its wedge is about one unit wide, and beyond its parent.
 */
static const double depth_offset = 2, min_step = 0.05;

/* More dimensions have more room, and descent does not bring nodes back in. */
static const double depth_share_beyond_plane = 0.62;

/* A node with the mean number of ancestors stays this share of the radius inside it. */
static const double usual_margin = 0.009;

typedef struct {
    uint32_t parent; /* for a root, the node count */
    /* Of the nodes in its branch, and of those below it. A deep one counts less, so that shallow ones have
     * room. */
    double share, share_below;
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

/* In the further dimensions a node leaves its parent by as much as in the plane, in its random direction. */
static void spread(const gembed_model *model, float *row, const float *parent) {
    const float scale =
        hypotf(row[0] - parent[0], row[1] - parent[1]) / first_rows_of(&model->options).length;
    for (uint32_t k = 2; k < model->width; k++) row[k] = parent[k] + scale * row[k];
}

static void divide_wedges(const uint32_t *order, branch *branches, gembed_model *model) {
    const uint32_t count = model->names.count;
    for (uint32_t i = 0; i < count; i++) {
        branch *own = &branches[order[i]], *parent = &branches[own->parent];
        own->wedge = parent->wedge * own->share / parent->share_below;
        own->free_angle = parent->free_angle;
        parent->free_angle += own->wedge;
        const bool only_root = own->parent == count && own->share == parent->share_below;
        own->depth =
            only_root
                ? 0
                : fmin(model->options.radius,
                       fmax(parent->depth + min_step, (log(2 * M_PI / own->wedge) + depth_offset) *
                                                          (model->width > 2 ? depth_share_beyond_plane : 1)));
        float *row = model->rows + (size_t)order[i] * model->width;
        place(row, own->depth, own->free_angle + own->wedge / 2);
        if (own->parent != count) spread(model, row, model_row(model, own->parent));
        row_limit_depth(model, order[i], model->options.radius);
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
            own->share = own->share_below + 1 / (1.0 + adjacency_degree(arcs, order[i]));
            branches[own->parent].share_below += own->share;
        }
        branches[count].wedge = 2 * M_PI;
        divide_wedges(order, branches, model);
    }
    free(order);
    free(branches);
    return whole ? GEMBED_OK : OUT_OF_MEMORY(err, "the radial start");
}

void radial_finish(const adjacency *arcs, gembed_model *model) {
    const double mean = (double)adjacency_arc_count(arcs) / arcs->node_count;
    for (uint32_t node = 0; model->width == 2 && node < arcs->node_count; node++) {
        const double ancestors = adjacency_degree(arcs, node);
        row_limit_depth(model, node,
                        model->options.radius * (1 - usual_margin * exp(2 - 2 * ancestors / mean)));
    }
}
