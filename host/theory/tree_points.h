/* The file that `tree` writes, read back: where its points lie, and the tree that they form. */
#ifndef GEMBED_THEORY_TREE_POINTS_H
#define GEMBED_THEORY_TREE_POINTS_H

#include "data/names.h"
#include "gembed/model.h"

typedef struct {
    double depth, angle;
    uint32_t rank;   /* in the order round the origin, which takes more digits than `angle` has */
    uint32_t parent; /* the neighbour toward the origin; the centre is its own */
    uint32_t level;
} tree_point;

/* A zeroed one is safe to free. */
typedef struct {
    name_table names;
    tree_point *points;
    double radius;
} tree_points;

gembed_status tree_points_read(const char *path, const gembed_monitor *monitor, tree_points *tree,
                               gembed_error *err);
void tree_points_free(tree_points *tree);

/* A model of the hyperbolic plane with these names, whose rows stay unset: floats cannot hold the points. */
gembed_status tree_blank_model(const name_table *names, gembed_model **model, gembed_error *err);

#endif
