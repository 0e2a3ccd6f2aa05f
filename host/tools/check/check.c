/* A run of the checks: the device, its versions, and each check in turn. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "backend/device.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/memory_limit.h"
#include "base/monitor.h"
#include "base/sized.h"
#include "base/strings.h"
#include "gembed/check.h"
#include "gembed/eval.h"
#include "tools/bench/roofline.h"
#include "tools/bench/tasks.h"
#include "tools/check/family.h"
#include "tools/check/inputs.h"

/* Whole runs at the default concurrency. Samples race in them, so they are judged by their quality. Both
 * calls fill in the row as family_compare does. */

/* Each limit lies under what the CPU reaches; docs/measurements.md has the figures. */
static const struct {
    uint32_t arity, depth;
    double epochs, min_map, min_auc, min_ranking_map;
} efforts[] = {
    [GEMBED_BENCH_QUICK] = {3, 4, 15, 0.9, 0.65, 0.4}, [GEMBED_BENCH_STANDARD] = {4, 6, 60, 0.95, 0.8, 0.2}};

static void judge(const char *measure, double value, double min, gembed_check_row *row, gembed_error *err) {
    row->measure = measure;
    row->value = value;
    row->limit = min;
    row->outcome = value >= min ? GEMBED_CHECK_PASSED : GEMBED_CHECK_FAILED;
    error_set(err, "its %s is %.3f, and should be at least %g", measure, value, min);
}

static gembed_status check_hierarchy(const check_setup *setup, gembed_check_row *row, gembed_error *err) {
    const gembed_bench_size size = setup->options.size;
    gembed_train_options training;
    gembed_train_options_init(&training, sizeof training);
    training.epochs = efforts[size].epochs;
    training.device = setup->on.info.name;
    training.threads = setup->options.threads;
    gembed_eval_options scoring;
    gembed_eval_options_init(&scoring, sizeof scoring);
    scoring.device = "cpu"; /* so that the device is not its own judge */
    scoring.threads = setup->options.threads;
    gembed_train_report report = {.struct_size = sizeof report};
    gembed_ranking ranking = {.struct_size = sizeof ranking};
    gembed_graph *graph = NULL;
    gembed_model *model = NULL;
    gembed_status status = input_hierarchy(efforts[size].arity, efforts[size].depth, &graph, err);
    if (status == GEMBED_OK) status = gembed_train(graph, &training, setup->monitor, &model, &report, err);
    if (status == GEMBED_OK) status = gembed_evaluate(model, graph, &scoring, setup->monitor, &ranking, err);
    if (status == GEMBED_OK) {
        row->nodes = graph->info.nodes;
        row->in_flight = report.in_flight;
        judge("map", ranking.map, efforts[size].min_map, row, err);
    }
    gembed_model_free(model);
    gembed_graph_free(graph);
    return status;
}

/* Half of what is free, on the device and on the host alike. */
static gembed_status find_room(const device *on, uint64_t *bytes, gembed_error *err) {
    uint64_t on_device = UINT64_MAX;
    const uint64_t on_host = memory_available();
    const gembed_status status = on->is_gpu ? device_free_memory(on, &on_device, err) : GEMBED_OK;
    *bytes = (on_device < on_host ? on_device : on_host) / 2;
    return status;
}

static gembed_status time_workload(const check_setup *setup, workload work, uint64_t room,
                                   gembed_bench_row *timed, gembed_error *err) {
    enum { MIN_NODES = 256 };
    const gembed_bench_size size = setup->options.size;
    const bench_setup bench = {{.threads = setup->options.threads, .size = size}, setup->on, setup->monitor};
    /* A GPU would be through the standard number of epochs too soon to be timed. */
    if (setup->on.is_gpu) work.length[GEMBED_BENCH_STANDARD] = work.length[GEMBED_BENCH_LARGE];
    const double fitting = fmax(MIN_NODES, (double)room / workload_bytes_per_node(&work));
    planted_graph planted = {0};
    gembed_status status =
        planted_build((uint32_t)fmin(bench_graph_nodes(work.graph, size), fitting), &planted, err);
    if (status == GEMBED_OK) status = run_workload(&bench, &work, &planted, timed, err);
    planted_free(&planted);
    return status;
}

