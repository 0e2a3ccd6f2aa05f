
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#ifdef __cplusplus
#define GEMBED_API extern "C" __attribute__((visibility("default")))
#else
#define GEMBED_API extern __attribute__((visibility("default")))
#endif
typedef enum {
    GEMBED_OK = 0,
    GEMBED_ERROR_ARGUMENT = 1,
    GEMBED_ERROR_INPUT = 2,
    GEMBED_ERROR_IO = 3,
    GEMBED_ERROR_MEMORY = 4,
    GEMBED_ERROR_DEVICE = 5,
    GEMBED_ERROR_DIVERGED = 6,
    GEMBED_CANCELLED = 7
} gembed_status;
typedef struct {
    char message[1024];
} gembed_error;
typedef struct {
    const char *stage;
    const char *unit;
    uint64_t done;
    uint64_t total;
    double seconds;
    double loss;
} gembed_progress;
typedef struct {
    size_t struct_size;
    void *user;
    void (*note)(void *user, const char *line);
    bool (*progress)(void *user, const gembed_progress *progress);
} gembed_monitor;
GEMBED_API const char *gembed_version(void);
GEMBED_API gembed_status gembed_check_output(const char *path, gembed_error *err);
typedef struct gembed_bench gembed_bench;
typedef struct gembed_bench_comparison gembed_bench_comparison;
typedef enum { GEMBED_BENCH_QUICK = 0, GEMBED_BENCH_STANDARD = 1, GEMBED_BENCH_LARGE = 2 } gembed_bench_size;
typedef struct {
    size_t struct_size;
    const char *workloads;
    const char *device;
    int32_t threads;
    gembed_bench_size size;
} gembed_bench_options;
typedef struct {
    size_t struct_size;
    char device[32];
    char device_description[256];
    char processor[256];
    double copy_bytes_per_second;
    uint32_t threads;
    uint32_t rows;
} gembed_bench_info;
typedef struct {
    size_t struct_size;
    const char *workload;
    const char *space, *sampler, *loss;
    uint64_t nodes, edges, seed;
    double epochs, learning_rate, negative_weight;
    uint32_t dim, negatives, queries;
    bool context;
    const char *unit;
    uint64_t count;
    double seconds;
    uint64_t rows_read, rows_written;
    double bytes_per_second;
    double row_loop_bytes_per_second;
    uint32_t row_bytes;
    uint32_t threads, in_flight;
    const char *quality_name;
    double quality;
    double quality_tolerance;
} gembed_bench_row;
GEMBED_API const char *gembed_bench_size_name(int32_t size);
GEMBED_API const char *gembed_bench_workload_name(int32_t workload);
GEMBED_API const char *gembed_bench_workload_summary(int32_t workload);
GEMBED_API void gembed_bench_options_init(gembed_bench_options *options, size_t size);
GEMBED_API gembed_status gembed_bench_run(const gembed_bench_options *options, const gembed_monitor *monitor,
                                          gembed_bench **bench, gembed_error *err);
GEMBED_API void gembed_bench_describe(const gembed_bench *bench, gembed_bench_info *info);
GEMBED_API bool gembed_bench_row_at(const gembed_bench *bench, uint32_t index, gembed_bench_row *row);
GEMBED_API void gembed_bench_free(gembed_bench *bench);
typedef struct {
    size_t struct_size;
    const char *version, *device, *device_description;
    const char *processor;
    double copy_bytes_per_second;
    uint64_t threads;
} gembed_bench_machine;
typedef struct {
    size_t struct_size;
    const char *workload;
    const char *left_out;
    const char *unit, *quality_name;
    double per_second[2];
    double quality[2];
    bool quality_differs;
} gembed_bench_pair;
GEMBED_API gembed_status gembed_bench_compare(const char *first_path, const char *second_path,
                                              gembed_bench_comparison **comparison, gembed_error *err);
GEMBED_API void gembed_bench_machine_of(const gembed_bench_comparison *comparison, bool second,
                                        gembed_bench_machine *machine);
GEMBED_API bool gembed_bench_pair_at(const gembed_bench_comparison *comparison, size_t index,
                                     gembed_bench_pair *pair);
