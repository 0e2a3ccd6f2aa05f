/* The stages of encoder training. Like kernels.c, it is compiled once for each instruction set. */
#include "cpu/encoder.h"

#include "cpu/row_lanes.h"

#include "common/encoder_pairs.h"

#define STAGES_OF(kernels) CPU_STAGES_OF(kernels)

#define RUN_ITEMS(name, member, worker)                                                                      \
    case STAGE_##name:                                                                                       \
        for (uint32_t item = first; item < end; item++) name(&own.member, item);                             \
        break;

cpu_stage_runner STAGES_OF(KERNELS_SYMBOL);

void STAGES_OF(KERNELS_SYMBOL)(const encoder_stage *stage, uint32_t first, uint32_t end) {
    const encoder_stage own = *stage; /* which no write to a row can change, so it stays in registers */
    switch (own.kind) { ENCODER_STAGES(RUN_ITEMS) }
}
