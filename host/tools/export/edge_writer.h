/* Edge lists that read back, with default options, as the same names, edges and weights. */
#ifndef GEMBED_TOOLS_EXPORT_EDGE_WRITER_H
#define GEMBED_TOOLS_EXPORT_EDGE_WRITER_H

#include "base/output_file.h"
#include "gembed/graph.h"

/* Refuses a name that promises a compression which cannot be written. */
gembed_status edge_writer_check_path(const char *path, gembed_error *err);

/* Writes to an open file, gzipped if its name ends in .gz, and leaves it to be committed. */
gembed_status write_edge_list(const gembed_graph *graph, const output_file *file,
                              const gembed_monitor *monitor, gembed_error *err);

#endif