GEMBED_API void gembed_bench_comparison_free(gembed_bench_comparison *comparison);
typedef struct gembed_graph gembed_graph;
typedef enum { GEMBED_HEADER_DETECT = 0, GEMBED_HEADER_PRESENT = 1, GEMBED_HEADER_ABSENT = 2 } gembed_header;
typedef struct {
    size_t struct_size;
    const char *encoding;
    const char *separator;
    const char *comment;
    const char *columns;
    gembed_header header;
    bool directed;
    bool closure;
    bool unweighted;
    int32_t threads;
} gembed_read_options;
typedef struct {
    size_t struct_size;
    uint64_t nodes;
    uint64_t edges;
    double total_weight;
    uint64_t self_loops_dropped;
    uint64_t duplicates_merged;
    uint64_t zero_weights_dropped;
    uint64_t comment_lines;
    uint64_t closure_edges_added;
    uint64_t isolated_nodes;
    uint64_t max_degree;
    bool directed;
    bool closure;
    bool weighted;
} gembed_graph_info;
GEMBED_API void gembed_read_options_init(gembed_read_options *options, size_t size);
GEMBED_API gembed_status gembed_read_options_check(const gembed_read_options *options, gembed_error *err);
GEMBED_API gembed_status gembed_graph_read(const char *path, const gembed_read_options *options,
                                           const gembed_monitor *monitor, gembed_graph **graph,
                                           gembed_error *err);
GEMBED_API void gembed_graph_describe(const gembed_graph *graph, gembed_graph_info *info);
GEMBED_API const char *gembed_graph_node_name(const gembed_graph *graph, uint64_t node);
GEMBED_API void gembed_graph_free(gembed_graph *graph);
typedef struct {
    size_t struct_size;
    const char *output;
    double seconds;
    bool resume;
} gembed_checkpoint_options;
GEMBED_API void gembed_checkpoint_options_init(gembed_checkpoint_options *options, size_t size);
GEMBED_API gembed_status gembed_checkpoint_options_check(const gembed_checkpoint_options *options,
                                                         gembed_error *err);
GEMBED_API gembed_status gembed_checkpoint_remove(const char *output, gembed_error *err);
typedef struct gembed_model gembed_model;
enum {
    GEMBED_MAX_DIM = 1024,
    GEMBED_MAX_NEGATIVES = 1024,
    GEMBED_MAX_POSITIVES = 1024,
    GEMBED_MAX_WINDOW = 100,
    GEMBED_MAX_SHARED_NEGATIVES = 64
};
enum { GEMBED_DEFAULT = -1 };
typedef enum {
    GEMBED_SPACE_HYPERBOLIC = 0,
    GEMBED_SPACE_EUCLIDEAN = 1,
    GEMBED_SPACE_SPHERE = 2,
    GEMBED_SPACE_INNER = 3,
    GEMBED_SPACE_SIPS = 4,
    GEMBED_SPACE_IPDS = 5,
    GEMBED_SPACE_WIPS = 6
} gembed_space;
typedef enum {
    GEMBED_LOSS_SOFTMAX = 0,
    GEMBED_LOSS_LOGISTIC = 1,
    GEMBED_LOSS_SIGMOID = 2,
    GEMBED_LOSS_HINGE = 3,
    GEMBED_LOSS_RAMP = 4,
    GEMBED_LOSS_POISSON = 5
} gembed_loss;
typedef enum {
    GEMBED_SAMPLER_DEFAULT = -1,
    GEMBED_SAMPLER_AUTO = 0,
    GEMBED_SAMPLER_SIMPLE = 1,
    GEMBED_SAMPLER_SKIPGRAM = 2
} gembed_sampler;
typedef enum {
    GEMBED_PRESET_NONE = -1,
    GEMBED_PRESET_LINE = 0,
    GEMBED_PRESET_DEEPWALK = 1,
    GEMBED_PRESET_NODE2VEC = 2
} gembed_preset;
typedef struct {
    size_t struct_size;
    gembed_space space;
    int32_t dim;
    double radius;
    gembed_loss loss;
    int32_t power;
    double temperature;
    double threshold;
    gembed_sampler sampler;
    int32_t positives;
    int32_t negatives;
    int32_t hard_negatives;
    double alpha;
    double noise_positive;
    double noise_negative;
    double epochs;
    double learning_rate;
    uint64_t fixed_samples;
    uint64_t seed;
    const char *device;
    int32_t threads;
    int32_t in_flight;
    const gembed_model *init;
    bool freeze;
    double p;
    double q;
    double negative_weight;
    double weight_decay;
    double warm_up;
    int32_t window;
    int32_t shared_negatives;
    int32_t negative_dims;
    gembed_preset preset;
    bool context;
    const gembed_checkpoint_options *checkpoints;
    bool deterministic;
    uint64_t memory;
} gembed_train_options;
typedef struct {
    size_t struct_size;
    char device[32];
    char device_description[256];
    uint64_t samples;
    double seconds;
    double loss;
    uint32_t threads;
    uint32_t in_flight;
    uint64_t new_nodes;
    uint64_t fixed_nodes;
    uint64_t rows_read;
    uint64_t rows_written;
    uint64_t resumed_samples;
    bool already_finished;
    uint32_t ranks;
    uint32_t parts;
    uint32_t sweeps;
    uint64_t resident_bytes;
    double swap_seconds;
} gembed_train_report;
GEMBED_API const char *gembed_space_name(int32_t space);
GEMBED_API const char *gembed_loss_name(int32_t loss);
GEMBED_API const char *gembed_sampler_name(int32_t sampler);
GEMBED_API const char *gembed_preset_name(int32_t preset);
GEMBED_API void gembed_train_options_init(gembed_train_options *options, size_t size);
GEMBED_API void gembed_train_options_preset(gembed_train_options *options, gembed_preset preset);
GEMBED_API gembed_status gembed_train_options_check(const gembed_train_options *options, gembed_error *err);
GEMBED_API gembed_status gembed_train(const gembed_graph *graph, const gembed_train_options *options,
                                      const gembed_monitor *monitor, gembed_model **model,
                                      gembed_train_report *report, gembed_error *err);
