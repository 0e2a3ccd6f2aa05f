/* The pencil (H, G) = (X'WX, X'MX) as products on a device. X has a block for each view, whose columns are
 * centred with the weights M and scaled to give G a unit diagonal; a constant column is scaled to 0. */
#ifndef GEMBED_METHODS_CDMCA_PENCIL_H
#define GEMBED_METHODS_CDMCA_PENCIL_H

#include "backend/algebra.h"
#include "data/adjacency.h"
#include "data/features.h"

enum { MAX_BLOCKS = GEMBED_MAX_VIEWS + 1 }; /* the free nodes are a view too */

typedef struct {
    uint32_t count;
    const feature_matrix *features[MAX_BLOCKS];
    uint32_t first_node[MAX_BLOCKS + 1], first_column[MAX_BLOCKS + 1]; /* the totals are at `count` */
} view_blocks;

/* One view's block of X: `dense`, or else `by_row` less `offsets` in every row. */
typedef struct {
    panel dense;
    sparse_matrix by_row, by_column;
    panel offsets;
} device_view;

typedef struct {
    algebra *work;
    const view_blocks *blocks;
    uint32_t nodes, order;
    uint32_t width; /* the most vectors in one product */
    /* On the host. */
    double *masses;         /* the diagonal of M */
    double *means, *scales; /* of each column */
    double *ridges;         /* the diagonal of L, for the scaled columns */
    bool linked[MAX_BLOCKS][MAX_BLOCKS];
    /* On the device. */
    device_view views[MAX_BLOCKS];
    sparse_matrix links, mass_diagonal;
    panel ones, sums, points, weighted;
} pencil;

/* Its arrays belong to `work`. Links of weight 0 count as absent. */
void pencil_build(algebra *work, const view_blocks *blocks, const adjacency *links, uint32_t width,
                  pencil *p);

/* G and H times up to `width` vectors, which are the panel's columns. */
void pencil_apply(const pencil *p, panel vectors, panel by_g, panel by_h);

/* H alone. */
void pencil_apply_links(const pencil *p, panel vectors, panel by_h);

/* Writes G and H, each `order` squared, on the host. Only their lower triangles are complete. */
void pencil_form(const pencil *p, const gembed_monitor *monitor, double *g, double *h);

/* X times up to `width` vectors, a row for each node. Both arrays are on the host. */
void pencil_project(const pencil *p, const double *vectors, uint32_t count, double *points);

static inline uint32_t block_rows(const view_blocks *blocks, uint32_t view) {
    return blocks->first_node[view + 1] - blocks->first_node[view];
}

static inline uint32_t block_columns(const view_blocks *blocks, uint32_t view) {
    return blocks->first_column[view + 1] - blocks->first_column[view];
}

#endif
