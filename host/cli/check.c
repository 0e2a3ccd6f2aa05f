#include "base/error.h"
#include "cli/check_report.h"
#include "cli/command.h"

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
        "with the baseline one. docs/gpu.md has the details.",
    .examples = {"--list", "--size quick --device cpu --only recipe,hierarchy --json"},
    .groups = {&check_options, &list_options, &check_device_options, &thread_options, &common_options},
    .run = run_check,
};