typedef enum { GEMBED_METHOD_FREE = 0, GEMBED_METHOD_PMVGE = 1, GEMBED_METHOD_CDMCA = 2 } gembed_method;
typedef struct {
    size_t struct_size;
    uint64_t nodes;
    uint64_t edges;
    uint64_t samples;
    uint32_t format_version;
    bool directed;
    bool closure;
    uint64_t graph_checksum;
    gembed_method method;
    uint32_t views;
    double done;
    bool checkpoint;
} gembed_model_info;
enum { GEMBED_MAX_HIDDEN_LAYERS = 8 };
typedef struct {
    size_t struct_size;
    uint64_t nodes;
    uint32_t features;
    uint32_t hidden_layers;
    uint32_t hidden_units[GEMBED_MAX_HIDDEN_LAYERS];
    bool centred;
    bool scaled;
    bool unit_rows;
} gembed_view_info;
GEMBED_API const char *gembed_method_name(int32_t method);
GEMBED_API bool gembed_is_model_file(const char *path);
GEMBED_API gembed_status gembed_model_load(const char *path, gembed_model **model, gembed_error *err);
GEMBED_API gembed_status gembed_model_save(const gembed_model *model, const char *path, gembed_error *err);
GEMBED_API void gembed_model_describe(const gembed_model *model, gembed_model_info *info);
GEMBED_API bool gembed_model_describe_view(const gembed_model *model, uint32_t view, gembed_view_info *info);
GEMBED_API uint32_t gembed_model_node_view(const gembed_model *model, uint64_t node);
GEMBED_API void gembed_model_options(const gembed_model *model, gembed_train_options *options, size_t size);
GEMBED_API const float *gembed_model_lambda(const gembed_model *model);
GEMBED_API const char *gembed_model_node_name(const gembed_model *model, uint64_t node);
GEMBED_API int64_t gembed_model_find_node(const gembed_model *model, const char *name);
GEMBED_API gembed_status gembed_model_of_view(const gembed_model *model, int32_t view, gembed_model **part,
                                              gembed_error *err);
GEMBED_API void gembed_model_free(gembed_model *model);
typedef struct {
    size_t struct_size;
    const gembed_train_options *setting;
    bool zero_one;
    double samples;
    double delta;
    double target;
    const char *device;
    int32_t threads;
} gembed_bound_options;
typedef enum {
    GEMBED_NU_NONE = 0,
    GEMBED_NU_DIAGONAL = 1,
    GEMBED_NU_DENSE = 2,
    GEMBED_NU_ITERATIVE = 3
} gembed_nu_method;
typedef struct {
    double value;
    double lower;
    gembed_nu_method method;
} gembed_nu;
typedef struct {
    double value;
    double log10;
    double uniform_deviation;
    double log10_uniform_deviation;
    double log10_samples_for_target;
    double log10_samples_nonvacuous;
    bool applies;
    bool vacuous;
} gembed_bound_value;
typedef struct {
    size_t struct_size;
    gembed_bound_value published;
    gembed_bound_value corrected, metric, counting;
    gembed_bound_value best;
    const char *best_name;
    gembed_nu nu_pos, nu_neg;
    gembed_nu metric_nu_pos, metric_nu_neg;
    double proposition1_pos, proposition1_neg;
    double lipschitz;
    double loss_range;
    double samples, radius, temperature, threshold, alpha;
    int32_t power, positives, negatives;
    double seconds;
    char device[32];
} gembed_bounds;
GEMBED_API const char *gembed_nu_method_name(int32_t method);
GEMBED_API void gembed_bound_options_init(gembed_bound_options *options, size_t size);
GEMBED_API gembed_status gembed_bound_options_check(const gembed_bound_options *options, gembed_error *err);
GEMBED_API void gembed_bound_setting_init(gembed_train_options *setting, size_t size);
GEMBED_API bool gembed_bound_setting_of_model(const gembed_model *model, gembed_train_options *setting,
                                              size_t size);
