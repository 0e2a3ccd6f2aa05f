/* What the commands check about the files that they are given. */
#ifndef GEMBED_CLI_FILES_H
#define GEMBED_CLI_FILES_H

#include "cli/settings.h"

typedef enum { OUTPUT_TEXT, OUTPUT_BINARY } output_content;

/* Whether what is written to `path` would mix with standard output. */
bool is_standard_output(const char *path);

bool is_terminal(const char *path);

/* Refuses an output that is unwritable, that the command reads, or that cannot take this content. */
gembed_status check_output(const cli_settings *settings, const char *path, output_content content,
                           gembed_error *err);

/* The same for an output that another option than -o names. */
gembed_status check_named_output(const cli_settings *settings, const char *path, const char *option,
                                 output_content content, gembed_error *err);

typedef struct {
    const char *const *paths;
    size_t count;
} file_list;

file_list operands_from(const cli_settings *settings, int first);
file_list files_in(const text_list *list);

/* "-" if one of them is standard input, else NULL. */
const char *piped_among(file_list files);

typedef struct {
    const char *name; /* as the usage shows it; NULL ends a list */
    const char *path; /* NULL if it was not given */
} named_input;

/* Refuses a second input that is standard input. */
gembed_status check_standard_input(const named_input *inputs, gembed_error *err);

/* The same, with every --features file among the inputs. */
gembed_status check_standard_input_with_features(const cli_settings *settings, const named_input *inputs,
                                                 gembed_error *err);

/* For new_node_options: the same, and refuses a second file, or its options without one. */
gembed_status check_new_nodes(const cli_settings *settings, const named_input *inputs, gembed_error *err);

/* Call before writing `path`. A file gets its temporary name cleaned up after a signal; a pipe has none, and
 * may block for ever. */
void prepare_to_write(const char *path);
void prepare_to_write_both(const char *first, const char *second);

/* The checkpoints that go with -o, checked. A run replaces and removes them, so none may be an input. */
gembed_status check_checkpoints(const cli_settings *settings, gembed_checkpoint_options *options,
                                gembed_error *err);

/* Writes -o, unless it holds this model already, and then removes its checkpoint. */
gembed_status save_finished_model(const cli_settings *settings, const gembed_model *model, bool already_saved,
                                  gembed_error *err);

/* Checks -o, which only a caller that takes the model may leave out. */
gembed_status check_model_output(const cli_settings *settings, const char *command, gembed_error *err);

/* For a model whose file the command may replace. Give it to release_model(), which leaves a caller's alone.
 */
gembed_status load_model(const cli_settings *settings, const char *path, gembed_model **model,
                         gembed_error *err);
void release_model(const cli_settings *settings, gembed_model *model);

/* Gives the model that the command made to the caller, or frees it. */
void hand_over_model(const cli_settings *settings, gembed_model *model);

/* For a command that only reads the model. */
gembed_status open_mapped_model(const cli_settings *settings, const char *path, gembed_model **model,
                                gembed_error *err);

/* Frees a model that was mapped from `path`. Passes `status` on, unless the file was written to meanwhile. */
gembed_status close_mapped_model(const cli_settings *settings, gembed_model *model, const char *path,
                                 gembed_status status, gembed_error *err);

/* The options for reading the first file together with the others. */
gembed_read_options with_more_files(file_list files, const gembed_read_options *options);

/* One graph from all the files. It also tells a model that was given in place of an edge list. */
gembed_status read_edge_lists(file_list files, const gembed_read_options *options,
                              const gembed_monitor *monitor, gembed_graph **graph, gembed_error *err);

/* A zeroed one is safe to free. */
typedef struct {
    const gembed_features *views[MAX_REPEATS];
    bool held[MAX_REPEATS]; /* by the caller */
    size_t count;
} feature_files;

/* Reads every --features file, in order. Free them after a failure too. */
gembed_status read_feature_files(const cli_settings *settings, const gembed_monitor *monitor,
                                 feature_files *files, gembed_error *err);
void feature_files_free(feature_files *files);

/* Reads the one --features file and embeds it as the settings say. `report` may be NULL. */
gembed_status embed_new_nodes(const gembed_model *model, const cli_settings *settings,
                              const gembed_monitor *monitor, gembed_model **result,
                              gembed_embed_report *report, gembed_error *err);

bool has_relations(const gembed_model *model);

/* Fails unless `option` is NULL. */
gembed_status refuse_with_relations(const char *option, gembed_error *err);

/* Relations, direction, closure, sides and columns follow the model, unless an option overrules it. They last
 * as long as it. */
gembed_read_options read_options_for(const gembed_model *model, const cli_settings *settings);

#endif
