/* Reads the rows of a large edge table on many threads. */
#ifndef GEMBED_IO_EDGE_PIECES_H
#define GEMBED_IO_EDGE_PIECES_H

#include "io/edge_batch.h"
#include "io/edge_columns.h"

/* Checks the current row of the reader's table and adds it to the batch. */
gembed_status edge_row_add(edge_reader *reader, const edge_columns *columns, edge_batch *batch,
                           gembed_error *err);

/* Reads on while threads help, which may be not at all. Stops before a faulty row, and leaves it and the end
 * of the file to table_next. */
gembed_status read_in_pieces(edge_reader *reader, const edge_columns *columns, gembed_error *err);

#endif
