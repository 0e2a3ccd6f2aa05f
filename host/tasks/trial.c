#include "tasks/trial.h"

gembed_status stage_train(stage *within, const gembed_graph *graph, const gembed_train_options *options,
                          gembed_model **model, gembed_train_report *report, gembed_error *err) {
    const gembed_monitor relay = stage_monitor(within);
    gembed_status status = gembed_train(graph, options, &relay, model, report, err);
    if ((status == GEMBED_ERROR_ARGUMENT || status == GEMBED_ERROR_INPUT) && options->checkpoints &&
        options->checkpoints->resume) {
        status = gembed_checkpoint_remove(options->checkpoints->output, err);
        if (status == GEMBED_OK) status = gembed_train(graph, options, &relay, model, report, err);
    }
    stage_end_run(within);
    return status;
}
