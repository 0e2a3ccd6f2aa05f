#include "cli/files.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/console.h"

static bool look_up(const char *path, int standard_descriptor, struct stat *file) {
    return (strcmp(path, "-") == 0 ? fstat(standard_descriptor, file) : stat(path, file)) == 0;
}

static bool same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_open_as(const char *path, int descriptor) {
    struct stat output;
    struct stat open_file;
    return look_up(path, STDOUT_FILENO, &output) && fstat(descriptor, &open_file) == 0 &&
           same_file(&output, &open_file);
}

bool is_standard_output(const char *path) {
    return strcmp(path, "-") == 0 || (strcmp(path, "/dev/null") != 0 && is_open_as(path, STDOUT_FILENO));
}

bool is_terminal(const char *path) {
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (isatty(descriptor) && is_open_as(path, descriptor)) return true;
    return strcmp(path, "/dev/tty") == 0;
}

typedef struct {
    struct stat output;
    gembed_error input; /* its name */
    bool found;
} input_search;

static gembed_status compare_input(void *context, const char *path, gembed_error *err) {
    input_search *search = context;
    struct stat input;
    (void)err;
    if (search->found || !look_up(path, STDIN_FILENO, &input) || !same_file(&input, &search->output))
        return GEMBED_OK;
    search->found = true;
    error_set(&search->input, "%s", strcmp(path, "-") == 0 ? "standard input" : path);
    return GEMBED_OK;
}

/* `replaceable` is an input that the output may take the place of, or NULL. */
static input_search find_among_inputs(const cli_settings *settings, const char *path,
                                      const char *replaceable) {
    input_search search = {.found = false};
    if (!look_up(path, STDOUT_FILENO, &search.output) || !S_ISREG(search.output.st_mode)) return search;
    for (int i = 0; i < settings->operand_count; i++)
        gembed_visit_input_files(settings->operands[i], compare_input, &search, NULL);
    for (size_t i = 0; i < settings->input_count; i++)
        if (settings->inputs[i] != replaceable)
            gembed_visit_input_files(settings->inputs[i], compare_input, &search, NULL);
    return search;
}

file_list operands_from(const cli_settings *settings, int first) {
    return (file_list){(const char *const *)settings->operands + first,
                       settings->operand_count > first ? (size_t)(settings->operand_count - first) : 0};
}

file_list files_in(const text_list *list) {
    return (file_list){list->items, list->count};
}

const char *piped_among(file_list files) {
    for (size_t i = 0; i < files.count; i++)
        if (strcmp(files.paths[i], "-") == 0) return "-";
    return NULL;
}

gembed_status check_output(const cli_settings *settings, const char *path, output_content content,
                           gembed_error *err) {
    return check_named_output(settings, path, "-o", content, err);
}

gembed_status check_named_output(const cli_settings *settings, const char *path, const char *option,
                                 output_content content, gembed_error *err) {
    /* The result of --init holds all of that model's nodes, so it may replace it. */
    const input_search search = find_among_inputs(settings, path, settings->init);
    if (search.found)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "the output is the same file as the input (%s); name another with %s",
                       search.input.message, option);
    if (settings->json && is_standard_output(path))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "--json needs standard output to itself; name a file with %s", option);
    if (content == OUTPUT_BINARY && is_terminal(path))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "the output is binary and would go to a terminal; name a file with %s, or redirect it",
                       option);
    interrupts_defer(true);
    gembed_status status = gembed_check_output(path, err);
    interrupts_defer(false);
    return status;
}

static bool may_block(const char *path) {
    struct stat output;
    return look_up(path, STDOUT_FILENO, &output) && !S_ISREG(output.st_mode);
}

gembed_status check_standard_input(const named_input *inputs, gembed_error *err) {
    const char *first = NULL;
    for (; inputs->name; inputs++) {
        if (!inputs->path || strcmp(inputs->path, "-") != 0) continue;
        if (first)
            return FAILURE(err, GEMBED_ERROR_ARGUMENT, "%s and %s cannot both be standard input", first,
                           inputs->name);
        first = inputs->name;
    }
    return GEMBED_OK;
}

gembed_status check_standard_input_with_features(const cli_settings *settings, const named_input *inputs,
                                                 gembed_error *err) {
    const char *taken_by = NULL;
    for (const named_input *input = inputs; input->name; input++)
        if (input->path && strcmp(input->path, "-") == 0) taken_by = input->name;
    gembed_status status = check_standard_input(inputs, err);
    for (size_t i = 0; i < settings->features.count && status == GEMBED_OK; i++) {
        const char *path = settings->features.items[i];
        if (taken_by)
            status = check_standard_input((named_input[]){{taken_by, "-"}, {"--features", path}, {0}}, err);
        if (strcmp(path, "-") == 0) taken_by = "--features";
    }
    return status;
}

