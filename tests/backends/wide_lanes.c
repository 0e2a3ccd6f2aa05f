/* The CPU back end with the 16 lanes of AVX-512 in portable code, so that any machine can test that
 * layout. */
#include "backend/cpu/cpu_backend.h"

extern const cpu_kernels cpu_kernels_wide;
extern __attribute__((visibility("default"))) const backend *const wide_lanes_backend;
const backend *const wide_lanes_backend = &cpu_backend;

gembed_status cpu_choose_kernels(const cpu_kernels **kernels, gembed_error *err) {
    (void)err;
    *kernels = &cpu_kernels_wide;
    return GEMBED_OK;
}

cpu_stage_runner CPU_STAGES_OF(cpu_kernels_wide);

cpu_stage_runner *cpu_stages_of(const cpu_kernels *kernels) {
    (void)kernels;
    return CPU_STAGES_OF(cpu_kernels_wide);
}