/* Times one of the benchmark's workloads, on as many nodes as fit. */
static gembed_status check_workload(check_setup *setup, const char *name, gembed_check_row *row,
                                    gembed_error *err) {
    const gembed_bench_size size = setup->options.size;
    const workload *work = workload_named(name);
    const bool ranks = work->graph == GRAPH_TO_RANK;
    gembed_bench_row timed;
    uint64_t room = 0;
    gembed_status status = find_room(&setup->on, &room, err);
    if (status == GEMBED_OK && !ranks && isnan(setup->copy_bytes_per_second)) {
        double copied = 0;
        status = measure_copy(&setup->on, size, room, &copied, err);
        if (status == GEMBED_OK) setup->copy_bytes_per_second = copied;
    }
    if (status == GEMBED_OK) status = time_workload(setup, *work, room, &timed, err);
    if (status != GEMBED_OK) return status;
    row->unit = timed.unit;
    row->per_second = (double)timed.count / timed.seconds;
    row->bytes_per_second = timed.bytes_per_second;
    row->nodes = timed.nodes;
    row->in_flight = timed.in_flight;
    judge(timed.quality_name, timed.quality, ranks ? efforts[size].min_ranking_map : efforts[size].min_auc,
          row, err);
    return GEMBED_OK;
}

/* A fault in a kernel spoils the GPU for the rest of the process, so the common jobs come first. */
static const struct {
    const char *name;
    const family *compared;
    const char *workload; /* of the benchmark; with neither, it is the hierarchy */
} checks[] = {{"recipe", .compared = &recipe_family},
              {"skipgram", .compared = &skipgram_family},
              {"additions", .compared = &additions_family},
              {"set-up", .compared = &set_up_family},
              {.name = "hierarchy"},
              {"inner-128-k1", .workload = "inner-128-k1-memory"},
              {"hyperbolic-128-k1", .workload = "hyperbolic-128-k1-memory"},
              {"hyperbolic-10", .workload = "hyperbolic-10-memory"},
              {"general", .compared = &general_family},
              {"bf16", .compared = &bf16_family},
              {"draws", .compared = &draws_family},
              {"deterministic", .compared = &sync_batches_family},
              {"parts", .compared = &parts_family},
              {"triples", .compared = &triples_family},
              {"rooflines", .compared = &rooflines_family},
              {"risks", .compared = &risks_family},
              {"ranking", .compared = &ranking_family},
              {"search", .compared = &search_family},
              {"triple-ranking", .compared = &triple_ranking_family},
              {"ranking-10", .workload = "ranking-10"},
              {"products", .compared = &products_family},
              {"encoders", .compared = &encoders_family},
              {"eigenvalues", .compared = &eigenvalues_family},
              {"cdmca-dense", .compared = &cdmca_dense_family},
              {"cdmca-iterative", .compared = &cdmca_iterative_family}};

enum { CHECK_COUNT = sizeof checks / sizeof *checks };

struct gembed_check {
    gembed_check_info info;
    gembed_check_row rows[CHECK_COUNT];
    gembed_error details[CHECK_COUNT];
};

const char *gembed_check_name(int32_t check) {
    return check >= 0 && check < CHECK_COUNT ? checks[check].name : NULL;
}

const char *gembed_check_outcome_name(int32_t outcome) {
    static const char *const names[] = {"passed", "failed", "error", "skipped"};
    return outcome >= 0 && outcome <= GEMBED_CHECK_SKIPPED ? names[outcome] : NULL;
}

void gembed_check_options_init(gembed_check_options *options, size_t size) {
    const gembed_check_options defaults = {
        .struct_size = sizeof defaults, .threads = GEMBED_DEFAULT, .size = GEMBED_BENCH_STANDARD};
    sized_init(options, size, &defaults);
}

static gembed_status prepare(check_setup *setup, bool chosen[CHECK_COUNT], gembed_error *err) {
    const gembed_check_options *options = &setup->options;
    if (options->size != GEMBED_BENCH_QUICK && options->size != GEMBED_BENCH_STANDARD)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--size must be quick or standard");
    const char *unknown = choose_by_name(options->only, gembed_check_name, chosen);
    if (unknown)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--only: there is no check \"%.*s\"; --list names them",
                       listed_name_length(unknown), unknown);
    /* A card that cannot be used is a failure, and no reason to check the CPU instead. */
    const char *name = device_is_auto(options->device) && cuda_driver_present() ? "cuda" : options->device;
    return device_choose(name, options->threads, false, NULL, &setup->on, err);
}

static void write_version(char text[32], const int parts[3]) {
    if (parts[0])
        snprintf(text, 32, "%hu.%hu.%hu", (uint16_t)parts[0], (uint16_t)parts[1], (uint16_t)parts[2]);
}

static void write_cuda_version(char text[32], int version) {
    snprintf(text, 32, "%d.%d", version / 1000, version % 1000 / 10);
}

static gembed_status describe_gpu(const device *on, gembed_check_info *info, gembed_error *err) {
    gpu_versions versions;
    const gembed_status status = on->backend->read_versions(&versions, err);
    if (status != GEMBED_OK) return status;
    write_cuda_version(info->driver_cuda, versions.driver);
    write_cuda_version(info->cuda_runtime, versions.runtime);
    write_version(info->cublas, versions.blas);
    write_version(info->cusolver, versions.solver);
    FILE *release = fopen("/sys/module/nvidia/version", "re"); /* CUDA has no call for it */
    if (!release) return GEMBED_OK;
    if (fscanf(release, "%31[0-9.]", info->driver) != 1) *info->driver = '\0';
    fclose(release);
    return GEMBED_OK;
}