gembed_status check_new_nodes(const cli_settings *settings, const named_input *inputs, gembed_error *err) {
    if (settings->features.count > 1)
        return FAILURE(
            err, GEMBED_ERROR_ARGUMENT,
            "give --features once; embed --append can add the other files' nodes to the model first");
    if (settings->features.count == 0 &&
        (IS_GIVEN(settings, feature_view) || IS_GIVEN(settings, feature_header)))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "the features' view and header are for --features FILE, which is missing");
    return check_standard_input_with_features(settings, inputs, err);
}

void prepare_to_write(const char *path) {
    prepare_to_write_both(path, path);
}

void prepare_to_write_both(const char *first, const char *second) {
    interrupts_defer(false);
    interrupts_defer(!may_block(first) && !may_block(second));
}

static input_search find_beside_output(const cli_settings *settings, const char *suffix) {
    char beside[PATH_MAX] = "";
    if (settings->output && !is_standard_output(settings->output))
        snprintf(beside, sizeof beside, "%s%s", settings->output, suffix);
    return find_among_inputs(settings, beside, NULL);
}

gembed_status check_checkpoints(const cli_settings *settings, gembed_checkpoint_options *options,
                                gembed_error *err) {
    *options = settings->checkpoints;
    options->output = settings->output;
    if (IS_GIVEN(settings, checkpoints.seconds) &&
        (!settings->output || is_standard_output(settings->output) || may_block(settings->output)))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "--checkpoint-every needs -o to name a file, which gets its checkpoint beside it");
    input_search search = find_beside_output(settings, ".checkpoint");
    if (!search.found) search = find_beside_output(settings, ".trial.checkpoint");
    if (search.found)
        return FAILURE(
            err, GEMBED_ERROR_ARGUMENT,
            "the input %s is where this run keeps its checkpoint, so it would be removed; name another "
            "output with -o, or pass --resume in its place to go on with the run that left it",
            search.input.message);
    return gembed_checkpoint_options_check(options, err);
}

gembed_status save_finished_model(const cli_settings *settings, const gembed_model *model, bool already_saved,
                                  gembed_error *err) {
    if (already_saved || !settings->output) return GEMBED_OK;
    /* A signal that came after the last step must not cost the run, so it does not stop a file's write. */
    interrupts_defer(!may_block(settings->output));
    const gembed_status status = gembed_model_save(model, settings->output, err);
    return status == GEMBED_OK ? gembed_checkpoint_remove(settings->output, err) : status;
}

static const held_input *held_by_caller(const cli_settings *settings, const char *name) {
    const command_call *caller = settings->caller;
    for (size_t i = 0; caller && i < caller->input_count; i++)
        if (strcmp(caller->inputs[i].name, name) == 0) return &caller->inputs[i];
    return NULL;
}

gembed_status load_model(const cli_settings *settings, const char *path, gembed_model **model,
                         gembed_error *err) {
    return settings->caller ? open_mapped_model(settings, path, model, err)
                            : gembed_model_load(path, model, err);
}

void release_model(const cli_settings *settings, gembed_model *model) {
    for (size_t i = 0; settings->caller && i < settings->caller->input_count; i++)
        if (settings->caller->inputs[i].model == model) return;
    gembed_model_free(model);
}

void hand_over_model(const cli_settings *settings, gembed_model *model) {
    if (settings->caller)
        settings->caller->model = model;
    else
        gembed_model_free(model);
}

gembed_status check_model_output(const cli_settings *settings, const char *command, gembed_error *err) {
    if (settings->output) return check_output(settings, settings->output, OUTPUT_BINARY, err);
    return settings->caller
               ? GEMBED_OK
               : FAILURE(err, GEMBED_ERROR_ARGUMENT, "%s needs -o MODEL, the file to write", command);
}

gembed_status open_mapped_model(const cli_settings *settings, const char *path, gembed_model **model,
                                gembed_error *err) {
    const held_input *held = held_by_caller(settings, path);
    *model = held ? held->model : NULL;
    if (*model) return GEMBED_OK;
    if (settings->caller) return gembed_model_load(path, model, err); /* its signals are its own */
    interrupts_explain_lost_pages();
    return gembed_model_map(path, model, err);
}

