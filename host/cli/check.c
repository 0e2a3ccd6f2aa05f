#include <math.h>
#include <string.h>

#include "base/error.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/report.h"

enum { NAME_COLUMNS = 17 };

static const char *text_or(const char *text, const char *otherwise) {
    return *text ? text : otherwise;
}

static void report_device(report *result, const gembed_check_info *info) {
    report_text(result, "version", gembed_version());
    report_text(result, "device", info->device);
    report_text(result, "device_description", info->device_description);
    report_count(result, "memory_bytes", info->memory_bytes);
    report_text(result, "driver", text_or(info->driver, NULL));
    report_text(result, "driver_cuda", text_or(info->driver_cuda, NULL));
    report_text(result, "cuda_runtime", text_or(info->cuda_runtime, NULL));
    report_text(result, "cublas", text_or(info->cublas, NULL));
    report_text(result, "cusolver", text_or(info->cusolver, NULL));
    report_text(result, "reference", "baseline");
    report_real(result, "copy_bytes_per_second", info->copy_bytes_per_second);

    report_say(result, "device     %s (%s), %.1f GB\n", info->device, info->device_description,
               (double)info->memory_bytes / 1e9);
    if (info->gpu_checked)
        report_say(result, "driver     %s, for CUDA up to %s\n", text_or(info->driver, "release unknown"),
                   info->driver_cuda);
    report_say(result, "versions   gembed %s", gembed_version());
    if (info->gpu_checked)
        report_say(result, ", CUDA runtime %s, cuBLAS %s, cuSOLVER %s", info->cuda_runtime,
                   text_or(info->cublas, "not found"), text_or(info->cusolver, "not found"));
    report_say(result, "\nreference  the CPU's baseline kernels\n");
    if (!isnan(info->copy_bytes_per_second))
        report_say(result, "copy       %.1f GB/s\n", info->copy_bytes_per_second / 1e9);
}

static void say_figures(report *result, const gembed_check_row *row, double of_copy) {
    if (row->cases)
        report_say(result, "%s %.1e (limit %g), %u cases", row->measure, row->value, row->limit, row->cases);
    else
        report_say(result, "%s %.3f (limit %g), %s nodes", row->measure, row->value, row->limit,
                   short_amount((double)row->nodes).text);
    if (row->unit) report_say(result, "; %s %s/s", short_amount(row->per_second).text, row->unit);
    if (!isnan(of_copy)) report_say(result, ", %.0f%% of copy", 100 * of_copy);
}

static void report_row(report *result, const gembed_check_row *row, double copy_bytes_per_second) {
    static const char *const shown[] = {"passed", "FAILED", "ERROR", "skipped"};
    const double of_copy = row->bytes_per_second / copy_bytes_per_second;
    report item = {0};
    report_text(&item, "check", row->name);
    report_text(&item, "outcome", gembed_check_outcome_name((int32_t)row->outcome));
    report_text(&item, "detail", row->detail);
    report_text(&item, "measure", row->measure);
    report_real(&item, "value", row->value);
    report_real(&item, "limit", row->limit);
    report_count_if_any(&item, "cases", row->cases);
    report_count_if_any(&item, "nodes", row->nodes);
    report_count_if_any(&item, "in_flight", row->in_flight);
    report_text(&item, "unit", row->unit);
    report_real(&item, "per_second", row->per_second);
    report_real(&item, "bytes_per_second", row->bytes_per_second);
    report_real(&item, "share_of_copy", of_copy);
    report_append(result, "checks", &item);

    report_say(result, "%-*s  %-7s  ", NAME_COLUMNS, row->name, shown[row->outcome]);
    if (row->detail)
        report_say(result, "%s", row->detail);
    else
        say_figures(result, row, of_copy);
    report_say(result, "\n");
}

static void report_check(report *result, const gembed_check *check, const gembed_check_options *options) {
    gembed_check_info info = {.struct_size = sizeof info};
    gembed_check_describe(check, &info);
    gembed_error why_no_gpu = {""};
    if (!info.gpu_checked && (!options->device || strcmp(options->device, "auto") == 0))
        gembed_cuda_device_count(&why_no_gpu);
    report_flag(result, "passed", info.passed);
    report_flag(result, "gpu_checked", info.gpu_checked);
    report_text(result, "why_no_gpu", text_or(why_no_gpu.message, NULL));
    report_device(result, &info);
    report_text(result, "size", gembed_bench_size_name((int32_t)options->size));
    report_real(result, "seconds", info.seconds);
    report_say(result, "\n");
    gembed_check_row row = {.struct_size = sizeof row};
    for (uint32_t i = 0; gembed_check_row_at(check, i, &row); i++)
        report_row(result, &row, info.copy_bytes_per_second);
    report_say(result, "\nThe %s %s%s.", info.gpu_checked ? "GPU" : "CPU",
               info.passed ? "passed" : "DID NOT PASS", options->only ? " the chosen checks" : "");
    if (!info.gpu_checked)
        report_say(result, " No GPU was checked%s%s.", *why_no_gpu.message ? ": " : "", why_no_gpu.message);
    report_say(result, "\n");
}

