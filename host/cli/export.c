#include "base/error.h"
#include "cli/command.h"
#include "cli/files.h"
#include "cli/interrupt.h"

static gembed_status check_before_reading(const cli_settings *settings, const char *path,
                                          gembed_export_files *files, gembed_error *err) {
    interrupts_defer(true);
    gembed_status status = gembed_export_check(path, &settings->export, files, err);
    interrupts_defer(false);
    if (status != GEMBED_OK) return status;
    if (settings->labels && files->format != GEMBED_EXPORT_PROJECTOR)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--labels is for --format projector");
    status = check_standard_input(
        (named_input[]){{"MODEL", settings->operands[0]}, {"--labels", settings->labels}, {0}}, err);
    if (status != GEMBED_OK) return status;
    status = check_output(settings, path, files->binary ? OUTPUT_BINARY : OUTPUT_TEXT, err);
    if (status == GEMBED_OK && *files->names_path)
        status = check_output(settings, files->names_path, OUTPUT_TEXT, err);
    return status == GEMBED_OK ? gembed_read_options_check(&settings->read, err) : status;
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

static gembed_status run_export(const cli_settings *settings, const gembed_monitor *monitor, report *result,
                                gembed_error *err) {
    const char *path = settings->output ? settings->output : "-";
    gembed_export_files files = {.struct_size = sizeof files};
    gembed_model *model = NULL;
    gembed_labels *labels = NULL;
    gembed_status status = check_before_reading(settings, path, &files, err);
    if (status == GEMBED_OK) status = gembed_model_load(settings->operands[0], &model, err);
    if (status == GEMBED_OK && settings->labels)
        status = gembed_labels_read(settings->labels, &settings->read, monitor, &labels, err);
    if (status == GEMBED_OK) {
        gembed_export_options options = settings->export;
        options.threads = settings->threads;
        options.labels = labels;
        gembed_monitor watcher = *monitor;
        if (is_terminal(path)) watcher.progress = NULL; /* its line would cut into the rows */
        if (!is_standard_output(path)) describe_export(model, settings, &files, result);
        prepare_to_write(path);
        status = gembed_export(model, path, &options, &watcher, err);
    }
    gembed_labels_free(labels);
    gembed_model_free(model);
    return status;
}

/* clang-format off */
static const option_group format_options = {"The format", (const cli_option[]){
    {"format", SETS(OPTION_CHOICE, export.format), .value_name = "NAME",
     .choice_name = gembed_export_format_name, .help = "the file's format",
     .automatic = "npy for .npy, word2vec for .vec, .w2v and .emb, word2vec-bin for .bin, else tsv"},
    {"coords", SETS(OPTION_CHOICE, export.coords), .value_name = "NAME", .choice_name = gembed_coords_name,
     .help = "the coordinates of a hyperbolic model", .automatic = "poincare"},
    {"context", SETS(OPTION_FLAG, export.context),
     .help = "write the context table of a model trained with one, in place of the vectors"},
    {"labels", SETS(OPTION_TEXT, labels), .value_name = "FILE",
     .help = "rows of node and label, for a second column in the projector's metadata"},
    {0}}};

static const option_group label_options = {"Reading the labels", (const cli_option[]){
    {"encoding", SETS(OPTION_TEXT, read.encoding), .value_name = "NAME", .help = "as for an edge list"},
    {"separator", SETS(OPTION_TEXT, read.separator), .value_name = "CHAR", .help = "as for an edge list"},
    {"comment", SETS(OPTION_TEXT, read.comment), .value_name = "CHARS", .help = "as for an edge list"},
    {"header", SETS(OPTION_CONSTANT, read.header), .constant = GEMBED_HEADER_PRESENT,
     .help = "the first row names the columns"},
    {"no-header", SETS(OPTION_CONSTANT, read.header), .constant = GEMBED_HEADER_ABSENT,
     .help = "the first row gives a node's label"},
    {"columns", SETS(OPTION_TEXT, read.columns), .value_name = "LIST",
     .help = "NODE,LABEL, by name or by number from 1"},
    {0}}};

static const option_group output_options = {"Output", (const cli_option[]){
    {"output", SETS(OPTION_TEXT, output), .letter = 'o', .value_name = "FILE", .help = "the file to write",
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
        "coordinates, with no header and with digits enough to lose nothing. Two formats put the names in a "
        "second file: X.npy comes with X.names.txt, and the projector's X.tsv with X.metadata.tsv. Read "
        "hyperbolic coordinates as doubles. Lorentz coordinates and points on the sphere have one number "
        "more than the dimension.",
    .examples = {"mammals.safetensors > vectors.tsv", "mammals.safetensors --coords lorentz -o vectors.npy",
                 "lesmis.safetensors --format word2vec -o lesmis.txt",
                 "lesmis.safetensors --format projector -o lesmis.tsv"},
    .groups = {&format_options, &label_options, &thread_options, &output_options, &common_options},
    .run = run_export,
};
