#include <inttypes.h>
#include <math.h>

#include "base/error.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/files.h"
#include "cli/report.h"

enum { NAME_COLUMNS = 24 };

/* Text from a file or a driver, made one line that a terminal will not act on. */
static gembed_error plain(const char *text) {
    gembed_error line;
    error_set(&line, "%s", text);
    return line;
}

static void say_machine(report *result, const gembed_bench_machine *machine) {
    report_say(result, "%s (%s)", plain(machine->device).message, plain(machine->device_description).message);
    if (machine->processor) report_say(result, ", %s", plain(machine->processor).message);
    report_say(result, ", %" PRIu64 " thread%s, version %s; copies %.1f GB/s\n", machine->threads,
               machine->threads == 1 ? "" : "s", plain(machine->version).message,
               machine->copy_bytes_per_second / 1e9);
}

static void report_machine(report *result, const gembed_bench_machine *machine) {
    report_text(result, "version", machine->version);
    report_text(result, "device", machine->device);
    report_text(result, "device_description", machine->device_description);
    report_text(result, "processor", machine->processor);
    report_count(result, "threads", machine->threads);
    report_real(result, "copy_bytes_per_second", machine->copy_bytes_per_second);
}

static void report_parameters(report *item, const gembed_bench_row *row) {
    report parameters = {0};
    report_count(&parameters, "nodes", row->nodes);
    report_count(&parameters, "edges", row->edges);
    report_count(&parameters, "seed", row->seed);
    report_text(&parameters, "space", row->space);
    report_count(&parameters, "dim", row->dim);
    report_text(&parameters, "sampler", row->sampler);
    report_text(&parameters, "loss_function", row->loss);
    report_count_if_any(&parameters, "negatives", row->negatives);
    report_real(&parameters, "negative_weight", row->negative_weight);
    report_flag(&parameters, "context", row->context);
    report_real(&parameters, "epochs", row->epochs);
    report_real(&parameters, "learning_rate", row->learning_rate);
    report_count_if_any(&parameters, "queries", row->queries);
    report_nest(item, "parameters", &parameters);
}

static void report_row(report *result, const gembed_bench_row *row, double copy_bytes_per_second) {
    const double per_second = (double)row->count / row->seconds;
    const double of_copy = row->bytes_per_second / copy_bytes_per_second;
    const double of_row_loop = row->bytes_per_second / row->row_loop_bytes_per_second;
    report item = {0};
    report_text(&item, "workload", row->workload);
    report_parameters(&item, row);
    report_text(&item, "unit", row->unit);
    report_count(&item, "count", row->count);
    report_real(&item, "seconds", row->seconds);
    report_real(&item, "per_second", per_second);
    report_count_if_any(&item, "threads", row->threads);
    report_count_if_any(&item, "in_flight", row->in_flight);
    report_count_if_any(&item, "rows_read", row->rows_read);
    report_count_if_any(&item, "rows_written", row->rows_written);
    report_count_if_any(&item, "row_bytes", row->row_bytes);
    report_real(&item, "bytes_per_second", row->bytes_per_second);
    report_real(&item, "row_loop_bytes_per_second", row->row_loop_bytes_per_second);
    report_real(&item, "share_of_copy", of_copy);
    report_real(&item, "share_of_row_loop", of_row_loop);
    report_text(&item, "quality_name", row->quality_name);
    report_real(&item, "quality", row->quality);
    report_real(&item, "quality_tolerance", row->quality_tolerance);
    report_append(result, "workloads", &item);

    report_say(result, "%-*s %6s %-11s", NAME_COLUMNS, row->workload, short_amount(per_second).text,
               row->unit);
    if (row->row_bytes)
        report_say(result, " %6.1f %6.0f%% %6.0f%%", row->bytes_per_second / 1e9, 100 * of_copy,
                   100 * of_row_loop);
    else
        report_say(result, " %6s %7s %7s", "-", "-", "-");
    report_say(result, "  %s %.4g\n", row->quality_name, row->quality);
}