GEMBED_API gembed_status gembed_bound(const gembed_graph *graph, const gembed_bound_options *options,
                                      const gembed_monitor *monitor, gembed_bounds *result,
                                      gembed_error *err);
typedef struct gembed_features gembed_features;
enum { GEMBED_MAX_VIEWS = 64, GEMBED_MAX_FEATURES = 1 << 24 };
typedef struct {
    size_t struct_size;
    uint64_t rows;
    uint64_t columns;
    uint64_t values;
    bool sparse;
} gembed_features_info;
GEMBED_API gembed_status gembed_features_read(const char *path, const gembed_read_options *options,
                                              const gembed_monitor *monitor, gembed_features **features,
                                              gembed_error *err);
GEMBED_API void gembed_features_describe(const gembed_features *features, gembed_features_info *info);
GEMBED_API const char *gembed_features_row_name(const gembed_features *features, uint64_t row);
GEMBED_API void gembed_features_free(gembed_features *features);
enum { GEMBED_MAX_GAMMA = 1000000, GEMBED_MAX_DENSE_FEATURES = 20000, GEMBED_MAX_TRIED_GAMMAS = 16 };
typedef enum { GEMBED_SOLVER_AUTO = 0, GEMBED_SOLVER_DENSE = 1, GEMBED_SOLVER_ITERATIVE = 2 } gembed_solver;
typedef struct {
    size_t struct_size;
    int32_t dim;
    gembed_solver solver;
    double gamma;
    bool cross_validate;
    int32_t cv_repeats;
    double tolerance;
    int32_t iterations;
    int32_t threads;
    uint64_t seed;
    const char *device;
    const gembed_checkpoint_options *checkpoints;
    bool deterministic;
} gembed_cdmca_options;
typedef struct {
    size_t struct_size;
    char device[32];
    char device_description[256];
    gembed_solver solver;
    uint32_t threads;
    uint64_t free_nodes;
    uint64_t features;
    uint64_t rank;
    double seconds;
    double residual;
    uint32_t iterations;
    bool converged;
    uint32_t cv_repeats;
    uint32_t tried_count;
    double tried_gammas[GEMBED_MAX_TRIED_GAMMAS];
    double matching_errors[GEMBED_MAX_TRIED_GAMMAS];
    bool already_finished;
} gembed_cdmca_report;
GEMBED_API const char *gembed_solver_name(int32_t solver);
GEMBED_API void gembed_cdmca_options_init(gembed_cdmca_options *options, size_t size);
GEMBED_API gembed_status gembed_cdmca_options_check(const gembed_cdmca_options *options, gembed_error *err);
GEMBED_API gembed_status gembed_cdmca(const gembed_features *const *views, size_t view_count,
                                      const gembed_graph *const *links, size_t graph_count,
                                      const gembed_cdmca_options *options, const gembed_monitor *monitor,
                                      gembed_model **model, gembed_cdmca_report *report, gembed_error *err);
GEMBED_API const double *gembed_model_eigenvalues(const gembed_model *model);
GEMBED_API double gembed_model_gamma(const gembed_model *model);
typedef struct gembed_labels gembed_labels;
GEMBED_API gembed_status gembed_labels_read(const char *path, const gembed_read_options *options,
                                            const gembed_monitor *monitor, gembed_labels **labels,
                                            gembed_error *err);
GEMBED_API void gembed_labels_free(gembed_labels *labels);
typedef struct {
    size_t struct_size;
    const char *device;
    int32_t threads;
    int32_t repeats;
    double train_fraction;
    double regularization;
    uint64_t seed;
    bool normalize;
    const gembed_features *features;
    const gembed_graph *known;
    int32_t feature_view;
} gembed_classify_options;
typedef struct {
    size_t struct_size;
    double micro_f1;
    double macro_f1;
    double micro_f1_std;
    double macro_f1_std;
    uint64_t labels;
    uint64_t train_nodes;
    uint64_t test_nodes;
    uint64_t unknown_nodes;
    bool multi_label;
    double seconds;
    char device[32];
} gembed_classification;
GEMBED_API void gembed_classify_options_init(gembed_classify_options *options, size_t size);
GEMBED_API gembed_status gembed_classify_options_check(const gembed_classify_options *options,
                                                       gembed_error *err);
