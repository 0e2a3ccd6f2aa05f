#include <inttypes.h>
#include <limits.h>
#include <math.h>

#include "base/error.h"
#include "cli/command.h"
#include "cli/files.h"
#include "cli/held_out.h"

static gembed_status describe_graph(file_list files, const gembed_read_options *options,
                                    const gembed_monitor *monitor, report *result, gembed_error *err) {
    gembed_graph *graph = NULL;
    const gembed_read_options all = with_more_files(files, options);
    gembed_status status = gembed_graph_read(files.paths[0], &all, monitor, &graph, err);
    if (status != GEMBED_OK) return status;
    gembed_graph_info info = {.struct_size = sizeof info};
    gembed_graph_describe(graph, &info);
    gembed_graph_free(graph);
    report_text(result, "kind", "graph");
    report_count(result, "nodes", info.nodes);
    report_count(result, "edges", info.edges);
    report_flag(result, "directed", info.directed);
    report_flag(result, "closure", info.closure);
    report_flag(result, "bipartite", info.bipartite);
    report_flag(result, "weighted", info.weighted);
    report_real(result, "total_weight", info.total_weight);
    report_count(result, "max_degree", info.max_degree);
    report_count(result, "isolated_nodes", info.isolated_nodes);
    report_count(result, "self_loops_dropped", info.self_loops_dropped);
    report_count(result, "duplicates_merged", info.duplicates_merged);
    report_count(result, "zero_weights_dropped", info.zero_weights_dropped);
    report_count(result, "comment_lines", info.comment_lines);
    report_count(result, "closure_edges_added", info.closure_edges_added);
    report_count(result, "display_names", info.display_names);
    report_count_if_any(result, "relation_types", info.relations);
    return GEMBED_OK;
}

static gembed_status describe_model(const cli_settings *settings, const char *path, report *result,
                                    gembed_error *err) {
    gembed_model *model = NULL;
    gembed_status status = open_mapped_model(settings, path, &model, err);
    if (status != GEMBED_OK) return status;
    gembed_model_info info = {.struct_size = sizeof info};
    gembed_model_describe(model, &info);
    report_text(result, "kind", "model");
    report_count(result, "format_version", info.format_version);
    report_count(result, "nodes", info.nodes);
    report_count(result, "edges", info.edges);
    report_flag(result, "directed", info.directed);
    report_flag(result, "closure", info.closure);
    report_flag(result, "bipartite", info.bipartite);
    report_text(result, "columns", *info.columns ? info.columns : NULL);
    report_text(result, "paths", *info.paths ? info.paths : NULL);
    report_text(result, "relationships", *info.relationships ? info.relationships : NULL);
    report_count(result, "display_names", info.display_names);
    report_model_options(result, model);
    report_count(result, "samples", info.samples);
    report_real(result, "checkpoint_done", info.checkpoint ? info.done : (double)NAN);
    report_count_if_any(result, "relation_types", info.relations);
    report_spectrum(result, model);
    report_views(result, model);
    report_held_out_last(result, model);
    return close_mapped_model(settings, model, path, GEMBED_OK, err);
}

static gembed_status describe_device(const char *name, report *result, gembed_error *err) {
    gembed_device_info device = {.struct_size = sizeof device};
    gembed_status status = gembed_device_describe(name, &device, err);
    if (status != GEMBED_OK) return status;
    report item = {0};
    report_text(&item, "device", device.name);
    report_text(&item, "device_description", device.description);
    report_count(&item, "processors", device.processors);
    report_count_if_any(&item, "memory_bytes", device.memory_bytes);
    report_append(result, "devices", &item);
    return GEMBED_OK;
}

static gembed_status describe_build(const gembed_monitor *monitor, report *result, gembed_error *err) {
    gembed_error why_none = {""};
    int32_t gpus = gembed_cuda_device_count(&why_none);
    report_text(result, "kind", "build");
    report_text(result, "version", gembed_version());
    report_flag(result, "built_with_cuda", gembed_built_with_cuda());
    char module[PATH_MAX];
    bool has_module = gembed_cuda_module_path(module, sizeof module, NULL) == GEMBED_OK;
    report_text(result, "cuda_module", has_module ? module : NULL);
    report_count(result, "gpus", (uint64_t)gpus);
    report_text(result, "why_no_gpu", gpus ? NULL : why_none.message);
    for (int32_t gpu = 0; gpu < gpus; gpu++) {
        char name[32];
        snprintf(name, sizeof name, "cuda:%" PRId32, gpu);
        /* One faulty card should not hide the others. */
        gembed_error fault;
        if (describe_device(name, result, &fault) != GEMBED_OK) monitor->note(monitor->user, fault.message);
    }
    return describe_device("cpu", result, err);
}

static gembed_status run_info(const cli_settings *settings, const gembed_monitor *monitor, report *result,
                              gembed_error *err) {
    gembed_status status = gembed_read_options_check(&settings->read, err);
    if (status != GEMBED_OK) return status;
    if (settings->operand_count == 0) return describe_build(monitor, result, err);
    const char *path = settings->operands[0];
    bool is_model = settings->file_kind == GEMBED_DEFAULT ? gembed_is_model_file(path)
                                                          : settings->file_kind == FILE_KIND_MODEL;
    if (is_model && settings->operand_count > 1)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "unexpected argument \"%.200s\"; info describes one model at a time",
                       settings->operands[1]);
    return is_model ? describe_model(settings, path, result, err)
                    : describe_graph(operands_from(settings, 0), &settings->read, monitor, result, err);
}

static const char *file_kind_name(int32_t kind) {
    return kind == FILE_KIND_GRAPH ? "graph" : kind == FILE_KIND_MODEL ? "model" : NULL;
}

/* clang-format off */
static const option_group file_options = {"The file", (const cli_option[]){
    {"kind", SETS(OPTION_CHOICE, file_kind), .value_name = "NAME", .choice_name = file_kind_name,
     .help = "what the file holds", .automatic = "told from its first bytes; a pipe holds a graph"},
    {0}}};
/* clang-format on */

const cli_command info_command = {
    .name = "info",
    .operands = "[MODEL|EDGES...]",
    .min_operands = 0,
    .max_operands = INT32_MAX,
    .summary = "describe a graph, a model, or this build and its devices",
    .description = "Describes a graph or a model. A graph is read as train would read it, and a model is "
                   "checked in full. With no file, describes this build and the devices that it can use.",
    .examples = {"data/mammals.tsv --directed", "mammals.safetensors --json", ""},
    .groups = {&file_options, &direction_options, &reading_options, &naming_options, &thread_options,
               &common_options},
    .run = run_info,
};
