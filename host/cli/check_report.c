#include "cli/check_report.h"

#include <math.h>
#include <string.h>

#include "cli/console.h"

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

void report_check(report *result, const gembed_check *check, const gembed_check_options *options) {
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
