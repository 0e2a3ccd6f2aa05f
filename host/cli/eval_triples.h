#ifndef GEMBED_CLI_EVAL_TRIPLES_H
#define GEMBED_CLI_EVAL_TRIPLES_H

#include "cli/report.h"

/* What `eval` reports of a model with relations: the figures of all the triples, and then of each relation.
 */
gembed_status score_triples(const gembed_model *model, const gembed_graph *triples,
                            const gembed_eval_options *options, const gembed_monitor *monitor, report *result,
                            gembed_error *err);

#endif