static gembed_status run_one(check_setup *setup, size_t index, gembed_check_row *row, gembed_error *detail) {
    *row = (gembed_check_row){.struct_size = sizeof *row,
                              .name = checks[index].name,
                              .value = (double)NAN,
                              .limit = (double)NAN,
                              .per_second = (double)NAN,
                              .bytes_per_second = (double)NAN};
    const gembed_status status =
        checks[index].compared   ? family_compare(setup, checks[index].compared, row, detail)
        : checks[index].workload ? check_workload(setup, checks[index].workload, row, detail)
                                 : check_hierarchy(setup, row, detail);
    if (status != GEMBED_OK) row->outcome = GEMBED_CHECK_ERROR;
    if (row->outcome != GEMBED_CHECK_PASSED) row->detail = detail->message;
    return status;
}

/* So that a run which is cut short has still told what it found. */
static void note_row(const gembed_monitor *monitor, const gembed_check_row *row) {
    const char *outcome = gembed_check_outcome_name((int32_t)row->outcome);
    if (row->detail)
        monitor_note(monitor, "%s: %s: %s", row->name, outcome, row->detail);
    else if (row->unit)
        monitor_note(monitor, "%s: %s, at %.3g %s a second", row->name, outcome, row->per_second, row->unit);
    else
        monitor_note(monitor, "%s: %s", row->name, outcome);
}

static gembed_status run_chosen(check_setup *setup, const bool chosen[CHECK_COUNT],
                                const gembed_monitor *monitor, gembed_check *check, gembed_error *err) {
    uint32_t outcomes[GEMBED_CHECK_SKIPPED + 1] = {0};
    for (size_t i = 0; i < CHECK_COUNT; i++) {
        if (!chosen[i]) continue;
        gembed_check_row *row = &check->rows[check->info.rows++];
        if (run_one(setup, i, row, &check->details[i]) == GEMBED_CANCELLED)
            return FAILURE(err, GEMBED_CANCELLED, "interrupted while checking %s", row->name);
        note_row(monitor, row);
        outcomes[row->outcome]++;
    }
    check->info.passed =
        outcomes[GEMBED_CHECK_PASSED] && !outcomes[GEMBED_CHECK_FAILED] && !outcomes[GEMBED_CHECK_ERROR];
    return GEMBED_OK;
}

gembed_status gembed_check_run(const gembed_check_options *options, const gembed_monitor *monitor,
                               gembed_check **check, gembed_error *err) {
    const double started = clock_seconds();
    const gembed_monitor without_notes = {sizeof without_notes, monitor ? monitor->user : NULL, NULL,
                                          monitor ? monitor->progress : NULL};
    check_setup setup = {.monitor = &without_notes, .copy_bytes_per_second = (double)NAN};
    bool chosen[CHECK_COUNT];
    *check = NULL;
    gembed_check_options_init(&setup.options, sizeof setup.options);
    gembed_status status = sized_import(&setup.options, options, err);
    if (status == GEMBED_OK) status = prepare(&setup, chosen, err);
    if (status != GEMBED_OK) return status;
    gembed_check *self = allocate_zeroed(1, sizeof *self);
    if (!self) return OUT_OF_MEMORY(err, "the check");
    gembed_check_info *info = &self->info;
    *info = (gembed_check_info){.struct_size = sizeof *info,
                                .memory_bytes = setup.on.info.memory_bytes,
                                .gpu_checked = setup.on.is_gpu};
    snprintf(info->device, sizeof info->device, "%s", setup.on.info.name);
    snprintf(info->device_description, sizeof info->device_description, "%s", setup.on.info.description);
    if (setup.on.is_gpu) status = describe_gpu(&setup.on, info, err);
    if (status == GEMBED_OK) status = run_chosen(&setup, chosen, monitor, self, err);
    info->copy_bytes_per_second = setup.copy_bytes_per_second;
    info->seconds = clock_seconds() - started;
    if (status == GEMBED_OK)
        *check = self;
    else
        free(self);
    return status;
}

void gembed_check_describe(const gembed_check *check, gembed_check_info *info) {
    sized_export(info, &check->info);
}

bool gembed_check_row_at(const gembed_check *check, uint32_t index, gembed_check_row *row) {
    if (index < check->info.rows) sized_export(row, &check->rows[index]);
    return index < check->info.rows;
}

void gembed_check_free(gembed_check *check) {
    free(check);
}
