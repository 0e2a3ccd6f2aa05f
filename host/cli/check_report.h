#ifndef GEMBED_CLI_CHECK_REPORT_H
#define GEMBED_CLI_CHECK_REPORT_H

#include "cli/report.h"

void report_check(report *result, const gembed_check *check, const gembed_check_options *options);

#endif