GEMBED_API gembed_status gembed_classify(const gembed_model *model, const gembed_labels *labels,
                                         const gembed_classify_options *options,
                                         const gembed_monitor *monitor, gembed_classification *classification,
                                         gembed_error *err);
typedef struct gembed_cluster gembed_cluster;
enum { GEMBED_MAX_RANKS = 512 };
GEMBED_API gembed_status gembed_cluster_join(gembed_cluster **cluster, gembed_error *err);
GEMBED_API uint32_t gembed_cluster_rank(const gembed_cluster *cluster);
GEMBED_API bool gembed_cluster_is_broken(const gembed_cluster *cluster);
GEMBED_API gembed_status gembed_cluster_agree(gembed_cluster *cluster, gembed_status status,
                                              gembed_error *err);
GEMBED_API gembed_status gembed_cluster_train(gembed_cluster *cluster, const char *edges, const char *output,
                                              const gembed_read_options *reading,
                                              const gembed_train_options *options,
                                              const gembed_monitor *monitor, gembed_model **share,
                                              gembed_train_report *report, gembed_error *err);
GEMBED_API void gembed_cluster_leave(gembed_cluster *cluster);
typedef struct {
    size_t struct_size;
    char name[32];
    char description[256];
    uint64_t memory_bytes;
    uint32_t processors;
} gembed_device_info;
GEMBED_API bool gembed_built_with_cuda(void);
GEMBED_API gembed_status gembed_cuda_module_path(char *path, size_t capacity, gembed_error *err);
GEMBED_API int32_t gembed_cuda_device_count(gembed_error *why_none);
GEMBED_API gembed_status gembed_device_describe(const char *name, gembed_device_info *info,
                                                gembed_error *err);
typedef struct {
    size_t struct_size;
    int32_t view;
    int32_t threads;
    bool append;
} gembed_embed_options;
typedef struct {
    size_t struct_size;
    uint64_t rows;
    uint64_t new_nodes;
    uint64_t renamed_nodes;
    uint64_t ignored_values;
    uint32_t view;
} gembed_embed_report;
GEMBED_API void gembed_embed_options_init(gembed_embed_options *options, size_t size);
GEMBED_API gembed_status gembed_embed(const gembed_model *model, const gembed_features *features,
                                      const gembed_embed_options *options, const gembed_monitor *monitor,
                                      gembed_model **result, gembed_embed_report *report, gembed_error *err);
enum { GEMBED_MAX_HIDDEN_UNITS = 65536, GEMBED_MAX_BATCH = 8192 };
typedef enum {
    GEMBED_SCALING_AUTO = 0,
    GEMBED_SCALING_NONE = 1,
    GEMBED_SCALING_COLUMNS = 2,
    GEMBED_SCALING_UNIT = 3
} gembed_scaling;
typedef struct {
    size_t struct_size;
    int32_t hidden_layers;
    int32_t hidden_units[GEMBED_MAX_HIDDEN_LAYERS];
    int32_t batch;
    int32_t negatives;
    gembed_scaling scaling;
    double dropout;
    double validation;
} gembed_encoder_options;
typedef struct {
    size_t struct_size;
    uint64_t free_nodes;
    uint64_t unlinked_rows;
    uint64_t parameters;
    uint64_t batch;
    uint64_t steps;
    uint64_t validation_nodes;
    uint64_t search_steps;
    uint64_t best_step;
    double validation_auc;
    double dropout[GEMBED_MAX_VIEWS];
} gembed_encoder_report;
GEMBED_API const char *gembed_scaling_name(int32_t scaling);
GEMBED_API void gembed_encoder_options_init(gembed_encoder_options *options, size_t size);
GEMBED_API gembed_status gembed_encoder_options_check(const gembed_train_options *training,
                                                      const gembed_encoder_options *options,
                                                      gembed_error *err);
GEMBED_API gembed_status gembed_train_encoders(const gembed_graph *links, const gembed_features *const *views,
                                               size_t view_count, const gembed_train_options *training,
                                               const gembed_encoder_options *options,
                                               const gembed_monitor *monitor, gembed_model **model,
                                               gembed_train_report *run, gembed_encoder_report *report,
                                               gembed_error *err);