gembed_status close_mapped_model(const cli_settings *settings, gembed_model *model, const char *path,
                                 gembed_status status, gembed_error *err) {
    const bool changed = model && gembed_model_file_changed(model);
    release_model(settings, model);
    if (!changed) return status;
    return FAILURE(err, GEMBED_ERROR_IO, "%s changed while it was in use; discard any results and run again",
                   path);
}

gembed_read_options with_more_files(file_list files, const gembed_read_options *options) {
    gembed_read_options all = *options;
    all.more_files = files.paths + 1;
    all.more_file_count = files.count - 1;
    return all;
}

gembed_status read_edge_lists(file_list files, const gembed_read_options *options,
                              const gembed_monitor *monitor, gembed_graph **graph, gembed_error *err) {
    for (size_t i = 0; i < files.count; i++) {
        const bool piped = strcmp(files.paths[i], "-") == 0;
        if (piped && piped_among((file_list){files.paths, i}))
            return FAILURE(err, GEMBED_ERROR_ARGUMENT, "only one of the edge lists can be standard input");
        if (piped && options->names && strcmp(options->names, "-") == 0)
            return FAILURE(err, GEMBED_ERROR_ARGUMENT, "EDGES and --names cannot both be standard input");
        if (gembed_is_model_file(files.paths[i]))
            return FAILURE(err, GEMBED_ERROR_INPUT, "%s: expected an edge list, but this is a model",
                           piped ? "standard input" : files.paths[i]);
    }
    const gembed_read_options all = with_more_files(files, options);
    return gembed_graph_read(files.paths[0], &all, monitor, graph, err);
}

gembed_status read_feature_files(const cli_settings *settings, const gembed_monitor *monitor,
                                 feature_files *files, gembed_error *err) {
    gembed_read_options options = settings->read;
    if (settings->feature_header != GEMBED_HEADER_DETECT) options.header = settings->feature_header;
    gembed_status status = GEMBED_OK;
    for (files->count = 0; files->count < settings->features.count && status == GEMBED_OK; files->count++) {
        const char *path = settings->features.items[files->count];
        const held_input *held = held_by_caller(settings, path);
        gembed_features *features = held ? held->features : NULL;
        files->held[files->count] = features != NULL;
        if (!features)
            status = (settings->features.marks[files->count] == ONE_HOT
                          ? gembed_features_read_one_hot
                          : gembed_features_read)(path, &options, monitor, &features, err);
        files->views[files->count] = features;
    }
    return status;
}

void feature_files_free(feature_files *files) {
    while (files->count > 0)
        if (!files->held[--files->count]) gembed_features_free((gembed_features *)files->views[files->count]);
}

gembed_status embed_new_nodes(const gembed_model *model, const cli_settings *settings,
                              const gembed_monitor *monitor, gembed_model **result,
                              gembed_embed_report *report, gembed_error *err) {
    const gembed_embed_options options = {sizeof options, settings->feature_view, settings->train.threads,
                                          settings->append};
    feature_files files = {0};
    gembed_status status = read_feature_files(settings, monitor, &files, err);
    if (status == GEMBED_OK)
        status = gembed_embed(model, files.views[0], &options, monitor, result, report, err);
    feature_files_free(&files);
    return status;
}

bool has_relations(const gembed_model *model) {
    return gembed_model_relation_name(model, 0) != NULL;
}

gembed_status refuse_with_relations(const char *option, gembed_error *err) {
    return option ? FAILURE(err, GEMBED_ERROR_ARGUMENT, "%s does not work with --relations", option)
                  : GEMBED_OK;
}

gembed_read_options read_options_for(const gembed_model *model, const cli_settings *settings) {
    gembed_model_info trained = {.struct_size = sizeof trained};
    gembed_model_describe(model, &trained);
    gembed_read_options options = settings->read;
    options.directed = settings->directed == GEMBED_DEFAULT ? trained.directed : settings->directed;
    options.closure =
        settings->closure == GEMBED_DEFAULT ? trained.closure && options.directed : settings->closure;
    options.bipartite |= trained.bipartite && !options.one_kind && !options.closure;
    options.unweighted |= trained.unweighted && !options.columns;
    options.relations |= trained.relations > 0;
    options.integer_ids |= trained.integer_ids;
    options.default_columns = gembed_model_columns(model);
    options.default_paths = gembed_model_paths(model);
    options.default_relationships = gembed_model_relationships(model);
    return options;
}
