/* The options of a run with relations: those that it refuses, and its defaults. */
#ifndef GEMBED_METHODS_SGD_RELATION_OPTIONS_H
#define GEMBED_METHODS_SGD_RELATION_OPTIONS_H

#include "gembed/relations.h"

enum { TRIPLE_DIM = 64, TRIPLE_NEGATIVES = 63 };

gembed_status relations_check(const gembed_train_options *options, gembed_error *err);

/* Fills what is left to its default, and differs from that of a plain graph. */
void relations_resolve(gembed_train_options *options, const gembed_graph_info *graph);

#endif