typedef struct {
    size_t struct_size;
    const char *device;
    int32_t threads;
    const gembed_graph *known;
    uint64_t queries;
    uint64_t seed;
    const gembed_features *features;
    int32_t feature_view;
    int32_t target_view;
} gembed_eval_options;
typedef struct {
    size_t struct_size;
    double mean_rank;
    double map;
    double mrr;
    double hits_at_10;
    double auc;
    uint64_t queries;
    uint64_t pairs;
    uint64_t unknown_nodes;
    double seconds;
    char device[32];
    double hits_at_1;
} gembed_ranking;
GEMBED_API void gembed_eval_options_init(gembed_eval_options *options, size_t size);
GEMBED_API gembed_status gembed_evaluate(const gembed_model *model, const gembed_graph *edges,
                                         const gembed_eval_options *options, const gembed_monitor *monitor,
                                         gembed_ranking *ranking, gembed_error *err);
typedef enum {
    GEMBED_COORDS_DEFAULT = -1,
    GEMBED_COORDS_POINCARE = 0,
    GEMBED_COORDS_LORENTZ = 1
} gembed_coords;
typedef enum {
    GEMBED_EXPORT_DEFAULT = -1,
    GEMBED_EXPORT_TSV = 0,
    GEMBED_EXPORT_WORD2VEC = 1,
    GEMBED_EXPORT_WORD2VEC_BIN = 2,
    GEMBED_EXPORT_NPY = 3,
    GEMBED_EXPORT_PROJECTOR = 4
} gembed_export_format;
typedef struct {
    size_t struct_size;
    gembed_export_format format;
    gembed_coords coords;
    int32_t threads;
    const gembed_labels *labels;
    bool context;
} gembed_export_options;
typedef struct {
    size_t struct_size;
    gembed_export_format format;
    bool binary;
    char names_path[4096];
} gembed_export_files;
GEMBED_API const char *gembed_coords_name(int32_t coords);
GEMBED_API const char *gembed_export_format_name(int32_t format);
GEMBED_API size_t gembed_model_vector_size(const gembed_model *model, gembed_coords coords);
GEMBED_API gembed_status gembed_model_vector(const gembed_model *model, uint64_t node, gembed_coords coords,
                                             double *vector, size_t capacity, gembed_error *err);
GEMBED_API gembed_status gembed_model_context_vector(const gembed_model *model, uint64_t node,
                                                     gembed_coords coords, double *vector, size_t capacity,
                                                     gembed_error *err);
GEMBED_API void gembed_export_options_init(gembed_export_options *options, size_t size);
GEMBED_API gembed_status gembed_export_check(const char *path, const gembed_export_options *options,
                                             gembed_export_files *files, gembed_error *err);
GEMBED_API gembed_status gembed_export(const gembed_model *model, const char *path,
                                       const gembed_export_options *options, const gembed_monitor *monitor,
                                       gembed_error *err);
typedef struct {
    size_t struct_size;
    int32_t arity;
    int32_t depth;
} gembed_generate_tree_options;
typedef struct {
    size_t struct_size;
    uint64_t nodes;
    uint64_t edges;
    uint64_t seed;
    double a, b, c;
    int32_t threads;
} gembed_generate_rmat_options;
typedef struct {
    size_t struct_size;
    uint64_t nodes;
    uint64_t edges;
    uint64_t seed;
    double mixing;
    const char *labels;
    int32_t blocks;
    int32_t threads;
} gembed_generate_sbm_options;
typedef struct {
    size_t struct_size;
    uint64_t nodes;
    uint64_t edges;
} gembed_generate_report;
GEMBED_API void gembed_generate_tree_options_init(gembed_generate_tree_options *options, size_t size);
GEMBED_API gembed_status gembed_generate_tree(const char *path, const gembed_generate_tree_options *options,
                                              const gembed_monitor *monitor, gembed_generate_report *report,
                                              gembed_error *err);
GEMBED_API void gembed_generate_rmat_options_init(gembed_generate_rmat_options *options, size_t size);
GEMBED_API gembed_status gembed_generate_rmat(const char *path, const gembed_generate_rmat_options *options,
                                              const gembed_monitor *monitor, gembed_generate_report *report,
                                              gembed_error *err);
GEMBED_API void gembed_generate_sbm_options_init(gembed_generate_sbm_options *options, size_t size);
GEMBED_API gembed_status gembed_generate_sbm(const char *path, const gembed_generate_sbm_options *options,
                                             const gembed_monitor *monitor, gembed_generate_report *report,
                                             gembed_error *err);
