/* Several views and the links among their rows, as one set of nodes. */
#ifndef GEMBED_METHODS_VIEWS_H
#define GEMBED_METHODS_VIEWS_H

#include "data/features.h"
#include "data/graph.h"
#include "model/model.h"
#include "store/run_identity.h"

/* The nodes are view 1's rows, then view 2's, and so on, and last the free ones: those of the links that are
 * in no view. A name that several views share becomes "N:name" in each. Links may write any view's row that
 * way. */
typedef struct {
    uint32_t count;
    const gembed_features *const *features;
    uint32_t first_node[GEMBED_MAX_VIEWS + 1]; /* of each view, from 0; at `count`, of the free nodes */
    name_table names;
    gembed_graph *links; /* over those nodes, or NULL */
} view_set;

/* `links` may be NULL. The features must outlive the set, which is safe to free after a failure. */
gembed_status view_set_build(const gembed_features *const *features, size_t count, const gembed_graph *links,
                             const gembed_monitor *monitor, view_set *views, gembed_error *err);

void view_set_free(view_set *views);

/* A model of the set's nodes with `node_views` filled, zeroed rows, and encoders that have only their
 * columns' names. */
gembed_status view_set_model(const view_set *views, const gembed_train_options *options, gembed_model **model,
                             gembed_error *err);

/* Adds the links, and each view's features and names. */
void view_set_identify(const view_set *views, run_identity *run);

#endif
