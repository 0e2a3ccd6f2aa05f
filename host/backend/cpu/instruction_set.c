#include <stdlib.h>
#include <string.h>

#include "backend/cpu/cpu_backend.h"
#include "base/error.h"

static _Thread_local bool keeps_to_baseline;

void cpu_keep_to_baseline(bool on) {
    keeps_to_baseline = on;
}

gembed_status cpu_choose_kernels(const cpu_kernels **kernels, gembed_error *err) {
    const struct {
        const cpu_kernels *kernels;
        bool runs_here;
    } widest_first[] = {
#ifdef GEMBED_WITH_AVX
        {&cpu_kernels_avx512, __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                                  __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw")},
        {&cpu_kernels_avx2,
         __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2")},
#endif
        {&cpu_kernels_baseline, true}};
    const char *wanted = keeps_to_baseline ? cpu_kernels_baseline.name : getenv("GEMBED_CPU_KERNELS");
    for (size_t i = 0; i < sizeof widest_first / sizeof *widest_first; i++) {
        *kernels = widest_first[i].kernels;
        if (widest_first[i].runs_here && (!wanted || !*wanted || strcmp(wanted, (*kernels)->name) == 0))
            return GEMBED_OK;
    }
    return FAILURE(err, GEMBED_ERROR_DEVICE,
                   "GEMBED_CPU_KERNELS=%s is none of baseline, avx2 and avx512, or this processor lacks it",
                   wanted);
}

cpu_stage_runner CPU_STAGES_OF(cpu_kernels_baseline), CPU_STAGES_OF(cpu_kernels_avx2),
    CPU_STAGES_OF(cpu_kernels_avx512);

cpu_stage_runner *cpu_stages_of(const cpu_kernels *kernels) {
#ifdef GEMBED_WITH_AVX
    if (kernels == &cpu_kernels_avx512) return CPU_STAGES_OF(cpu_kernels_avx512);
    if (kernels == &cpu_kernels_avx2) return CPU_STAGES_OF(cpu_kernels_avx2);
#endif
    (void)kernels;
    return CPU_STAGES_OF(cpu_kernels_baseline);
}