enum { GEMBED_MAX_PLOT_NAMES = 2000 };
typedef enum { GEMBED_PLOT_DEFAULT = -1, GEMBED_PLOT_SVG = 0, GEMBED_PLOT_HTML = 1 } gembed_plot_format;
typedef enum {
    GEMBED_PROJECTION_DEFAULT = -1,
    GEMBED_PROJECTION_CLUSTERS = 0,
    GEMBED_PROJECTION_PRINCIPAL = 1
} gembed_projection;
typedef struct {
    size_t struct_size;
    gembed_plot_format format;
    gembed_projection projection;
    const gembed_graph *edges;
    const gembed_labels *labels;
    const char *title;
    double depth_scale;
    int32_t max_names;
    int32_t max_nodes;
    int32_t max_edges;
    bool implied_edges;
} gembed_plot_options;
typedef struct {
    size_t struct_size;
    gembed_plot_format format;
    gembed_projection projection;
    double depth_scale;
    uint64_t nodes_drawn;
    uint64_t edges_drawn;
    uint64_t unknown_nodes;
    uint64_t unknown_labelled_nodes;
} gembed_plot_report;
GEMBED_API const char *gembed_plot_format_name(int32_t format);
GEMBED_API const char *gembed_projection_name(int32_t projection);
GEMBED_API void gembed_plot_options_init(gembed_plot_options *options, size_t size);
GEMBED_API gembed_status gembed_plot_options_check(const gembed_plot_options *options, const char *path,
                                                   gembed_error *err);
GEMBED_API gembed_status gembed_plot(const gembed_model *model, const char *path,
                                     const gembed_plot_options *options, const gembed_monitor *monitor,
                                     gembed_plot_report *report, gembed_error *err);
typedef struct {
    size_t struct_size;
    double threshold;
    double risk_estimate;
    double risk_upper;
    uint64_t fresh_samples;
    double expected_risk;
    double empirical_risk;
    double gap;
    uint64_t training_samples;
    double seconds;
    char device[32];
    bool expected_is_exact;
} gembed_risk;
GEMBED_API gembed_status gembed_measure_risk(const gembed_model *model, const gembed_graph *graph,
                                             const gembed_bound_options *options, uint64_t fresh_samples,
                                             const gembed_monitor *monitor, gembed_risk *risk,
                                             gembed_error *err);
GEMBED_API double gembed_model_dissimilarity(const gembed_model *model, uint64_t source, uint64_t target);
GEMBED_API double gembed_model_depth(const gembed_model *model, uint64_t node);
GEMBED_API gembed_status gembed_model_require_node(const gembed_model *model, const char *name,
                                                   uint64_t *node, gembed_error *err);
typedef struct {
    size_t struct_size;
    uint64_t k;
    const gembed_graph *known;
    const uint64_t *plus;
    size_t plus_count;
    const uint64_t *minus;
    size_t minus_count;
    const char *device;
    int32_t threads;
    bool parents;
    const gembed_model *from;
    int32_t view;
} gembed_search_options;
typedef struct {
    uint64_t query;
    size_t count;
    const uint64_t *nodes;
    const double *dissimilarities;
    const char *device;
} gembed_neighbours;
typedef bool (*gembed_neighbours_callback)(void *user, const gembed_neighbours *neighbours);
GEMBED_API void gembed_search_options_init(gembed_search_options *options, size_t size);
GEMBED_API gembed_status gembed_nearest(const gembed_model *model, const uint64_t *queries,
                                        size_t query_count, const gembed_search_options *options,
                                        const gembed_monitor *monitor, gembed_neighbours_callback found,
                                        void *user, gembed_error *err);
typedef struct gembed_name_list gembed_name_list;
GEMBED_API gembed_status gembed_name_list_read(const char *path, const gembed_read_options *options,
                                               const gembed_monitor *monitor, gembed_name_list **list,
                                               gembed_error *err);
GEMBED_API gembed_status gembed_name_list_read_pairs(const char *path, const gembed_read_options *options,
                                                     const gembed_monitor *monitor, gembed_name_list **list,
                                                     gembed_error *err);