static const char *size_name(int32_t size) {
    return size <= GEMBED_BENCH_STANDARD ? gembed_bench_size_name(size) : NULL;
}

/* clang-format off */
static const option_group check_options = {"Checks", (const cli_option[]){
    {"only", SETS(OPTION_TEXT, check.only), .value_name = "LIST",
     .help = "the checks to run, with commas between", .automatic = "all"},
    {"size", SETS(OPTION_CHOICE, check.size), .value_name = "NAME", .choice_name = size_name,
     .help = "quick takes a few seconds, and its rates mean nothing"},
    {0}}};

static const option_group list_options = {"Checks", (const cli_option[]){
    {"list", SETS(OPTION_FLAG, check_list), .help = "name the checks, and run none"},
    {0}}};

static const option_group check_device_options = {"Running", (const cli_option[]){
    {TRAIN_OPTION(device), .suggestions = "auto cpu cuda",
     .help = "auto, cpu, cuda or cuda:N; auto takes the CPU only where there is no NVIDIA driver",
     .automatic = "auto"},
    {0}}};
/* clang-format on */

static gembed_status list_checks(const cli_settings *settings, report *result, gembed_error *err) {
    const cli_option *given =
        first_given(settings, (const option_group *const[]){&check_options, &check_device_options,
                                                            &thread_options, NULL});
    if (given)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--%s does not go with --list, which runs nothing",
                       given->name);
    for (int32_t i = 0; gembed_check_name(i); i++) {
        report item = {0};
        report_text(&item, "check", gembed_check_name(i));
        report_append(result, "available", &item);
        report_say(result, "%s\n", gembed_check_name(i));
    }
    return GEMBED_OK;
}

static gembed_status verdict(const gembed_check *check, gembed_error *err) {
    gembed_check_info info = {.struct_size = sizeof info};
    gembed_check_describe(check, &info);
    if (info.passed) return GEMBED_OK;
    gembed_check_row row = {.struct_size = sizeof row}, first = {0};
    uint32_t failures = 0;
    for (uint32_t i = 0; gembed_check_row_at(check, i, &row); i++)
        if ((row.outcome == GEMBED_CHECK_FAILED || row.outcome == GEMBED_CHECK_ERROR) && !failures++)
            first = row;
    if (!failures) return FAILURE(err, GEMBED_ERROR_DEVICE, "none of these checks applies to the CPU");
    return FAILURE(err, GEMBED_ERROR_DEVICE, "%u of %u checks did not pass on %s; %s: %s", failures,
                   info.rows, info.device, first.name, first.detail);
}

static gembed_status run_check(const cli_settings *settings, const gembed_monitor *monitor, report *result,
                               gembed_error *err) {
    if (settings->check_list) return list_checks(settings, result, err);
    gembed_check_options options = settings->check;
    options.device = settings->train.device;
    options.threads = settings->train.threads;
    gembed_check *check = NULL;
    gembed_status status = gembed_check_run(&options, monitor, &check, err);
    if (status != GEMBED_OK) return status;
    report_check(result, check, &options);
    result->explains_failure = true;
    status = verdict(check, err);
    gembed_check_free(check);
    return status;
}

const cli_command check_command = {
    .name = "check",
    .operands = "[--list]",
    .summary = "test that a GPU gives the right answers, and time it",
    .description =
        "Runs every family of kernels and library calls against the CPU, trains a small hierarchy to a known "
        "quality, and times the main workloads beside the copy bandwidth. It needs no data, and is sized for "
        "about a minute. The status is 1 unless it passes. On the CPU it compares the instruction set in use "
        "with the baseline one. docs/guides/gpu.md has the details.",
    .examples = {"--list", "--size quick --device cpu --only recipe,hierarchy --json"},
    .groups = {&check_options, &list_options, &check_device_options, &thread_options, &common_options},
    .run = run_check,
};
