#include <string.h>

#include "base/error.h"
#include "cli/command.h"
#include "cli/files.h"
#include "cli/output.h"

static gembed_status check_appended_output(const cli_settings *settings, gembed_error *err) {
    if (!settings->output)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--append writes a model; name its file with -o MODEL");
    if (IS_GIVEN(settings, export.format) || IS_GIVEN(settings, export.coords))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "--append writes a model, so leave out --format and --coords");
    cli_settings others = *settings; /* the model may be replaced, since the result holds all of it */
    others.operand_count = 0;
    return check_output(&others, settings->output, OUTPUT_BINARY, err);
}

static gembed_status check_before_reading(const cli_settings *settings, gembed_export_files *files,
                                          gembed_error *err) {
    if (settings->features.count == 0)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "name the new nodes' file with --features FILE");
    gembed_status status =
        check_new_nodes(settings, (named_input[]){{"MODEL", settings->operands[0]}, {0}}, err);
    if (status == GEMBED_OK) status = gembed_read_options_check(&settings->read, err);
    if (status != GEMBED_OK || settings->caller) return status;
    if (settings->append) return check_appended_output(settings, err);
    const char *extension = settings->output ? strrchr(settings->output, '.') : NULL;
    if (extension && strcmp(extension, ".safetensors") == 0)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "%s: to write a model, pass --append", settings->output);
    return check_vector_output(settings, files, err);
}

static gembed_status save_model(const gembed_model *model, const char *path, report *result,
                                gembed_error *err) {
    gembed_model_info info = {.struct_size = sizeof info};
    gembed_model_describe(model, &info);
    report_count(result, "nodes", info.nodes);
    prepare_to_write(path);
    return gembed_model_save(model, path, err);
}

static void describe_rows(const gembed_embed_report *done, report *result) {
    report_count(result, "view", done->view);
    report_count(result, "rows", done->rows);
    report_count(result, "new_nodes", done->new_nodes);
    report_count(result, "renamed_nodes", done->renamed_nodes);
    report_count(result, "ignored_values", done->ignored_values);
}

static gembed_status run_embed(const cli_settings *settings, const gembed_monitor *monitor, report *result,
                               gembed_error *err) {
    gembed_export_files files = {.struct_size = sizeof files};
    gembed_embed_report done = {.struct_size = sizeof done};
    gembed_model *model = NULL, *embedded = NULL;
    gembed_status status = check_before_reading(settings, &files, err);
    if (status == GEMBED_OK) status = open_mapped_model(settings, settings->operands[0], &model, err);
    if (status == GEMBED_OK) status = embed_new_nodes(model, settings, monitor, &embedded, &done, err);
    if (status == GEMBED_OK && !settings->caller)
        status = settings->append ? save_model(embedded, settings->output, result, err)
                                  : write_vectors(embedded, NULL, settings, &files, monitor, result, err);
    if (status == GEMBED_OK && (result->values || settings->caller)) describe_rows(&done, result);
    hand_over_model(settings, embedded);
    return close_mapped_model(settings, model, settings->operands[0], status, err);
}

/* clang-format off */
static const option_group text_options = {"Reading the features", (const cli_option[]){
    TABLE_TEXT_OPTIONS("the first row is a node's"),
    {0}}};

static const option_group output_options = {"Output", (const cli_option[]){
    {"output", SETS(OPTION_TEXT, output), .file = FILE_WRITTEN, .letter = 'o', .value_name = "FILE", .help = "the file to write",
     .automatic = "standard output"},
    {"append", SETS(OPTION_FLAG, append),
     .help = "write a model with MODEL's nodes and the new ones; it may replace MODEL"},
    {0}}};
/* clang-format on */

const cli_command embed_command = {
    .name = "embed",
    .operands = "MODEL --features FILE",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "give vectors to new nodes, from their features",
    .description =
        "Passes each row of FILE through the encoder of its view, and writes the vectors as export does. "
        "MODEL must have been made with --features. With --append, writes a model that holds the new nodes "
        "too; "
        "those that it already has keep their vectors.",
    .examples = {"digits.safetensors --features data/digits/images.tsv > vectors.tsv",
                 "digits.safetensors --features data/digits/images.tsv --append -o more.safetensors"},
    .groups = {&new_node_options, &new_node_view_options, &format_options, &text_options, &thread_options,
               &output_options, &common_options},
    .run = run_embed,
};
