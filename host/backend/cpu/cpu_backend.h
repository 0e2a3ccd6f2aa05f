/* The CPU back end: it lays out memory and shares the work among threads, and kernels/cpu computes. */
#ifndef GEMBED_BACKEND_CPU_CPU_BACKEND_H
#define GEMBED_BACKEND_CPU_CPU_BACKEND_H

#include "backend/backend.h"
#include "cpu/cpu_kernels.h"
#include "cpu/encoder.h"

extern const backend cpu_backend;

/* The widest instruction set that this processor has, or the one named in $GEMBED_CPU_KERNELS. */
gembed_status cpu_choose_kernels(const cpu_kernels **kernels, gembed_error *err);
/* While this is on, the calling thread chooses the baseline kernels, which are the reference for the
 * others. */
void cpu_keep_to_baseline(bool on);
cpu_stage_runner *cpu_stages_of(const cpu_kernels *kernels);

#define CPU_CALL(name) __typeof__(*cpu_backend.name) cpu_##name;
EACH_WORK_CALL(CPU_CALL)

#endif
