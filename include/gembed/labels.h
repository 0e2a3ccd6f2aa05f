/* Labels of nodes, read from `node, label` rows. A node may have several. docs/reference/input-files.md gives
 * the rules. */
#ifndef GEMBED_LABELS_H
#define GEMBED_LABELS_H

#include "gembed/core.h"
#include "gembed/graph.h"

typedef struct gembed_labels gembed_labels;

/* Reads as gembed_graph_read does; the options on direction and weights play no part. */
GEMBED_API gembed_status gembed_labels_read(const char *path, const gembed_read_options *options,
                                            const gembed_monitor *monitor, gembed_labels **labels,
                                            gembed_error *err);

GEMBED_API void gembed_labels_free(gembed_labels *labels);

#endif
