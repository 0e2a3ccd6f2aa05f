/* Compiled once for each instruction set, with its REAL_LANES, KERNELS_SYMBOL and KERNELS_NAME. */
#include "cpu/roofline.h"
#include "cpu/train.h"

extern const cpu_scanner SCANNER_OF(KERNELS_SYMBOL);
cpu_sparse_multiplier SPARSE_MULTIPLIER_OF(KERNELS_SYMBOL);

const cpu_kernels KERNELS_SYMBOL = {.name = KERNELS_NAME,
                                    .lanes = REAL_LANES,
                                    .train_workspace_bytes = train_workspace_bytes,
                                    .train = train,
                                    .apply = apply,
                                    .hand_in = hand_in,
                                    .move_map = move_map,
                                    .scanner = &SCANNER_OF(KERNELS_SYMBOL),
                                    .multiply_sparse = SPARSE_MULTIPLIER_OF(KERNELS_SYMBOL),
                                    .visit_rows = visit_rows,
                                    .stream_copy = stream_copy};
