/* Results that can be large: pairs of nodes, and a model's vectors as --format, --coords and -o say. */
#ifndef GEMBED_CLI_OUTPUT_H
#define GEMBED_CLI_OUTPUT_H

#include <jansson.h>

#include "cli/option.h"
#include "cli/report.h"
#include "gembed/gembed.h"

/* The results of `nearest` and `score`, which can be too many to hold: rows of a table, or a JSON object
 * whose one list is written an item at a time. */

typedef struct {
    const gembed_model *model;
    const gembed_model *sources; /* whose nodes come first in a pair: the model, unless it is changed */
    const char *space;
    bool has_depths;
    bool has_display_names;
    bool json;
    const char *list_key;
    uint64_t items;
    gembed_status status; /* of the first failure */
    gembed_error *err;
    const command_call *caller; /* takes the rows, unless it is NULL */
} pair_output;

typedef struct {
    const char *name;
    uint64_t number; /* past the last if the model lacks the node */
} named_node;

pair_output pair_output_start(const gembed_model *model, const cli_settings *settings, const char *list_key,
                              gembed_error *err);

/* Both names and the dissimilarity; then, for a hyperbolic model, both depths; then, if the model has
 * any, both display names. */
void pair_output_row(pair_output *out, named_node source, named_node target, double dissimilarity);

/* The three names and both scores; then any display names. */
void triple_output_row(pair_output *out, named_node head, const char *relation, named_node tail,
                       const double scores[2]);

/* These three are null where there is no such number. */
json_t *json_number(double value);
json_t *json_source_depth(const pair_output *out, uint64_t node);
json_t *json_depth(const pair_output *out, uint64_t node);

/* These two add a node's display name to an object if the model has any, and take over the object. NULL
 * stands for a lack of memory. */
json_t *json_with_source_name(const pair_output *out, json_t *item, const char *key, uint64_t node);
json_t *json_with_name(const pair_output *out, json_t *item, const char *key, uint64_t node);

/* Ends a note that lists the columns. */
const char *pair_output_name_columns(const pair_output *out);

/* Adds to the list, and frees `item`, which is NULL if memory ran out. */
void pair_output_item(pair_output *out, json_t *item);

/* Closes the JSON object, after the members of `summary`, which it frees. Returns the first failure. */
gembed_status pair_output_finish(pair_output *out, json_t *summary);

extern const option_group format_options;

/* Refuses what it can before anything is read, and says which files will be written. */
gembed_status check_vector_output(const cli_settings *settings, gembed_export_files *files,
                                  gembed_error *err);

/* Also describes the files in `result`, unless the vectors go to standard output. `labels` may be NULL. */
gembed_status write_vectors(const gembed_model *model, const gembed_labels *labels,
                            const cli_settings *settings, const gembed_export_files *files,
                            const gembed_monitor *monitor, report *result, gembed_error *err);

#endif
