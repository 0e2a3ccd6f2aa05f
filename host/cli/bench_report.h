#ifndef GEMBED_CLI_BENCH_REPORT_H
#define GEMBED_CLI_BENCH_REPORT_H

#include "cli/report.h"

/* gembed_bench_compare() reads this one's JSON back. */
void report_bench(report *result, const gembed_bench *bench, gembed_bench_size size);

void report_bench_comparison(report *result, const gembed_bench_comparison *comparison, char *const paths[2]);

#endif
