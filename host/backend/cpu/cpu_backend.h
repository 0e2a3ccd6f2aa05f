/* The CPU back end: it lays out memory and shares the work among threads, and kernels/cpu computes. */
#ifndef GEMBED_BACKEND_CPU_CPU_BACKEND_H
#define GEMBED_BACKEND_CPU_CPU_BACKEND_H

#include "backend/backend.h"
#include "cpu/cpu_kernels.h"
#include "cpu/encoder.h"

extern const backend cpu_backend;

/* The widest instruction set that this processor has, or the one named in $GEMBED_CPU_KERNELS. */
gembed_status cpu_choose_kernels(const cpu_kernels **kernels, gembed_error *err);
/* While this is on, the calling thread chooses the baseline kernels, which are the reference for the others.
 */
void cpu_keep_to_baseline(bool on);
cpu_stage_runner *cpu_stages_of(const cpu_kernels *kernels);

uint64_t cpu_train_bytes(const device_settings *settings, const train_job *job, bool context);
gembed_status cpu_train_open(device_settings *settings, const train_job *job, train_rows rows, void **trainer,
                             gembed_error *err);
gembed_status cpu_train_run(void *trainer, const train_range *range, train_totals *totals, node_pair *trace,
                            gembed_error *err);
gembed_status cpu_train_read(void *trainer, gembed_error *err);
void cpu_train_close(void *trainer);
extern const bay_calls cpu_bays;

extern const encoder_backend cpu_encoder_backend;

gembed_status cpu_dense_open(const device_settings *settings, const dense_matrix *matrix, void **resident,
                             gembed_error *err);
gembed_status cpu_dense_multiply(void *resident, const dense_product *product, gembed_error *err);
void cpu_dense_close(void *resident);
gembed_status cpu_largest_eigenvalue(const device_settings *settings, uint32_t order, double *matrix,
                                     double *value, gembed_error *err);
extern const algebra_calls cpu_algebra;

gembed_status cpu_rank_open(const device_settings *settings, const rank_job *job, void **ranker,
                            gembed_error *err);
gembed_status cpu_rank_run(void *ranker, const rank_block *block, gembed_error *err);
gembed_status cpu_rank_search(void *ranker, const search_block *block, gembed_error *err);
void cpu_rank_close(void *ranker);

gembed_status cpu_risk_open(const device_settings *settings, const risk_job *job, void **assessor,
                            gembed_error *err);
gembed_status cpu_risk_run(void *assessor, const risk_range *range, gembed_error *err);
void cpu_risk_close(void *assessor);

gembed_status cpu_ceiling_open(const device_settings *settings, ceiling_table *table, void **ceiling,
                               gembed_error *err);
gembed_status cpu_ceiling_copy(void *ceiling, gembed_error *err);
gembed_status cpu_ceiling_visit(void *ceiling, const ceiling_range *range, uint32_t *checksum,
                                gembed_error *err);
void cpu_ceiling_close(void *ceiling);

#endif
