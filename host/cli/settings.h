/* Everything that a command line can say. Each command reads the members that its options set. */
#ifndef GEMBED_CLI_SETTINGS_H
#define GEMBED_CLI_SETTINGS_H

#include "cli/caller.h"
#include "gembed/gembed.h"

#define PROGRAM "gembed-gpu"

enum { ONE_HOT = 1 }; /* marks a file among the features */

enum { FILE_KIND_GRAPH = 0, FILE_KIND_MODEL = 1 };

enum { MAX_REPEATS = 64, MAX_GIVEN_OPTIONS = 128, MAX_INPUTS = 4 * MAX_REPEATS };

typedef struct {
    const char *items[MAX_REPEATS];
    int32_t marks[MAX_REPEATS]; /* the `constant` of the option that gave each */
    size_t count;
} text_list;

typedef struct {          /* NOLINT(clang-analyzer-optin.performance.Padding): there is only one */
    command_call *caller; /* NULL on the command line */
    char **operands;
    int operand_count;
    gembed_read_options read;
    const char *labels;
    gembed_train_options train;
    gembed_checkpoint_options checkpoints;
    gembed_export_options export;
    gembed_search_options search;
    gembed_predict_options predict;
    uint64_t top;
    const char *relation;
    bool heads;
    gembed_eval_options eval;
    bool no_baselines;
    text_list plus, minus;
    bool all, cosine;
    const char *init;
    text_list features;
    gembed_header feature_header; /* overrules `read.header` for them, unless left to be detected */
    int32_t feature_view, view;   /* of the features, and of the results */
    bool append;
    bool no_context, no_propagate, not_deterministic;
    bool mpi;
    gembed_cluster *cluster; /* once it has been joined */
    gembed_encoder_options encoder;
    const char *hidden;
    gembed_select_options select;
    const char *space_list, *dim_list, *radius_list;
    gembed_plot_options plot;
    text_list edges;
    /* 0 or 1 to overrule a model, else GEMBED_DEFAULT. */
    int32_t directed;
    int32_t closure;
    int32_t file_kind;
    text_list known;
    uint64_t queries;
    gembed_classify_options classify;
    gembed_split_options split;
    gembed_tree_options tree;
    gembed_generate_tree_options generate_tree;
    gembed_generate_rmat_options generate_rmat; /* its size and seed are a block model's too */
    gembed_generate_sbm_options generate_sbm;
    gembed_cdmca_options cdmca;
    text_list links;
    const char *gamma, *link_weights;
    gembed_bench_options bench;
    gembed_check_options check;
    gembed_bound_options bound;
    const char *bound_model;
    int32_t bound_loss, bound_sampler;
    uint64_t fresh_samples;
    const char *second_output;
    const char *output;
    bool bench_list, bench_compare, check_list;
    bool json;
    bool quiet;
    bool help;
    size_t given[MAX_GIVEN_OPTIONS]; /* the offsets of the members that an option has set */
    size_t given_count;
    const char *inputs[MAX_INPUTS]; /* the files to read that options have named */
    size_t input_count;
} cli_settings;

static inline gembed_space_info describe_space(gembed_space space) {
    gembed_space_info info = {.struct_size = sizeof info};
    gembed_space_describe(space, &info);
    return info;
}

#define IS_GIVEN(settings, member) is_given((settings), offsetof(cli_settings, member))
bool is_given(const cli_settings *settings, size_t offset);

/* The library's defaults, which are also those that --help shows. */
cli_settings default_settings(void);

#endif
