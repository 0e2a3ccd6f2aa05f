/* Fits a placer. Each example hides one term's parents, or one of them, from the signals. */
#ifndef GEMBED_PLACING_PLACER_FIT_H
#define GEMBED_PLACING_PLACER_FIT_H

#include "data/graph.h"
#include "model/placer.h"

/* The placer has the graph's node numbers. Free it after a failure too. */
gembed_status placer_fit(const gembed_graph *graph, const gembed_features *features,
                         const gembed_train_options *run, const gembed_monitor *monitor, term_placer **placer,
                         gembed_error *err);

#endif
