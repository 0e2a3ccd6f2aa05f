/* How a model of --task links did on edges that it never saw, in words and under the key `held_out`. */
#ifndef GEMBED_CLI_HELD_OUT_H
#define GEMBED_CLI_HELD_OUT_H

#include "cli/report.h"

/* Adds the key, which is null for any other model. */
void report_held_out(report *result, const gembed_model *model);

/* Adds the words to the prose. False, with none, for any other model. */
bool say_held_out(report *result, const gembed_model *model);

/* Whether --task links could have trained on this model's input, and did not. */
bool could_have_ranker(const gembed_model *model);

/* Both, with the words below the table. */
void report_held_out_last(report *result, const gembed_model *model);

#endif
