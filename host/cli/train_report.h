/* What `train` says of a finished run. */
#ifndef GEMBED_CLI_TRAIN_REPORT_H
#define GEMBED_CLI_TRAIN_REPORT_H

#include "cli/report.h"

/* Among several ranks, the model is one's share. */
void describe_run(const gembed_model *model, const gembed_train_report *run, report *result);
void describe_encoders(const gembed_model *model, const gembed_encoder_report *run, report *result);
void describe_phases(const gembed_train_report *run, report *result);

/* Names the task that seems to fit a run that had none. */
void advise_task(const gembed_train_options *options, const gembed_graph *graph,
                 const gembed_monitor *monitor);

#endif
