#ifndef GEMBED_CLI_COMMAND_H
#define GEMBED_CLI_COMMAND_H

#include "cli/option.h"
#include "cli/report.h"

enum { MAX_GROUPS = 24, MAX_EXAMPLES = 5 };

typedef struct {
    const char *name;
    const char *operands; /* as the usage line shows them */
    int min_operands, max_operands;
    const char *summary;
    const char *description;
    const char *examples[MAX_EXAMPLES + 1];     /* the arguments after the command's name, up to a NULL */
    const option_group *groups[MAX_GROUPS + 1]; /* up to a NULL */
    gembed_status (*run)(const cli_settings *settings, const gembed_monitor *monitor, report *result,
                         gembed_error *err);
} cli_command;

extern const cli_command train_command;
extern const cli_command select_command;
extern const cli_command split_command;
extern const cli_command eval_command;
extern const cli_command bound_command;
extern const cli_command predict_command;
extern const cli_command nearest_command;
extern const cli_command score_command;
extern const cli_command embed_command;
extern const cli_command export_command;
extern const cli_command plot_command;
extern const cli_command cdmca_command;
extern const cli_command tree_command;
extern const cli_command generate_command;
extern const cli_command bench_command;
extern const cli_command check_command;
extern const cli_command info_command;

/* In the order that help lists them, up to a NULL. */
extern const cli_command *const commands[];

gembed_status command_find(const char *name, const cli_command **command, gembed_error *err);

/* Its options over all of its groups, counted from 0; NULL past the last. */
const cli_option *command_option(const cli_command *command, size_t index);

/* Parses the arguments that follow `argv[0]`, the command's name, and gathers the operands in `argv`. Stops
 * at --help. */
gembed_status command_parse(const cli_command *command, int argc, char **argv, cli_settings *settings,
                            gembed_error *err);

/* Call once the options and the operands are set. */
gembed_status command_complete(const cli_command *command, cli_settings *settings, gembed_error *err);

#endif
