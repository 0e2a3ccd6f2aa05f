#include "base/error.h"
#include "cli/bench_report.h"
#include "cli/command.h"
#include "cli/files.h"

/* clang-format off */
static const option_group workload_options = {"Workloads", (const cli_option[]){
    {"workload", SETS(OPTION_TEXT, bench.workloads), .value_name = "LIST",
     .help = "the workloads to run, with commas between", .automatic = "all"},
    {"size", SETS(OPTION_CHOICE, bench.size), .value_name = "NAME", .choice_name = gembed_bench_size_name,
     .help = "the largest graph has 256, a million or 8 million nodes"},
    {0}}};

static const option_group bench_device_options = {"Running", (const cli_option[]){
    {TRAIN_OPTION(device), .suggestions = "auto cpu cuda",
     .help = "auto, cpu, cuda or cuda:N; auto takes a GPU if there is one", .automatic = "auto"},
    {0}}};

static const option_group other_tasks = {"In place of a run", (const cli_option[]){
    {"list", SETS(OPTION_FLAG, bench_list), .help = "name and describe the workloads"},
    {"compare", SETS(OPTION_FLAG, bench_compare),
     .help = "set two outputs of --json side by side, with the second's rates over the first's"},
    {0}}};
/* clang-format on */

static gembed_status check_task(const cli_settings *settings, gembed_error *err) {
    static const option_group *const for_a_run[] = {&workload_options, &bench_device_options, &thread_options,
                                                    NULL};
    const cli_option *given = first_given(settings, for_a_run);
    if (settings->bench_list && settings->bench_compare)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--list does not go with --compare");
    if (given && (settings->bench_list || settings->bench_compare))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--%s does not go with --%s, which runs nothing",
                       given->name, settings->bench_list ? "list" : "compare");
    if (settings->operand_count != (settings->bench_compare ? 2 : 0))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "to compare two results, use: " PROGRAM " bench --compare A.json B.json");
    return GEMBED_OK;
}

static void list_workloads(report *result) {
    for (int32_t i = 0; gembed_bench_workload_name(i); i++) {
        report item = {0};
        report_text(&item, "workload", gembed_bench_workload_name(i));
        report_text(&item, "summary", gembed_bench_workload_summary(i));
        report_append(result, "available", &item);
        report_say(result, "%-24s  %s\n", gembed_bench_workload_name(i), gembed_bench_workload_summary(i));
    }
}

static gembed_status compare_results(char *const paths[2], report *result, gembed_error *err) {
    gembed_bench_comparison *comparison = NULL;
    gembed_status status =
        check_standard_input((named_input[]){{"A.json", paths[0]}, {"B.json", paths[1]}, {0}}, err);
    if (status == GEMBED_OK) status = gembed_bench_compare(paths[0], paths[1], &comparison, err);
    if (status == GEMBED_OK) report_bench_comparison(result, comparison, paths);
    gembed_bench_comparison_free(comparison);
    return status;
}

static gembed_status run_bench(const cli_settings *settings, const gembed_monitor *monitor, report *result,
                               gembed_error *err) {
    gembed_status status = check_task(settings, err);
    if (status != GEMBED_OK) return status;
    if (settings->bench_compare) return compare_results(settings->operands, result, err);
    if (settings->bench_list) {
        list_workloads(result);
        return GEMBED_OK;
    }
    gembed_bench_options options = settings->bench;
    options.device = settings->train.device;
    options.threads = settings->train.threads;
    gembed_bench *bench = NULL;
    status = gembed_bench_run(&options, monitor, &bench, err);
    if (status == GEMBED_OK) report_bench(result, bench, options.size);
    gembed_bench_free(bench);
    return status;
}

const cli_command bench_command = {
    .name = "bench",
    .operands = "[--compare A.json B.json]",
    .max_operands = 2,
    .summary = "measure a device on fixed workloads, or compare two",
    .description =
        "Runs the same seeded workloads on any device. Each row gives the rate, the bytes of vectors read "
        "and "
        "written, their share of the device's copy bandwidth and of a loop that only moves as many random "
        "rows, and a quality figure, so that a fast wrong answer shows. docs/bench.md has the details.",
    .examples = {"--list", "--size quick --device cpu --workload hyperbolic-10-cache,ranking-10 --json"},
    .groups = {&workload_options, &other_tasks, &bench_device_options, &thread_options, &common_options},
    .run = run_bench,
};
