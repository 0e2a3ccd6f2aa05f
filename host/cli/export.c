#include "cli/command.h"
#include "cli/files.h"
#include "cli/output.h"

static gembed_status keep_view(gembed_model **model, const cli_settings *settings, gembed_error *err) {
    gembed_model *whole = *model;
    const gembed_status status = gembed_model_of_view(whole, settings->view, model, err);
    return close_mapped_model(settings, whole, settings->operands[0], status, err);
}

static gembed_status run_export(const cli_settings *settings, const gembed_monitor *monitor, report *result,
                                gembed_error *err) {
    const named_input inputs[] = {{"MODEL", settings->operands[0]}, {"--labels", settings->labels}, {0}};
    gembed_export_files files = {.struct_size = sizeof files};
    gembed_model *model = NULL;
    gembed_labels *labels = NULL;
    gembed_status status = check_standard_input(inputs, err);
    if (status == GEMBED_OK) status = check_vector_output(settings, &files, err);
    if (status == GEMBED_OK) status = gembed_read_options_check(&settings->read, err);
    if (status == GEMBED_OK) status = open_mapped_model(settings, settings->operands[0], &model, err);
    if (status == GEMBED_OK && settings->view != GEMBED_DEFAULT) status = keep_view(&model, settings, err);
    if (status == GEMBED_OK && settings->labels)
        status = gembed_labels_read(settings->labels, &settings->read, monitor, &labels, err);
    if (status == GEMBED_OK) status = write_vectors(model, labels, settings, &files, monitor, result, err);
    gembed_labels_free(labels);
    return close_mapped_model(settings, model, settings->operands[0], status, err);
}

/* clang-format off */
static const option_group content_options = {"The format", (const cli_option[]){
    {"view", SETS(OPTION_INT32, view), .value_name = "N", .max = GEMBED_MAX_VIEWS,
     .help = "only this view's nodes; 0 for those with free vectors", .automatic = "all"},
    {"context", SETS(OPTION_FLAG, export.context),
     .help = "write the context table of a model trained with one, in place of the vectors"},
    {"labels", SETS(OPTION_TEXT, labels), .file = FILE_READ, .value_name = "FILE",
     .help = "rows of node and label, for a second column in the projector's metadata"},
    {0}}};

static const option_group label_options = {"Reading the labels", (const cli_option[]){
    TABLE_TEXT_OPTIONS("the first row gives a node's label"),
    {"columns", SETS(OPTION_TEXT, read.columns), .value_name = "LIST",
     .help = "NODE,LABEL, by name or by number from 1"},
    {0}}};

static const option_group output_options = {"Output", (const cli_option[]){
    {"output", SETS(OPTION_TEXT, output), .file = FILE_WRITTEN, .letter = 'o', .value_name = "FILE", .help = "the file to write",
     .automatic = "standard output"},
    {0}}};
/* clang-format on */

const cli_command export_command = {
    .name = "export",
    .operands = "MODEL",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "write a model's vectors for other programs",
    .description =
        "Writes the vectors of MODEL. The default, tsv, has a line for each node: its name and then its "
        "coordinates, with no header and with digits enough to lose nothing. For a spreadsheet, csv has "
        "commas "
        "and a header, and keeps names as text. Two formats put the names in a "
        "second file: X.npy comes with X.names.txt, and the projector's X.tsv with X.metadata.tsv. Read "
        "hyperbolic coordinates as doubles. Lorentz coordinates and points on the sphere have one number "
        "more than the dimension. A model of --relations also gets X.relations.tsv and X.biases.tsv.",
    .examples = {"mammals.safetensors > vectors.tsv", "mammals.safetensors --coords lorentz -o vectors.npy",
                 "lesmis.safetensors --format word2vec -o lesmis.txt",
                 "lesmis.safetensors --format projector -o lesmis.tsv"},
    .groups = {&format_options, &content_options, &label_options, &thread_options, &output_options,
               &common_options},
    .run = run_export,
};
