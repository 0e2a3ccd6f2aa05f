/* Node classification: random divisions of the examples, and in each a fit for every label. Labels go in
 * batches, so memory does not grow with their number. */
#include "eval/classify.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "base/sized.h"
#include "common/random.h"
#include "data/names.h"
#include "eval/candidates.h"
#include "eval/classify_examples.h"
#include "eval/logistic.h"
#include "gembed/classify.h"

typedef struct {
    uint64_t right;
    uint64_t mentions; /* the times that it is true and the times that it is guessed */
    uint32_t true_of;  /* 1 + the last test node that has it */
} label_tally;

void guesses_clear(const guess_table *guesses) {
    for (uint64_t i = 0; i < adjacency_arc_count(guesses->truth); i++)
        guesses->best[i] = (label_guess){-HUGE_VAL, 0};
}

void guesses_offer(const guess_table *guesses, uint32_t label, const double *scores) {
    for (uint32_t i = 0; i < guesses->node_count; i++) {
        label_guess *best = guesses->best + guesses->truth->offsets[guesses->nodes[i]];
        uint32_t place = adjacency_degree(guesses->truth, guesses->nodes[i]) - 1;
        if (scores[i] <= best[place].score) continue;
        for (; place > 0 && scores[i] > best[place - 1].score; place--) best[place] = best[place - 1];
        best[place] = (label_guess){scores[i], label};
    }
}

static void tally_node(const guess_table *guesses, uint32_t i, label_tally *tallies) {
    const adjacency *truth = guesses->truth;
    const uint64_t first = truth->offsets[guesses->nodes[i]], end = truth->offsets[guesses->nodes[i] + 1];
    for (uint64_t pair = first; pair < end; pair++) {
        tallies[truth->targets[pair]].mentions++;
        tallies[truth->targets[pair]].true_of = i + 1;
    }
    for (uint64_t pair = first; pair < end; pair++) {
        label_tally *guessed = &tallies[guesses->best[pair].label];
        guessed->mentions++;
        guessed->right += guessed->true_of == i + 1;
    }
}

gembed_status guesses_judge(const guess_table *guesses, f1_scores *f1, gembed_error *err) {
    label_tally *tallies = allocate_zeroed(guesses->label_count, sizeof *tallies);
    if (!tallies) return OUT_OF_MEMORY(err, "the classifier");
    for (uint32_t i = 0; i < guesses->node_count; i++) tally_node(guesses, i, tallies);
    double right = 0, mentions = 0, sum = 0, labels = 0;
    for (const label_tally *tally = tallies; tally < tallies + guesses->label_count; tally++) {
        if (tally->mentions == 0) continue;
        right += (double)tally->right;
        mentions += (double)tally->mentions;
        sum += 2 * (double)tally->right / (double)tally->mentions;
        labels++;
    }
    *f1 = (f1_scores){2 * right / mentions, sum / labels};
    free(tallies);
    return GEMBED_OK;
}

enum { MIN_BATCH = 4, MAX_BATCH = 64, BATCH_SCORES = 1 << 25 };

typedef struct {
    const gembed_classify_options *options;
    const gembed_monitor *monitor;
    example_set examples;
    unseen_nodes unseen; /* zeroed where the divisions are random */
    device on;
    algebra work;
    uint32_t train_count;
    uint32_t *order; /* of the examples in this division; the training ones come first */
    uint32_t batch;
    bool *has_label;
    double *weights;
    double *scores;
    guess_table guesses;
    uint64_t unconverged;
    gembed_progress progress;
    double started;
} classifier;

/* Welford's running mean and spread. */
typedef struct {
    double count, mean, squares;
} running_mean;

static void running_add(running_mean *running, double value) {
    const double change = value - running->mean;
    running->mean += change / ++running->count;
    running->squares += change * (value - running->mean);
}

static double running_deviation(const running_mean *running) {
    return running->count > 1 ? sqrt(running->squares / (running->count - 1)) : (double)NAN;
}

static gembed_status report_progress(void *context, gembed_error *err) {
    classifier *self = context;
    self->progress.seconds = clock_seconds() - self->started;
    return monitor_progress(self->monitor, &self->progress, err);
}

static resident_matrix stage_features(classifier *self, const uint32_t *chosen, uint32_t count) {
    const size_t columns = self->examples.columns;
    double *values = allocate(count, columns * sizeof *values);
    if (!values && self->work.status == GEMBED_OK)
        self->work.status = OUT_OF_MEMORY(self->work.err, "the classifier");
    for (size_t i = 0; values && i < count; i++)
        memcpy(values + i * columns, self->examples.features + chosen[i] * columns, columns * sizeof *values);
    const resident_matrix matrix =
        algebra_matrix(&self->work, values, count, self->examples.columns, self->batch);
    free(values);
    return matrix;
}

