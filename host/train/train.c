/* The two public ways to train: alone on a graph, and together on a file. */
#include <string.h>

#include "base/error.h"
#include "base/sized.h"
#include "io/graph_read.h"
#include "train/options.h"
#include "train/placement.h"
#include "train/run.h"

gembed_status gembed_train(const gembed_graph *graph, const gembed_train_options *options,
                           const gembed_monitor *monitor, gembed_model **model, gembed_train_report *report,
                           gembed_error *err) {
    gembed_train_options imported;
    team alone;
    team_of_one(&alone);
    *model = NULL;
    const gembed_status status = train_options_import(options, &imported, err);
    if (status != GEMBED_OK) return status;
    return train_run(&(train_setting){&alone, graph, .monitor = monitor}, &imported, model, report, err);
}

static bool reads_standard_input(const char *edges, const gembed_read_options *reading) {
    gembed_read_options ours = {.struct_size = sizeof ours};
    sized_import(&ours, reading, NULL); /* the reader will report a fault */
    for (size_t i = 0; i < ours.more_file_count; i++)
        if (strcmp(ours.more_files[i], "-") == 0) return true;
    return strcmp(edges, "-") == 0;
}

static gembed_status check_for_team(const team *ranks, bool piped, const gembed_train_options *options,
                                    gembed_error *err) {
    const char *obstacle = obstacle_to_parts(options);
    if (piped)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "--mpi needs the edges in a file that every rank can read");
    if (options->init)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "--init does not work with --mpi; one process can take it, with --memory");
    if (obstacle && ranks->place.size > 1)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "%s needs the whole graph at once, so it does not work with --mpi", obstacle);
    device unused;
    return device_choose_nth(options->device, ranks->place.local_rank, options->threads, false, NULL, &unused,
                             err);
}

gembed_status gembed_cluster_train(gembed_cluster *cluster, const char *edges, const char *output,
                                   const gembed_read_options *reading, const gembed_train_options *options,
                                   const gembed_monitor *monitor, gembed_model **share,
                                   gembed_train_report *report, gembed_error *err) {
    gembed_train_options imported;
    gembed_graph *graph = NULL;
    *share = NULL;
    gembed_status status = train_options_import(options, &imported, err);
    if (status == GEMBED_OK)
        status = check_for_team(cluster, reads_standard_input(edges, reading), &imported, err);
    if (status == GEMBED_OK && cluster->place.rank == 0) status = gembed_check_output(output, err);
    status = team_agree(cluster, status, err);
    if (status == GEMBED_OK) status = graph_read_share(cluster, edges, reading, monitor, &graph, err);
    if (status == GEMBED_OK)
        status = train_run(&(train_setting){cluster, graph, &graph->arcs, output, monitor}, &imported, share,
                           report, err);
    gembed_graph_free(graph);
    status = gembed_cluster_agree(cluster, status, err);
    if (status == GEMBED_OK) return GEMBED_OK;
    gembed_model_free(*share);
    *share = NULL;
    return status;
}
