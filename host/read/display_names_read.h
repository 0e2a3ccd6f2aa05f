/* Display names from a file of their own: a table of ids and names, or an OBO file. */
#ifndef GEMBED_READ_DISPLAY_NAMES_READ_H
#define GEMBED_READ_DISPLAY_NAMES_READ_H

#include "data/graph.h"

gembed_status display_names_check_options(const gembed_read_options *options, gembed_error *err);

/* Reads `options->names`, and fails if it names none of the graph's nodes. */
gembed_status display_names_read(gembed_graph *graph, const gembed_read_options *options,
                                 const gembed_monitor *monitor, gembed_error *err);

#endif
