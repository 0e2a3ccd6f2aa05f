/* A program of release 0.1.0: program KARATE MODEL...
 * Each struct ends where an unreadable page starts, so that a library which passes its end crashes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "gembed.h"

static gembed_error *err;

static void require(bool holds, const char *claim) {
    if (holds) return;
    fprintf(stderr, "this does not hold: %s\n%s\n", claim, err ? err->message : "");
    exit(1);
}

#define REQUIRE(claim) require((claim), #claim)

static void *before_guard(size_t size) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), open = (size / page + 1) * page;
    char *block = mmap(NULL, open + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(block != MAP_FAILED && mprotect(block + open, page, PROT_NONE) == 0);
    return block + open - size;
}

static void *with_size(size_t size) {
    return memcpy(before_guard(size), &size, sizeof size);
}

#define GUARDED(type) ((type *)with_size(sizeof(type)))

static bool count_progress(void *calls, const gembed_progress *progress) {
    *(int *)calls += *progress->stage != '\0';
    return true;
}

static gembed_graph *read_karate(const char *path, const gembed_monitor *monitor) {
    gembed_read_options *options = GUARDED(gembed_read_options);
    gembed_graph_info *info = GUARDED(gembed_graph_info);
    gembed_graph *graph = NULL;
    gembed_read_options_init(options, sizeof *options);
    REQUIRE(gembed_graph_read("missing", options, monitor, &graph, err) == GEMBED_ERROR_IO);
    REQUIRE(gembed_graph_read(path, options, monitor, &graph, err) == GEMBED_OK);
    gembed_graph_describe(graph, info);
    REQUIRE(info->nodes == 34 && info->edges == 78 && !info->directed);
    return graph;
}

static void train_and_save(const gembed_graph *graph, const gembed_monitor *monitor) {
    gembed_train_options *options = GUARDED(gembed_train_options);
    gembed_train_report *report = GUARDED(gembed_train_report);
    gembed_model *model = NULL;
    gembed_train_options_init(options, sizeof *options);
    gembed_train_options_preset(options, GEMBED_PRESET_DEEPWALK);
    gembed_train_options_init(options, sizeof *options);
    options->dim = 5;
    options->epochs = 500;
    options->device = "cpu";
    options->threads = 1;
    REQUIRE(gembed_train(graph, options, monitor, &model, report, err) == GEMBED_OK);
    REQUIRE(report->samples >= 500 * 78 && strcmp(report->device, "cpu") == 0);
    REQUIRE(gembed_model_save(model, "model", err) == GEMBED_OK);
    gembed_model_free(model);
}

static void resume_a_finished_run(const gembed_graph *graph) {
    gembed_checkpoint_options *checkpoints = GUARDED(gembed_checkpoint_options);
    gembed_train_options *options = GUARDED(gembed_train_options);
    gembed_train_report *report = GUARDED(gembed_train_report);
    gembed_checkpoint_options_init(checkpoints, sizeof *checkpoints);
    checkpoints->output = "resumed";
    checkpoints->resume = true;
    REQUIRE(gembed_checkpoint_options_check(checkpoints, err) == GEMBED_OK);
    gembed_train_options_init(options, sizeof *options);
    options->epochs = 50;
    options->device = "cpu";
    options->checkpoints = checkpoints;
    options->deterministic = true;
    options->memory = (uint64_t)1 << 30;
    for (int run = 0; run < 2; run++) {
        gembed_model *model = NULL;
        REQUIRE(gembed_train(graph, options, NULL, &model, report, err) == GEMBED_OK);
        REQUIRE(report->already_finished == (run == 1) && report->parts <= 1);
        REQUIRE(gembed_model_save(model, checkpoints->output, err) == GEMBED_OK);
        REQUIRE(gembed_checkpoint_remove(checkpoints->output, err) == GEMBED_OK);
        gembed_model_free(model);
    }
}

static void load_and_evaluate(const gembed_graph *graph, const gembed_monitor *monitor) {
    gembed_eval_options *options = GUARDED(gembed_eval_options);
    gembed_ranking *ranking = GUARDED(gembed_ranking);
    gembed_model *model = NULL;
    gembed_eval_options_init(options, sizeof *options);
    options->device = "cpu";
    REQUIRE(gembed_model_load("model", &model, err) == GEMBED_OK);
    REQUIRE(gembed_evaluate(model, graph, options, monitor, ranking, err) == GEMBED_OK);
    REQUIRE(ranking->map > 0.8 && ranking->pairs == 2 * 78);
    gembed_model_free(model);
}

static void open_and_export(const char *path) {
    gembed_model_info *info = GUARDED(gembed_model_info);
    gembed_view_info *view = GUARDED(gembed_view_info);
    gembed_train_options *trained = GUARDED(gembed_train_options);
    gembed_export_options *options = GUARDED(gembed_export_options);
    gembed_export_files *files = GUARDED(gembed_export_files);
    gembed_model *model = NULL;
    REQUIRE(gembed_model_load(path, &model, err) == GEMBED_OK);
    gembed_model_describe(model, info);
    gembed_model_options(model, trained, sizeof *trained);
    REQUIRE(gembed_model_describe_view(model, info->views, view) &&
            (view->features > 0) == (info->views > 0));
    const size_t size = gembed_model_vector_size(model, GEMBED_COORDS_DEFAULT);
    REQUIRE(size == (size_t)trained->dim + (trained->space == GEMBED_SPACE_SPHERE));
    double *vector = before_guard(size * sizeof *vector);
    REQUIRE(gembed_model_vector(model, info->nodes - 1, GEMBED_COORDS_DEFAULT, vector, size, err) ==
            GEMBED_OK);
    gembed_export_options_init(options, sizeof *options);
    REQUIRE(gembed_export_check("x.npy", options, files, err) == GEMBED_OK);
    REQUIRE(strcmp(files->names_path, "x.names.txt") == 0);
    REQUIRE(gembed_export(model, "x.npy", options, NULL, err) == GEMBED_OK);
    gembed_model_free(model);
}

int main(int argc, char **argv) {
    REQUIRE(argc >= 2);
    err = before_guard(sizeof *err);
    int progress_calls = 0;
    gembed_monitor *monitor = GUARDED(gembed_monitor);
    monitor->user = &progress_calls;
    monitor->progress = count_progress;
    gembed_graph *graph = read_karate(argv[1], monitor);
    train_and_save(graph, monitor);
    resume_a_finished_run(graph);
    load_and_evaluate(graph, monitor);
    gembed_graph_free(graph);
    REQUIRE(progress_calls > 0);
    for (int i = 2; i < argc; i++) open_and_export(argv[i]);
    printf("opened %d models\n", argc - 2);
    return 0;
}
