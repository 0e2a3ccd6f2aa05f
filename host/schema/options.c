#include "schema/options.h"

#include "schema/spaces.h"

#define NAME_IN(names, value) ((size_t)(value) < sizeof(names) / sizeof *(names) ? (names)[value] : NULL)

const char *gembed_method_name(int32_t method) {
    static const char *const names[] = {"free", "pmvge", "cdmca"};
    return NAME_IN(names, method);
}

const char *gembed_loss_name(int32_t loss) {
    static const char *const names[] = {"softmax", "logistic", "sigmoid", "hinge", "ramp", "poisson"};
    return NAME_IN(names, loss);
}

const char *gembed_sampler_name(int32_t sampler) {
    static const char *const names[] = {"auto", "simple", "skipgram"};
    return NAME_IN(names, sampler);
}

const char *gembed_preset_name(int32_t preset) {
    static const char *const names[] = {"line", "deepwalk", "node2vec"};
    return NAME_IN(names, preset);
}

const char *gembed_task_name(int32_t task) {
    static const char *const names[] = {"links", "classes", "hierarchy"};
    return NAME_IN(names, task);
}

const char *gembed_start_name(int32_t start) {
    static const char *const names[] = {"random", "radial"};
    return NAME_IN(names, start);
}

const char *gembed_precision_name(int32_t precision) {
    static const char *const names[] = {"fp32", "bf16"};
    return NAME_IN(names, precision);
}

const char *gembed_scaling_name(int32_t scaling) {
    static const char *const names[] = {"auto", "none", "columns", "unit"};
    return NAME_IN(names, scaling);
}

static bool is_indefinite(const gembed_train_options *o) {
    return traits_of(o->space)->indefinite;
}

static bool walks(const gembed_train_options *o) {
    return o->window > 1;
}

static bool is_skipgram(const gembed_train_options *o) {
    return o->sampler == GEMBED_SAMPLER_SKIPGRAM;
}

static bool has_relations(const gembed_train_options *o) {
    return o->relations;
}

static bool can_share_negatives(const gembed_train_options *o) {
    return is_skipgram(o) || o->relations;
}

static bool can_decay(const gembed_train_options *o) {
    return o->relations || (traits_of(o->space)->decays && isinf(o->radius));
}

static bool has_fixed_sample(const gembed_train_options *o) {
    return o->fixed_samples > 0;
}

static bool rounds_rows(const gembed_train_options *o) {
    return o->precision != GEMBED_PRECISION_FP32;
}

static bool propagates(const gembed_train_options *o) {
    return o->propagate;
}

static bool weighs_parents(const gembed_train_options *o) {
    return o->direct_weight > 1;
}

static bool starts_radially(const gembed_train_options *o) {
    return o->start == GEMBED_START_RADIAL;
}

static bool ranks_links(const gembed_train_options *o) {
    return o->task == GEMBED_TASK_LINKS;
}

enum {
    FREE = 1 << GEMBED_METHOD_FREE,
    PMVGE = 1 << GEMBED_METHOD_PMVGE,
    DESCENT = FREE | PMVGE,
    EVERY_METHOD = DESCENT | 1 << GEMBED_METHOD_CDMCA
};

/* clang-format off */
#define TRAIN(member, type) #member, offsetof(gembed_train_options, member), GEMBED_OPTION_##type
#define ENCODER(member, type) #member, offsetof(gembed_encoder_options, member), GEMBED_OPTION_##type
#define AUTO ((double)NAN)
#define RECORDED(how) .recording = GEMBED_RECORDED_##how
#define THEORY(scope) .theory = GEMBED_THEORY_##scope
#define INHERITED(unless) .inheritance = (GEMBED_INHERITED | (unless))
#define ON(aspect) GEMBED_DEPENDS_ON_##aspect

/* A row starts with the member, its type, its flag, its default and its range. A model file has its keys in
 * this order. */
