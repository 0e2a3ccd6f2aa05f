/* Whole runs at the default concurrency. Samples race in them, so they are judged by their quality. Both
 * calls fill in the row as family_compare does. */
#ifndef GEMBED_CHECK_RUNS_H
#define GEMBED_CHECK_RUNS_H

#include "check/family.h"

gembed_status check_hierarchy(const check_setup *setup, gembed_check_row *row, gembed_error *err);

/* Times one of the benchmark's workloads, on as many nodes as fit. */
gembed_status check_workload(check_setup *setup, const char *name, gembed_check_row *row, gembed_error *err);

#endif
