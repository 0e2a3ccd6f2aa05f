/* Compiled once for each instruction set, with its REAL_LANES, KERNELS_SYMBOL and KERNELS_NAME. */
#include "cpu/roofline.h"
#include "cpu/scan.h"
#include "cpu/train.h"

const cpu_kernels KERNELS_SYMBOL = {.name = KERNELS_NAME,
                                    .lanes = REAL_LANES,
                                    .train_workspace_bytes = train_workspace_bytes,
                                    .train = train,
                                    .apply = apply,
                                    .scan = scan_nodes,
                                    .visit_rows = visit_rows,
                                    .stream_copy = stream_copy};
