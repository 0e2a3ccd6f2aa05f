/* Runs a command inside another program, such as the Python package, which gives it inputs in memory and
 * takes its results. Calls on several threads are safe once the options have been listed. */
#ifndef GEMBED_CLI_CALLER_H
#define GEMBED_CLI_CALLER_H

#include "gembed/gembed.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Stands in for the file of this name. It stays the caller's. */
typedef struct {
    const char *name;
    gembed_model *model;
    gembed_features *features;
} held_input;

/* One of the rows that `nearest`, `predict` and `score` would print. The names last for the call. */
typedef struct {
    const char *names[2];
    uint64_t numbers[2];  /* of the nodes in the model; UINT64_MAX where one is not its own */
    const char *relation; /* of a triple, or NULL */
    double values[2];     /* a dissimilarity or a score; a triple has two */
    double depths[2];     /* NaN where they are not shown */
} result_row;

typedef struct {
    const char *name;
    const char *value; /* NULL for an option that takes none */
} given_option;

typedef struct {
    const char *command;
    const char *const *operands;
    size_t operand_count;
    const given_option *options;
    size_t option_count;
    const held_input *inputs;
    size_t input_count;
    const gembed_table *const *tables;
    size_t table_count;
    void *user;
    bool (*take_row)(void *user, const result_row *row); /* false if memory has run out */

    /* The results, which the caller frees even after a failure. Each is NULL if the command has none. */
    gembed_model *model;
    gembed_graph *train, *test;
    char *json, *text;
} command_call;

gembed_status command_call_run(command_call *call, const gembed_monitor *monitor, gembed_error *err);

enum { DESCRIPTION_BYTES = 256 };

typedef struct {
    const char *name;
    const char *member; /* its name in the library's schema, or NULL */
    char letter;
    bool takes_value, repeats;
    const char *help;
    const char *(*choice_name)(int32_t value); /* or NULL */
    char usual[DESCRIPTION_BYTES];             /* the default, or empty */
} option_description;

/* NULL past the last. */
const char *command_name_at(size_t command);

/* False past the command's last option. */
bool command_describe_option(size_t command, size_t index, option_description *description);

#ifdef __cplusplus
}
#endif

#endif
