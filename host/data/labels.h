#ifndef GEMBED_DATA_LABELS_H
#define GEMBED_DATA_LABELS_H

#include "data/adjacency.h"
#include "data/names.h"
#include "gembed/labels.h"

struct gembed_labels {
    name_table nodes;
    name_table labels;
    adjacency labels_of; /* a row for each of `nodes`, never empty, of numbers in `labels` */
};

/* Sets `labels_of` from pairs that run from a node to a label, which it sorts. Repeats count once. */
gembed_status labels_assign(gembed_labels *labels, edge_list *pairs, gembed_error *err);

#endif
