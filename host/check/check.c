/* A run of the checks: the device, its versions, and each check in turn. */
#include "gembed/check.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "backend/cuda_module.h"
#include "base/choice.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "base/sized.h"
#include "check/runs.h"

/* A fault in a kernel spoils the GPU for the rest of the process, so the common jobs come first. */
static const struct {
    const char *name;
    const family *compared;
    const char *workload; /* of the benchmark; with neither, it is the hierarchy */
} checks[] = {{"recipe", .compared = &recipe_family},
              {"skipgram", .compared = &skipgram_family},
              {"additions", .compared = &additions_family},
              {.name = "hierarchy"},
              {"inner-128-k1", .workload = "inner-128-k1-memory"},
              {"hyperbolic-128-k1", .workload = "hyperbolic-128-k1-memory"},
              {"hyperbolic-10", .workload = "hyperbolic-10-memory"},
              {"general", .compared = &general_family},
              {"draws", .compared = &draws_family},
              {"waves", .compared = &waves_family},
              {"parts", .compared = &parts_family},
              {"ceilings", .compared = &ceilings_family},
              {"risks", .compared = &risks_family},
              {"ranking", .compared = &ranking_family},
              {"search", .compared = &search_family},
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