const gembed_option train_schema[] = {
    {TRAIN(space, CHOICE), "space", GEMBED_SPACE_HYPERBOLIC, .choice_name = gembed_space_name,
     .methods = EVERY_METHOD, RECORDED(ALWAYS), THEORY(COVERS), INHERITED(0),
     .section = "space", .value_name = "NAME", .help = "where the nodes are placed"},
    {TRAIN(dim, INT32), "dim", 10, 1, GEMBED_MAX_DIM,
     .methods = EVERY_METHOD, RECORDED(ALWAYS), THEORY(COVERS), INHERITED(0),
     .section = "space", .value_name = "N", .help = "the dimension of the space"},
    {TRAIN(negative_dims, INT32), "negative-dims", AUTO, 0, GEMBED_MAX_DIM,
     .methods = DESCENT, THEORY(COVERS), .has_effect = is_indefinite,
     .section = "space", .value_name = "Q", .help = "with ipds, how many of the last coordinates count negatively",
     .automatic = "half of --dim"},
    {TRAIN(radius, REAL), "radius", AUTO, 1e-3, 1e9, .allow_infinity = true,
     .methods = DESCENT, RECORDED(ALWAYS), THEORY(COVERS),
     .section = "space", .value_name = "R", .automatic = "14; the whole sphere; sips 2; inner, ipds and wips 1.5",
     .help = "the greatest distance from the origin; on the sphere, the angle from the pole; inf for none in flat spaces"},
    {TRAIN(loss, CHOICE), "loss", GEMBED_LOSS_SOFTMAX, .choice_name = gembed_loss_name,
     .methods = DESCENT, RECORDED(ALWAYS), THEORY(COVERS), INHERITED(0),
     .section = "loss", .value_name = "NAME", .help = "what training minimises"},
    {TRAIN(power, INT32), "power", AUTO, 1, 2, .methods = DESCENT, RECORDED(ALWAYS), THEORY(COVERS),
     .section = "loss", .value_name = "1|2", .help = "the loss takes the distance (1) or its square (2)",
     .automatic = "1 for softmax and similarities, else 2"},
    {TRAIN(temperature, REAL), "temperature", AUTO, 1e-12, 1e9, .methods = DESCENT, RECORDED(ALWAYS), THEORY(COVERS),
     .section = "loss", .value_name = "T", .help = "the scale of distances in the loss",
     .automatic = "by loss and space; see docs/reference/training.md"},
    {TRAIN(threshold, REAL), "threshold", AUTO, -1e9, 1e9, .methods = DESCENT, RECORDED(ALWAYS), THEORY(COVERS),
     .section = "loss", .value_name = "X", .automatic = "by loss and space",
     .help = "the distance, to that power, that parts edges from non-edges; not for softmax"},
    {TRAIN(sampler, CHOICE), "sampler", AUTO, .choice_name = gembed_sampler_name,
     .methods = FREE, RECORDED(ALWAYS), THEORY(COVERS), INHERITED(ON(SAMPLER)),
     .section = "sampling", .value_name = "NAME", .help = "how pairs are drawn", .automatic = "auto; simple with --samples"},
    {TRAIN(positives, INT32), "positives", 1, 1, GEMBED_MAX_POSITIVES,
     .methods = FREE, RECORDED(ALWAYS), THEORY(COVERS), INHERITED(ON(SAMPLER) | ON(LOSS)),
     .section = "sampling", .value_name = "N", .help = "positive pairs in a sample, with simple and not softmax"},
    {TRAIN(negatives, INT32), "negatives", DEFAULT_NEGATIVES, 1, GEMBED_MAX_NEGATIVES,
     .methods = DESCENT, RECORDED(ALWAYS), THEORY(COVERS), INHERITED(ON(SAMPLER)),
     .section = "sampling", .value_name = "N", .help = "negative pairs in a sample"},
    {TRAIN(hard_negatives, INT32), "hard-negatives", AUTO, 0, GEMBED_MAX_NEGATIVES,
     .methods = FREE, RECORDED(ALWAYS), THEORY(COVERS), INHERITED(ON(SAMPLER) | ON(NEGATIVES) | ON(POSITIVES)),
     .section = "sampling", .value_name = "N", .help = "how many of those are nearby nodes, with the auto sampler",
     .automatic = "4 in 15 for a directed hierarchy, else 0"},
    {TRAIN(alpha, REAL), "alpha", AUTO, 0, 100, .methods = FREE, RECORDED(ALWAYS), THEORY(COVERS), INHERITED(ON(SAMPLER)),
     .section = "sampling", .value_name = "A", .help = "skipgram draws negatives by degree to this power", .automatic = "0.75"},
    {TRAIN(noise_positive, REAL), "noise-pos", 0, 0, 1,
     .methods = FREE, RECORDED(ALWAYS), THEORY(COVERS), INHERITED(ON(SAMPLER)), .section = "sampling", .value_name = "R",
     .help = "how likely a non-edge is as a positive, relative to an edge, with simple or skipgram"},
    {TRAIN(noise_negative, REAL), "noise-neg", 0, 0, 1,
     .methods = FREE, RECORDED(ALWAYS), THEORY(COVERS), INHERITED(ON(SAMPLER)), .section = "sampling", .value_name = "R",
     .help = "how likely an edge is as a negative, relative to a non-edge, with simple"},
    {TRAIN(epochs, REAL), "epochs", AUTO, 1e-9, 1e12, .methods = DESCENT, RECORDED(ALWAYS), THEORY(COVERS),
     .section = "schedule", .value_name = "E", .help = "how long to train; an epoch is one sample for each edge",
     .automatic = "about 100, or 1000 with a preset; more on small graphs, fewer on large ones"},
    {TRAIN(learning_rate, REAL), "lr", AUTO, 1e-12, 1e6,
     .methods = DESCENT, RECORDED(ALWAYS), THEORY(COVERS), INHERITED(ON(SAMPLER) | ON(LOSS) | ON(RADIUS)),
     .section = "schedule", .value_name = "RATE", .help = "the learning rate, before warm-up and decay",
     .automatic = "by loss and space"},
    {TRAIN(fixed_samples, UINT64), "samples", 0, 1,
     .methods = FREE, RECORDED(ALWAYS), THEORY(COVERS), .has_effect = has_fixed_sample,
     .section = "sampling", .value_name = "M", .automatic = "fresh samples throughout",
     .help = "draw one fixed sample of M sequences and make --epochs passes over it; to train for longer, use --epochs instead"},
    {TRAIN(seed, UINT64), "seed", 0, .methods = EVERY_METHOD, RECORDED(ALWAYS), THEORY(COVERS), INHERITED(0),
     .section = "seed", .value_name = "N", .help = "fixes the random choices"},
    {TRAIN(window, INT32), "window", AUTO, 1, GEMBED_MAX_WINDOW, .methods = FREE, .usual = 1,
     .section = "walks", .value_name = "N", .help = "pair a node with the end of a random walk of 1 to N steps",
     .automatic = "1, the edges; by the mean degree for deepwalk and node2vec"},
    {TRAIN(p, REAL), "p", AUTO, 0.01, 100, .methods = FREE, .usual = 1, .has_effect = walks,
     .section = "walks", .value_name = "P", .help = "a walk steps back with weight 1/P", .automatic = "1"},
    {TRAIN(q, REAL), "q", AUTO, 0.01, 100, .methods = FREE, .usual = 1, .has_effect = walks,
     .section = "walks", .value_name = "Q", .help = "a walk steps away from its last node with weight 1/Q",
     .automatic = "1; 0.5 for node2vec"},
    {TRAIN(negative_weight, REAL), "negative-weight", AUTO, 1e-6, 1e6,
     .methods = FREE, .usual = 1, INHERITED(ON(SAMPLER) | ON(LOSS) | ON(NEGATIVES)), .has_effect = is_skipgram,
     .section = "walks", .value_name = "W", .help = "how much each skipgram negative counts",
     .automatic = "1; with a preset, 5 in all, or 1 in a short run"},
    {TRAIN(shared_negatives, INT32), "shared-negatives", AUTO, 1, GEMBED_MAX_SHARED_NEGATIVES,
     .methods = FREE, .usual = 1, INHERITED(ON(SAMPLER)), .has_effect = can_share_negatives,
     .section = "walks", .value_name = "N", .automatic = "1; with a preset or --relations, 8",
     .help = "N skipgram samples or triples in a row have the same negatives, which spares memory traffic; a power of 2"},
    {TRAIN(weight_decay, REAL), "weight-decay", AUTO, 0, 1e3,
     .methods = DESCENT, THEORY(IGNORES), INHERITED(ON(SAMPLER) | ON(RADIUS)), .has_effect = can_decay,
     .section = "walks", .value_name = "L", .automatic = "0; with a preset, 0.008; with wide, dense --features, 0.2; with --relations, by the mean degree",
     .help = "hold inner products in by a penalty on their vectors, in place of a radius; with --features, "
             "shrink the weights, in any space; with --relations, draw the vectors toward the origin"},
    {TRAIN(warm_up, REAL), "warm-up", AUTO, 0, 0.4, .methods = DESCENT, .usual = 0.2, THEORY(IGNORES), INHERITED(ON(SAMPLER)),
     .section = "walks", .value_name = "F", .help = "the share of the run in which the learning rate rises",
     .automatic = "0.2; with a preset, 0; with --features, 0.02; with --relations, 0.05"},
    {TRAIN(preset, CHOICE), "preset", AUTO, .choice_name = gembed_preset_name,
     .methods = FREE, .usual = GEMBED_PRESET_NONE, THEORY(IGNORES),
     .section = "preset", .value_name = "NAME", .automatic = "none",
     .help = "start from that method's settings, which other options overrule: inner products in 128 "
             "dimensions, a context table, the logistic loss and one skipgram negative"},
    {TRAIN(deterministic, BOOL), "deterministic", .methods = DESCENT, THEORY(COVERS), .section = "deterministic",
     .help = "the same model, byte for byte, for the same seed: with any number of threads, and from run to run on a GPU"},
    {TRAIN(context, BOOL), "context", .methods = FREE, RECORDED(AS_TENSOR),
     .section = "walks", .help = "give each node a second vector, for when it is a target"},
    {TRAIN(init, MODEL), "init", .methods = FREE, RECORDED(IN_CHECKPOINTS), THEORY(IGNORES),
     .section = "init", .value_name = "MODEL",
     .help = "start its nodes where they are, and new ones beside a neighbour; the options that you leave out, "
             "but for --epochs and --samples, then follow it"},
    {TRAIN(freeze, BOOL), "freeze", .methods = FREE, RECORDED(IN_CHECKPOINTS), THEORY(IGNORES),
     .section = "init", .help = "keep its nodes fixed, and train only the new ones"},
    {TRAIN(device, TEXT), "device", .methods = DESCENT, RECORDED(NEVER), THEORY(COVERS),
     .section = "device", .value_name = "NAME", .automatic = "auto",
     .help = "auto, cpu, cuda or cuda:N; auto takes a GPU when the job is large enough to gain"},
    {TRAIN(threads, INT32), "threads", AUTO, 1, GEMBED_MAX_THREADS, .methods = DESCENT, RECORDED(NEVER), THEORY(COVERS),
     .section = "threads", .value_name = "N", .help = "CPU threads", .automatic = "as many as the job can use"},
    {TRAIN(in_flight, INT32), "in-flight", AUTO, 1, INT32_MAX, .methods = FREE, RECORDED(NEVER), THEORY(COVERS),
     .section = "concurrency", .value_name = "N", .automatic = "by the node count",
     .help = "the most samples worked on at once; more is faster and less accurate"},
    {TRAIN(memory, BYTES), "memory", 0, 1, .methods = FREE, RECORDED(NEVER), THEORY(COVERS),
     .section = "memory", .value_name = "SIZE", .automatic = "what the device has free",
     .help = "the most rows and edges to train at once, such as 8G; the other parts wait in host memory"},
    {TRAIN(precision, CHOICE), "precision", GEMBED_PRECISION_FP32, .choice_name = gembed_precision_name,
     .methods = FREE, .usual = GEMBED_PRECISION_FP32, THEORY(IGNORES), .has_effect = rounds_rows,
     .section = "memory", .value_name = "NAME",
     .help = "how a GPU holds a preset's rows; bf16 halves their memory, and the model is float32 either way"},
    {TRAIN(task, CHOICE), "task", AUTO, .choice_name = gembed_task_name,
     .methods = FREE, .usual = GEMBED_TASK_NONE, THEORY(IGNORES), .section = "task", .value_name = "NAME", .automatic = "none",
     .help = "choose the space, the dimension, the length and the rest for that job; other options overrule it"},
    {TRAIN(guarantee, BOOL), "guarantee", .methods = FREE, THEORY(IGNORES), .has_effect = ranks_links, .section = "task_steps",
     .help = "with --task links, never train on the edges that measure the model, which makes its statement a theorem"},
    {TRAIN(propagate, BOOL), "propagate", .methods = FREE, .has_effect = propagates, .section = "task_steps",
     .help = "end with spectral propagation, which helps classification; --task classes does"},
    {TRAIN(direct_weight, REAL), "direct-weight", AUTO, 1, 1e6, .methods = FREE, .usual = 1,
     .has_effect = weighs_parents, INHERITED(ON(POSITIVES)), .section = "task_steps", .value_name = "W", .automatic = "1; with --task hierarchy, 60, or 3 in under 16 dimensions",
     .help = "in a closure, the weight of the edge to a parent; those to other ancestors weigh 1"},
    {TRAIN(start, CHOICE), "start", AUTO, .choice_name = gembed_start_name, .methods = FREE, .usual = GEMBED_START_RANDOM,
     THEORY(IGNORES), .has_effect = starts_radially, .section = "task_steps", .value_name = "NAME",
     .automatic = "radial for a hierarchy in 2 hyperbolic dimensions, and for a tree in up to 5", .help = "where the vectors begin"},
    {TRAIN(relations, BOOL), "relations", .methods = FREE, INHERITED(0), .has_effect = has_relations, .section = "relations",
     .help = "each edge is a triple of a head, a relation and a tail, from a table, SIF, N-Triples or OBO; training "
             "then starts from --space euclidean --dim 64 --negatives 63"},
    {0}};