/* gembed_bench_compare() reads this one's JSON back. */
static void report_bench(report *result, const gembed_bench *bench, gembed_bench_size size) {
    gembed_bench_info info = {.struct_size = sizeof info};
    gembed_bench_describe(bench, &info);
    const gembed_bench_machine machine = {.version = gembed_version(),
                                          .device = info.device,
                                          .device_description = info.device_description,
                                          .processor = *info.processor ? info.processor : NULL,
                                          .copy_bytes_per_second = info.copy_bytes_per_second,
                                          .threads = info.threads};
    report_machine(result, &machine);
    report_text(result, "size", gembed_bench_size_name((int32_t)size));
    say_machine(result, &machine);
    report_say(result, "\n%-*s %-18s %6s %7s %7s  quality\n", NAME_COLUMNS, "workload", " per second", "GB/s",
               "of copy", "of loop");
    gembed_bench_row row = {.struct_size = sizeof row};
    for (uint32_t i = 0; gembed_bench_row_at(bench, i, &row); i++)
        report_row(result, &row, info.copy_bytes_per_second);
}

static void report_pair(report *result, const gembed_bench_pair *pair) {
    const double ratio = pair->per_second[1] / pair->per_second[0];
    report item = {0};
    report_text(&item, "workload", pair->workload);
    report_text(&item, "unit", pair->unit);
    report_real(&item, "a_per_second", pair->per_second[0]);
    report_real(&item, "b_per_second", pair->per_second[1]);
    report_real(&item, "ratio", ratio);
    report_text(&item, "quality_name", pair->quality_name);
    report_real(&item, "a_quality", pair->quality[0]);
    report_real(&item, "b_quality", pair->quality[1]);
    report_flag(&item, "quality_differs", pair->quality_differs);
    report_append(result, "compared", &item);
    report_say(result, "%-*s %7s %7s %8.2f  %-7s %9.4g %9.4g%s\n", NAME_COLUMNS,
               plain(pair->workload).message, short_amount(pair->per_second[0]).text,
               short_amount(pair->per_second[1]).text, ratio, plain(pair->quality_name).message,
               pair->quality[0], pair->quality[1], pair->quality_differs ? "  DIFFERS" : "");
}

static void report_left_out(report *result, const gembed_bench_comparison *comparison) {
    const char *heading = "\nLeft out:\n";
    report_list(result, "left_out");
    gembed_bench_pair pair = {.struct_size = sizeof pair};
    for (size_t i = 0; gembed_bench_pair_at(comparison, i, &pair); i++) {
        if (!pair.left_out) continue;
        report item = {0};
        report_text(&item, "workload", pair.workload);
        report_text(&item, "reason", pair.left_out);
        report_append(result, "left_out", &item);
        report_say(result, "%s%-*s  %s\n", heading, NAME_COLUMNS, plain(pair.workload).message,
                   pair.left_out);
        heading = "";
    }
}

static void report_bench_comparison(report *result, const gembed_bench_comparison *comparison,
                                    char *const paths[2]) {
    for (int second = 0; second < 2; second++) {
        gembed_bench_machine machine = {.struct_size = sizeof machine};
        gembed_bench_machine_of(comparison, second, &machine);
        report item = {0};
        report_text(&item, "file", paths[second]);
        report_machine(&item, &machine);
        report_nest(result, second ? "b" : "a", &item);
        report_say(result, "%s  %s: ", second ? "B" : "A", plain(paths[second]).message);
        say_machine(result, &machine);
    }
    report_say(result, "\n%-*s %7s %7s %8s  %-7s %9s %9s\n", NAME_COLUMNS, "workload", "A/s", "B/s", "B/A",
               "quality", "A", "B");
    bool any_differs = false;
    gembed_bench_pair pair = {.struct_size = sizeof pair};
    for (size_t i = 0; gembed_bench_pair_at(comparison, i, &pair); i++) {
        if (!pair.left_out) report_pair(result, &pair);
        any_differs |= pair.quality_differs;
    }
    report_flag(result, "quality_differs", any_differs);
    if (any_differs)
        report_say(result,
                   "\nWhere the quality DIFFERS, the two did not do the same job, so the ratio misleads.\n");
    report_left_out(result, comparison);
}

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
        "rows, and a quality figure, so that a fast wrong answer shows. docs/guides/bench.md has the "
        "details.",
    .examples = {"--list", "--size quick --device cpu --workload hyperbolic-10-cache,ranking-10 --json"},
    .groups = {&workload_options, &other_tasks, &bench_device_options, &thread_options, &common_options},
    .run = run_bench,
};