static void mark_labels(const classifier *self, uint32_t first, uint32_t count) {
    const adjacency *labels_of = &self->examples.labels_of;
    memset(self->has_label, 0, (size_t)count * self->train_count * sizeof *self->has_label);
    for (uint32_t i = 0; i < self->train_count; i++) {
        const uint32_t example = self->order[i];
        for (uint64_t pair = labels_of->offsets[example]; pair < labels_of->offsets[example + 1]; pair++) {
            const uint32_t label = labels_of->targets[pair];
            if (label >= first && label - first < count)
                self->has_label[(size_t)(label - first) * self->train_count + i] = true;
        }
    }
}

static gembed_status score_batch(classifier *self, const resident_matrix *train, const resident_matrix *test,
                                 uint32_t first, gembed_error *err) {
    const uint32_t left = self->examples.label_count - first, count = left < self->batch ? left : self->batch;
    const logistic_problem problem = {.on = &self->on,
                                      .features = train,
                                      .rows = self->train_count,
                                      .columns = self->examples.columns,
                                      .label_count = count,
                                      .has_label = self->has_label,
                                      .regularization = self->options->regularization,
                                      .pause = report_progress,
                                      .context = self};
    uint32_t unconverged = 0;
    mark_labels(self, first, count);
    gembed_status status = logistic_fit(&problem, self->weights, &unconverged, err);
    if (status == GEMBED_OK) status = matrix_times_vectors(test, false, count, self->weights, self->scores);
    if (status != GEMBED_OK) return status;
    for (uint32_t i = 0; i < count; i++)
        guesses_offer(&self->guesses, first + i, self->scores + (size_t)i * self->guesses.node_count);
    self->unconverged += unconverged;
    self->progress.done += count;
    return report_progress(self, err);
}

static bool is_tested(const classifier *self, uint32_t example) {
    return self->unseen.tested && self->unseen.tested[self->examples.nodes[example]];
}

static void divide(classifier *self, uint32_t repeat) {
    const random_block random = philox(self->options->seed, STREAM_LABELS, repeat, 0);
    for (uint32_t i = 0, train = 0, test = self->train_count; i < self->examples.count; i++)
        self->order[is_tested(self, i) ? test++ : train++] = i;
    if (!self->unseen.tested)
        shuffle_nodes(self->order, self->examples.count, join_words(random.word[0], random.word[1]));
}

static gembed_status score_division(classifier *self, uint32_t repeat, f1_scores *f1, gembed_error *err) {
    divide(self, repeat);
    guesses_clear(&self->guesses);
    const resident_matrix train = stage_features(self, self->order, self->train_count);
    const resident_matrix test = stage_features(self, self->guesses.nodes, self->guesses.node_count);
    gembed_status status = self->work.status;
    for (uint32_t first = 0; status == GEMBED_OK && first < self->examples.label_count; first += self->batch)
        status = score_batch(self, &train, &test, first, err);
    algebra_release(&self->work, 0);
    return status == GEMBED_OK ? guesses_judge(&self->guesses, f1, err) : status;
}

/* An estimate. Every score crosses the bus twice, which only wide vectors repay. */
static bool gains_from_gpu(const classifier *self) {
    const example_set *examples = &self->examples;
    return examples->columns >= 64 &&
           (double)self->train_count * examples->columns * examples->label_count * self->options->repeats >=
               2e9;
}

static gembed_status count_training_nodes(classifier *self, gembed_error *err) {
    const uint32_t count = self->examples.count;
    for (uint32_t i = 0; i < count; i++) self->train_count += !is_tested(self, i);
    if (!self->unseen.tested)
        self->train_count = (uint32_t)fmax(1, fmin(count - 1, round(self->options->train_fraction * count)));
    if (self->train_count == 0)
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "every labelled node is a tested row of the features, which leaves none to learn "
                       "from; label the model's nodes too, or give only the held-out rows");
    return self->train_count < count
               ? GEMBED_OK
               : FAILURE(err, GEMBED_ERROR_INPUT, "none of the tested rows of the features has a label");
}

static gembed_status prepare(classifier *self, gembed_error *err) {
    const example_set *examples = &self->examples;
    const double count = examples->count;
    const uint32_t test_count = examples->count - self->train_count;
    self->batch =
        (uint32_t)fmin(fmin(MAX_BATCH, examples->label_count), fmax(MIN_BATCH, BATCH_SCORES / count));
    self->order = allocate(examples->count, sizeof *self->order);
    self->has_label = allocate(self->batch, self->train_count * sizeof *self->has_label);
    self->weights = allocate(self->batch, examples->columns * sizeof *self->weights);
    self->scores = allocate(self->batch, test_count * sizeof *self->scores);
    self->guesses.best = allocate(adjacency_arc_count(&examples->labels_of), sizeof *self->guesses.best);
    if (!self->order || !self->has_label || !self->weights || !self->scores || !self->guesses.best)
        return OUT_OF_MEMORY(err, "the classifier");
    self->guesses = (guess_table){&examples->labels_of, examples->label_count,
                                  self->order + self->train_count, test_count, self->guesses.best};
    self->progress = (gembed_progress){.stage = "classifying",
                                       .unit = "fits",
                                       .total = (uint64_t)self->options->repeats * examples->label_count,
                                       .loss = NAN};
    return device_choose_with(GPU_LIBRARY_BLAS, self->options->device, self->options->threads,
                              gains_from_gpu(self), self->monitor, &self->on, err);
}

