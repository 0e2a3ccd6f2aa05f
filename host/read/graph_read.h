#ifndef GEMBED_READ_GRAPH_READ_H
#define GEMBED_READ_GRAPH_READ_H

#include "data/adjacency.h"
#include "data/names.h"
#include "data/shard.h"
#include "gembed/search.h"
#include "text/table.h"

struct gembed_name_list {
    name_table names;
    edge_list rows; /* with one name to a row, only the sources count */
    bool paired;
    name_table relations; /* if the rows are triples */
};

/* Every rank reads the whole file, and keeps its share as it goes. A closure needs all the edges at once, and
 * is cut afterwards. */
gembed_status graph_read_shard(comm *ranks, const char *path, const gembed_read_options *options,
                               const gembed_monitor *monitor, gembed_graph **graph, gembed_error *err);

/* Adds what building the graph merged, dropped and added. */
void summarize_building(summary *account, const gembed_graph_info *info);

#endif