const gembed_option encoder_schema[] = {
    {ENCODER(hidden_layers, INT32), "hidden", 1, 0, GEMBED_MAX_HIDDEN_LAYERS, .methods = PMVGE, RECORDED(AS_TENSOR),
     .section = "layers", .value_name = "N", .help = "how many of hidden_units are used; 0 for a linear map"},
    {ENCODER(negatives, INT32), "negatives", AUTO, 1, GEMBED_MAX_NEGATIVES, .methods = PMVGE, RECORDED(IN_CHECKPOINTS),
     .section = "sampling", .value_name = "N", .help = "nodes that a step draws uniformly",
     .automatic = "as many as the batch, and 64 at least"},
    {ENCODER(scaling, CHOICE), "scaling", GEMBED_SCALING_AUTO, .choice_name = gembed_scaling_name,
     .methods = PMVGE, RECORDED(IN_CHECKPOINTS), .section = "features", .value_name = "NAME",
     .help = "bring each column to a like spread, or each row to unit length; auto does the second for words"},
    {ENCODER(dropout, REAL), "dropout", AUTO, 0, 0.99, .methods = PMVGE, RECORDED(IN_CHECKPOINTS),
     .section = "features", .value_name = "F", .help = "the share of the features that each step leaves out",
     .automatic = "0 to 0.8, by the features"},
    {ENCODER(batch, INT32), "batch", AUTO, 1, GEMBED_MAX_BATCH, .methods = PMVGE, RECORDED(IN_CHECKPOINTS),
     .section = "features", .value_name = "N", .automatic = "64; up to 512 on large graphs or a GPU",
     .help = "links in a step, which also draws --negatives nodes: as many, and 64 at least, unless given"},
    {ENCODER(validation, REAL), "validation", AUTO, 0, 0.5, .methods = PMVGE, RECORDED(IN_CHECKPOINTS),
     .section = "features", .value_name = "F", .automatic = "0.15; 0 with --epochs",
     .help = "choose the number of steps on this share of the nodes, held out, and then fit all of them"},
    {0}};
/* clang-format on */