static gembed_status score_repeats(classifier *self, gembed_classification *classification,
                                   gembed_error *err) {
    running_mean micro = {0}, macro = {0};
    for (int32_t repeat = 0; repeat < self->options->repeats; repeat++) {
        f1_scores f1;
        gembed_status status = score_division(self, (uint32_t)repeat, &f1, err);
        if (status != GEMBED_OK) return status;
        running_add(&micro, f1.micro);
        running_add(&macro, f1.macro);
    }
    if (self->unconverged > 0)
        monitor_note(self->monitor,
                     "warning: %" PRIu64 " of the %" PRIu64 " fits did not converge; raise --regularization",
                     self->unconverged, self->progress.total);
    const example_set *examples = &self->examples;
    gembed_classification result = {.struct_size = sizeof result,
                                    .micro_f1 = micro.mean,
                                    .macro_f1 = macro.mean,
                                    .micro_f1_std = running_deviation(&micro),
                                    .macro_f1_std = running_deviation(&macro),
                                    .labels = examples->label_count,
                                    .train_nodes = self->train_count,
                                    .test_nodes = self->guesses.node_count,
                                    .unknown_nodes = examples->unknown_nodes,
                                    .multi_label =
                                        adjacency_arc_count(&examples->labels_of) > examples->count,
                                    .seconds = clock_seconds() - self->started};
    snprintf(result.device, sizeof result.device, "%s", self->on.info.name);
    sized_export(classification, &result);
    return GEMBED_OK;
}

void gembed_classify_options_init(gembed_classify_options *options, size_t size) {
    const gembed_classify_options defaults = {.struct_size = sizeof defaults,
                                              .threads = GEMBED_DEFAULT,
                                              .repeats = 10,
                                              .train_fraction = 0.5,
                                              .regularization = 0.5,
                                              .feature_view = GEMBED_DEFAULT};
    sized_init(options, size, &defaults);
}

static gembed_status import_options(gembed_classify_options *ours, const gembed_classify_options *theirs,
                                    gembed_error *err) {
    gembed_classify_options_init(ours, sizeof *ours);
    gembed_status status = sized_import(ours, theirs, err);
    if (status != GEMBED_OK) return status;
    if (!(ours->train_fraction > 0 && ours->train_fraction < 1))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--train-fraction must be above 0 and below 1");
    if (!(ours->regularization >= 1e-9 && ours->regularization <= 1e9))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--regularization must be from 1e-9 to 1e9");
    return ours->repeats < 1 ? FAILURE(err, GEMBED_ERROR_ARGUMENT, "--repeats must be at least 1")
                             : GEMBED_OK;
}

gembed_status gembed_classify_options_check(const gembed_classify_options *options, gembed_error *err) {
    gembed_classify_options ours;
    return import_options(&ours, options, err);
}

gembed_status gembed_classify(const gembed_model *model, const gembed_labels *labels,
                              const gembed_classify_options *options, const gembed_monitor *monitor,
                              gembed_classification *classification, gembed_error *err) {
    gembed_classify_options ours;
    classifier self = {.options = &ours, .monitor = monitor, .started = clock_seconds()};
    gembed_status status = import_options(&ours, options, err);
    if (status == GEMBED_OK && ours.features) {
        status = unseen_nodes_find(model, ours.features, ours.feature_view, ours.known, ours.threads, monitor,
                                   &self.unseen, err);
        model = self.unseen.model;
        ours.repeats = 1;
    }
    if (status == GEMBED_OK) status = examples_gather(model, labels, ours.normalize, &self.examples, err);
    if (status == GEMBED_OK && self.examples.unknown_nodes > 0)
        monitor_note(monitor,
                     "the model lacks %" PRIu64 " of the %" PRIu32
                     " labelled nodes, such as \"%.60s\"; they are left out",
                     self.examples.unknown_nodes, labels->nodes.count, self.examples.an_unknown_node);
    if (status == GEMBED_OK) status = count_training_nodes(&self, err);
    if (status == GEMBED_OK) status = prepare(&self, err);
    if (status == GEMBED_OK) self.work = algebra_open(&self.on, GPU_LIBRARY_BLAS, true, err);
    if (status == GEMBED_OK) status = score_repeats(&self, classification, err);
    algebra_close(&self.work);
    examples_free(&self.examples);
    unseen_nodes_free(&self.unseen);
    free(self.order);
    free(self.has_label);
    free(self.weights);
    free(self.scores);
    free(self.guesses.best);
    return status;
}