GEMBED_API uint64_t gembed_name_list_count(const gembed_name_list *list);
GEMBED_API const char *gembed_name_list_at(const gembed_name_list *list, uint64_t index);
GEMBED_API void gembed_name_list_free(gembed_name_list *list);
typedef struct gembed_selection gembed_selection;
enum { GEMBED_MAX_CANDIDATES = 1024 };
typedef struct {
    size_t struct_size;
    const gembed_train_options *train;
    const gembed_space *spaces;
    size_t space_count;
    const int32_t *dims;
    size_t dim_count;
    const double *radii;
    size_t radius_count;
    double budget;
    double fraction;
    uint64_t queries;
} gembed_select_options;
typedef struct {
    size_t struct_size;
    gembed_space space;
    int32_t dim;
    double radius;
    double epochs;
    double map;
    double map_error;
    double auc;
    double behind;
    double behind_error;
    double train_map;
    double map_gap;
    double bound_log10;
    double geometric_bound_log10;
    bool bound_vacuous;
    bool dropped;
    bool tied;
} gembed_candidate;
typedef struct {
    size_t struct_size;
    uint64_t candidates;
    uint64_t train_edges;
    uint64_t validation_edges;
    uint64_t test_edges;
    uint64_t validation_queries;
    uint64_t test_queries;
    double test_epochs;
    double test_map;
    double test_map_error;
    double test_auc;
    double seconds;
    char device[32];
    bool shortened;
} gembed_selection_info;
GEMBED_API void gembed_select_options_init(gembed_select_options *options, size_t size);
GEMBED_API gembed_status gembed_select_options_check(const gembed_select_options *options, gembed_error *err);
GEMBED_API gembed_status gembed_select(const gembed_graph *graph, const gembed_select_options *options,
                                       const gembed_monitor *monitor, gembed_selection **selection,
                                       gembed_model **model, gembed_error *err);
GEMBED_API void gembed_selection_describe(const gembed_selection *selection, gembed_selection_info *info);
GEMBED_API bool gembed_selection_candidate(const gembed_selection *selection, uint64_t place,
                                           gembed_candidate *candidate);
GEMBED_API void gembed_selection_free(gembed_selection *selection);
typedef enum { GEMBED_SPLIT_BY_EDGE = 0, GEMBED_SPLIT_BY_NODE = 1 } gembed_split_unit;
typedef struct {
    size_t struct_size;
    gembed_split_unit by;
    double fraction;
    uint64_t seed;
} gembed_split_options;
typedef struct {
    size_t struct_size;
    uint64_t train_edges;
    uint64_t test_edges;
    uint64_t train_nodes;
    uint64_t held_out_nodes;
    uint64_t stranded_nodes;
    double fraction;
} gembed_split_report;
GEMBED_API const char *gembed_split_unit_name(int32_t unit);
GEMBED_API void gembed_split_options_init(gembed_split_options *options, size_t size);
GEMBED_API gembed_status gembed_split_options_check(const gembed_split_options *options, gembed_error *err);
GEMBED_API gembed_status gembed_split(const gembed_graph *graph, const gembed_split_options *options,
                                      const gembed_monitor *monitor, gembed_graph **train,
                                      gembed_graph **test, gembed_split_report *report, gembed_error *err);
GEMBED_API gembed_status gembed_split_check_outputs(const char *train_path, const char *test_path,
                                                    gembed_error *err);
GEMBED_API gembed_status gembed_split_write(const gembed_graph *train, const gembed_graph *test,
                                            const char *train_path, const char *test_path,
                                            const gembed_monitor *monitor, gembed_error *err);
typedef struct {
    size_t struct_size;
    double temperature;
    gembed_coords coords;
    double noise_positive;
    double noise_negative;
    double delta;
    double radius;
} gembed_tree_options;
typedef struct {
    size_t struct_size;
    uint64_t nodes;
    uint64_t max_degree;
    uint64_t centre;
    uint64_t depth;
    double edge_length;
    double two_hop_distance;
    double threshold;
    double radius;
    uint64_t digits;
    double longest_edge;
    double shortest_non_edge;
    bool all_pairs_checked;
    uint64_t six_stars;
    double mu;
    double least_risk;
    double risk_gap;
    double bound_radius;
    double log10_samples_published;
    double log10_samples_corrected;
    double log10_samples_metric;
    double log10_samples_counting;
} gembed_tree_report;
GEMBED_API void gembed_tree_options_init(gembed_tree_options *options, size_t size);
GEMBED_API gembed_status gembed_tree_options_check(const gembed_tree_options *options, gembed_error *err);
GEMBED_API gembed_status gembed_embed_tree(const gembed_graph *graph, const char *path,
                                           const gembed_tree_options *options, const gembed_monitor *monitor,
                                           gembed_tree_report *report, gembed_error *err);
