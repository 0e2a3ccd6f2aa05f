#include "cli/vector_output.h"

#include "base/error.h"
#include "cli/files.h"
#include "cli/interrupt.h"

static const char *output_path(const cli_settings *settings) {
    return settings->output ? settings->output : "-";
}

gembed_status check_vector_output(const cli_settings *settings, gembed_export_files *files,
                                  gembed_error *err) {
    const char *path = output_path(settings);
    interrupts_defer(true);
    gembed_status status = gembed_export_check(path, &settings->export, files, err);
    interrupts_defer(false);
    if (status != GEMBED_OK) return status;
    if (settings->labels && files->format != GEMBED_EXPORT_PROJECTOR)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--labels is for --format projector");
    status = check_output(settings, path, files->binary ? OUTPUT_BINARY : OUTPUT_TEXT, err);
    return status == GEMBED_OK && *files->names_path
               ? check_output(settings, files->names_path, OUTPUT_TEXT, err)
               : status;
}

static void describe_export(const gembed_model *model, const cli_settings *settings,
                            const gembed_export_files *files, report *result) {
    gembed_model_info info = {.struct_size = sizeof info};
    gembed_model_describe(model, &info);
    report_count(result, "nodes", info.nodes);
    report_count(result, "vector_size", gembed_model_vector_size(model, settings->export.coords));
    report_text(result, "format", gembed_export_format_name(files->format));
    report_flag(result, "context", settings->export.context);
    report_text(result, "vectors_file", settings->output);
    report_text(result, "names_file", *files->names_path ? files->names_path : NULL);
}

gembed_status write_vectors(const gembed_model *model, const gembed_labels *labels,
                            const cli_settings *settings, const gembed_export_files *files,
                            const gembed_monitor *monitor, report *result, gembed_error *err) {
    const char *path = output_path(settings);
    gembed_export_options options = settings->export;
    options.threads = settings->train.threads;
    options.labels = labels;
    gembed_monitor watcher = *monitor;
    if (is_terminal(path)) watcher.progress = NULL; /* its line would cut into the rows */
    if (!is_standard_output(path)) describe_export(model, settings, files, result);
    prepare_to_write(path);
    return gembed_export(model, path, &options, &watcher, err);
}

/* clang-format off */
const option_group format_options = {"The format", (const cli_option[]){
    {"format", SETS(OPTION_CHOICE, export.format), .value_name = "NAME",
     .choice_name = gembed_export_format_name, .help = "the file's format",
     .automatic = "npy for .npy, word2vec for .vec, .w2v and .emb, word2vec-bin for .bin, else tsv"},
    {"coords", SETS(OPTION_CHOICE, export.coords), .value_name = "NAME", .choice_name = gembed_coords_name,
     .help = "the coordinates of a hyperbolic model", .automatic = "poincare"},
    {0}}};
/* clang-format on */
