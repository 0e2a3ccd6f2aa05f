/* The checkpoints of one run: when they are written, and whether the one on the disk is this run's.
 *
 * A checkpoint is a model file, if the run has vectors to show, with the run's identity and its state added.
 * docs/reference/model-file.md specifies it. */
#ifndef GEMBED_STORE_CHECKPOINT_H
#define GEMBED_STORE_CHECKPOINT_H

#include "gembed/checkpoint.h"
#include "store/run_identity.h"
#include "store/safetensors.h"

/* A zeroed one is safe to close. */
typedef struct {
    gembed_checkpoint_options options;
    char path[PATH_MAX]; /* empty if the run keeps none */
    run_identity run;
    const gembed_monitor *monitor;
    double saved_at, write_seconds;
    safetensors_reader found; /* the one being resumed */
    off_t data_start;
    bool finished; /* the run's finished model was found */
} checkpoints;

/* `path` is left empty if the run keeps no checkpoint. */
gembed_status checkpoint_options_import(const gembed_checkpoint_options *theirs,
                                        gembed_checkpoint_options *options, char path[PATH_MAX],
                                        gembed_error *err);

/* Those of the shorter runs within a run, which lie beside its own. `output` must last as long as they do. */
gembed_status checkpoints_of_trials(const gembed_checkpoint_options *run, gembed_checkpoint_options *trials,
                                    char output[PATH_MAX], gembed_error *err);

/* Whether the run is to resume, and its checkpoint or else its output records this option as other than 0. */
bool resumes_with_nonzero(const gembed_checkpoint_options *options, const char *key);

/* Whether a call that ended with `status` may have met a checkpoint of release 0.1.0, whose defaults
 * differed. If so, `strict` is for a second call with those, which will not start afresh. */
bool may_be_first_release(gembed_status status, const gembed_checkpoint_options *options,
                          gembed_checkpoint_options *strict);

/* Takes over `run`. `options` may be NULL. With `resume`, it either finds this run's checkpoint, or sets
 * `*finished` to this run's model from the disk, or does neither. If `finished` is NULL, that model is found
 * as a checkpoint would be. */
gembed_status checkpoints_open(checkpoints *self, const gembed_checkpoint_options *options, run_identity run,
                               const gembed_monitor *monitor, gembed_model **finished, gembed_error *err);

static inline bool checkpoints_resuming(const checkpoints *self) {
    return self->found.stream != NULL;
}

/* `count` items of a type. The names of a run's own state start with "checkpoint.". */
static inline tensor state_tensor(const char *name, const char *dtype, uint64_t count, void *data) {
    return (tensor){.name = name, .dtype = dtype, .rank = 1, .shape = {count}, .data = data};
}

/* A tensor of the checkpoint that was found, without its data; NULL if it has none of that name. */
static inline const tensor *checkpoints_saved(const checkpoints *self, const char *name) {
    return tensor_set_find(&self->found.content, name);
}

/* The saved tensor of this one's name, type and size, or NULL. It measures `wanted`. */
const tensor *checkpoints_matching(const checkpoints *self, tensor *wanted);

/* Fills each tensor's data from the matching one. The checksum has been checked, but only
 * the caller can tell whether the values are possible. */
gembed_status checkpoints_restore(const checkpoints *self, tensor *wanted, size_t count, gembed_error *err);

gembed_status checkpoints_impossible(const checkpoints *self, gembed_error *err);

/* Call when all is restored. It lets go of the file, so that replacing it frees its space. */
void checkpoints_resumed(checkpoints *self);

/* `model` may be NULL. `done` is the share of the run that is behind it. */
gembed_status checkpoints_save(checkpoints *self, const gembed_model *model, const tensor *state,
                               size_t count, double done, gembed_error *err);

/* Gathers the state and calls checkpoints_save(). */
typedef gembed_status checkpoint_writer(void *context);

/* Whether a checkpoint should be written now, if the next chance comes in `seconds`. */
bool checkpoints_due(const checkpoints *self, double seconds);

/* Call wherever the run could stop, with what reporting its progress gave. Writes a checkpoint if that is a
 * cancellation or if `due`, and gives the status to go on with. */
gembed_status checkpoints_pause(const checkpoints *self, gembed_status progress, bool due,
                                checkpoint_writer *write, void *context, gembed_error *err);

/* Marks a model as the result of this run, so that resuming it does nothing. */
static inline void checkpoints_seal(const checkpoints *self, gembed_model *model) {
    model->run_checksum = identity_checksum(&self->run);
}

/* The report of a call that found its run finished. */
gembed_train_report finished_report(const gembed_model *model);

void checkpoints_close(checkpoints *self);

#endif
