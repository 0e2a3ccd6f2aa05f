#include "store/checkpoint.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/output_file.h"
#include "base/sized.h"
#include "store/model_file.h"
#include "store/model_metadata.h"

static const double usual_seconds = 300;

void gembed_checkpoint_options_init(gembed_checkpoint_options *options, size_t size) {
    sized_init(options, size,
               &(gembed_checkpoint_options){.struct_size = sizeof *options, .seconds = usual_seconds});
}

/* Leaves the path empty where there can be no checkpoint. */
static gembed_status path_of(const char *output, char path[PATH_MAX], gembed_error *err) {
    path[0] = '\0';
    if (!output || output_is_in_place(output)) return GEMBED_OK;
    if (snprintf(path, PATH_MAX, "%s.checkpoint", output) < PATH_MAX) return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_IO, "cannot write %.200s.checkpoint: %s", output,
                   strerror(ENAMETOOLONG));
}

gembed_status checkpoint_options_import(const gembed_checkpoint_options *theirs,
                                        gembed_checkpoint_options *options, char path[PATH_MAX],
                                        gembed_error *err) {
    gembed_checkpoint_options_init(options, sizeof *options);
    gembed_status status = sized_import(options, theirs, err);
    if (status == GEMBED_OK && !(options->seconds >= 0))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--checkpoint-every must be 0 or more seconds");
    if (status == GEMBED_OK) status = path_of(options->output, path, err);
    if (status == GEMBED_OK && options->resume && !path[0])
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "--resume needs -o to name a file, which has its checkpoint beside it");
    return status;
}

gembed_status gembed_checkpoint_options_check(const gembed_checkpoint_options *options, gembed_error *err) {
    checkpoints checked = {0};
    const gembed_status status = checkpoint_options_import(options, &checked.options, checked.path, err);
    return status == GEMBED_OK && checked.path[0] ? gembed_check_output(checked.path, err) : status;
}

gembed_status checkpoints_of_trials(const gembed_checkpoint_options *run, gembed_checkpoint_options *trials,
                                    char output[PATH_MAX], gembed_error *err) {
    char path[PATH_MAX] = "";
    const gembed_status status = checkpoint_options_import(run, trials, path, err);
    if (status != GEMBED_OK || !path[0]) return status;
    snprintf(output, PATH_MAX, "%s.trial", trials->output);
    trials->output = output;
    trials->must_resume = 0;
    return gembed_checkpoint_options_check(trials, err);
}

bool may_be_first_release(gembed_status status, const gembed_checkpoint_options *options,
                          gembed_checkpoint_options *strict) {
    gembed_checkpoint_options_init(strict, sizeof *strict);
    if (status != GEMBED_ERROR_ARGUMENT || sized_import(strict, options, NULL) != GEMBED_OK) return false;
    strict->must_resume = 1;
    return strict->resume;
}

bool resumes_with_nonzero(const gembed_checkpoint_options *theirs, const char *key) {
    gembed_checkpoint_options options;
    char path[PATH_MAX];
    if (checkpoint_options_import(theirs, &options, path, NULL) != GEMBED_OK || !options.resume) return false;
    safetensors_reader header;
    const bool interrupted = access(path, F_OK) == 0;
    if (!interrupted && !gembed_is_model_file(options.output)) return false;
    const bool opened = safetensors_open(&header, interrupted ? path : options.output, NULL) == GEMBED_OK;
    const char *value = opened ? json_string_value(json_object_get(header.content.metadata, key)) : NULL;
    const bool nonzero = value && strcmp(value, "0") != 0;
    safetensors_close(&header);
    return nonzero;
}

gembed_status gembed_checkpoint_remove(const char *output, gembed_error *err) {
    char path[PATH_MAX];
    const gembed_status status = path_of(output, path, err);
    if (status != GEMBED_OK || !path[0]) return status;
    output_file_sweep(path);
    if (unlink(path) == 0 || errno == ENOENT) return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_IO, "cannot remove %s: %s", path, strerror(errno));
}

static gembed_status read_piece(const tensor *item, uint64_t start, size_t size, void *piece,
                                gembed_error *err) {
    const checkpoints *self = item->context;
    FILE *stream = self->found.stream;
    errno = ENODATA;
    if (fseeko(stream, self->data_start + (off_t)(item->offset + start), SEEK_SET) == 0 &&
        fread(piece, 1, size, stream) == size)
        return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_IO, "cannot read %s: %s", self->found.label, strerror(errno));
}

/* Through a small buffer, so that the rows are never held twice. */
static gembed_status check_whole(checkpoints *self, const char *path, gembed_error *err) {
    gembed_status status = safetensors_open(&self->found, path, err);
    tensor_set *set = &self->found.content;
    if (status == GEMBED_OK) status = model_metadata_check_version(set->metadata, path, err);
    if (status != GEMBED_OK) return status;
    self->data_start = ftello(self->found.stream);
    uint64_t bytes = 0;
    for (size_t i = 0; i < set->count; i++) {
        set->tensors[i].source = read_piece;
        set->tensors[i].context = self;
        bytes += set->tensors[i].size;
    }
    status = model_file_verify(&self->found, err);
    return status == GEMBED_OK && bytes != self->found.bytes_left ? checkpoints_impossible(self, err)
                                                                  : status;
}

static gembed_status find_checkpoint(checkpoints *self, gembed_error *err) {
    gembed_error cause;
    const gembed_status status = check_whole(self, self->path, &cause);
    if (status != GEMBED_OK)
        return FAILURE(err, status, "%s%s", cause.message,
                       status == GEMBED_ERROR_INPUT ? "; drop --resume to start afresh" : "");
    if (!json_object_get(self->found.content.metadata, CHECKPOINT_KEY))
        return FAILURE(err, GEMBED_ERROR_INPUT, "%s: a finished model, not a checkpoint; move it away",
                       self->path);
    return identity_compare(&self->run, self->found.content.metadata, self->path, err);
}

/* Any other file at the output is for this run to replace, as it would without `resume`. */
static gembed_status find_finished(checkpoints *self, gembed_model **finished, gembed_error *err) {
    const char *output = self->options.output;
    if (!gembed_is_model_file(output)) return GEMBED_OK;
    safetensors_reader header;
    gembed_status status = safetensors_open(&header, output, err);
    const bool ours = status == GEMBED_OK &&
                      model_metadata_run_checksum(header.content.metadata) == identity_checksum(&self->run);
    safetensors_close(&header);
    if (ours) status = finished ? gembed_model_load(output, finished, err) : check_whole(self, output, err);
    self->finished = ours && status == GEMBED_OK;
    if (!self->finished) safetensors_close(&self->found);
    return status == GEMBED_ERROR_INPUT ? GEMBED_OK : status;
}

gembed_status checkpoints_open(checkpoints *self, const gembed_checkpoint_options *options, run_identity run,
                               const gembed_monitor *monitor, gembed_model **finished, gembed_error *err) {
    *self = (checkpoints){.run = run, .monitor = monitor, .saved_at = clock_seconds()};
    if (finished) *finished = NULL;
    if (!run.values) return OUT_OF_MEMORY(err, "the run's options");
    gembed_status status = checkpoint_options_import(options, &self->options, self->path, err);
    if (status != GEMBED_OK || !self->path[0]) return status;
    const bool exists = access(self->path, F_OK) == 0 || errno != ENOENT;
    if (!self->options.resume) {
        if (exists)
            monitor_note(monitor,
                         "warning: starting afresh, which will replace %s; --resume would continue it",
                         self->path);
        return GEMBED_OK;
    }
    if (exists) return find_checkpoint(self, err);
    status = find_finished(self, finished, err);
    if (status == GEMBED_OK && self->finished)
        monitor_note(monitor, "%s is this run's finished model, so there is nothing to resume",
                     self->options.output);
    else if (status == GEMBED_OK && self->options.must_resume)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "there is no %s to resume", self->path);
    else if (status == GEMBED_OK)
        monitor_note(monitor, "there is no %s, so the run starts afresh", self->path);
    return status;
}

gembed_status checkpoints_impossible(const checkpoints *self, gembed_error *err) {
    return FAILURE(err, GEMBED_ERROR_INPUT,
                   "%s: the file is damaged: it holds no state of this run; drop --resume to start afresh",
                   self->path);
}

const tensor *checkpoints_matching(const checkpoints *self, tensor *wanted) {
    const tensor *saved = checkpoints_saved(self, wanted->name);
    const bool matches = saved && tensor_measure(wanted) && saved->size == wanted->size &&
                         strcmp(saved->dtype, wanted->dtype) == 0;
    return matches ? saved : NULL;
}

gembed_status checkpoints_restore(const checkpoints *self, tensor *wanted, size_t count, gembed_error *err) {
    gembed_status status = GEMBED_OK;
    for (tensor *item = wanted; status == GEMBED_OK && item < wanted + count; item++) {
        const tensor *saved = checkpoints_matching(self, item);
        if (!saved) return checkpoints_impossible(self, err);
        if (item->size > 0) status = read_piece(saved, 0, item->size, item->data, err);
    }
    return status;
}

void checkpoints_resumed(checkpoints *self) {
    monitor_note(self->monitor, "resuming from %s, %.1f%% done", self->path,
                 floor(1000 * model_metadata_done(self->found.content.metadata)) / 10);
    safetensors_close(&self->found);
    self->saved_at = clock_seconds();
}

gembed_status checkpoints_save(checkpoints *self, const gembed_model *model, const tensor *state,
                               size_t count, double done, gembed_error *err) {
    const double started = clock_seconds();
    const tensor_set added = {model_metadata_format_checkpoint(done), (tensor *)state, count};
    const gembed_status status = added.metadata && identity_store(&self->run, added.metadata)
                                     ? model_file_write(model, &added, self->path, err)
                                     : OUT_OF_MEMORY(err, "the checkpoint");
    json_decref(added.metadata);
    self->saved_at = clock_seconds();
    self->write_seconds = self->saved_at - started;
    return status;
}

/* Early enough that the write ends within the interval too, unless that would leave little time for work. */
bool checkpoints_due(const checkpoints *self, double seconds) {
    const double interval = self->options.seconds, writing = fmin(2 * self->write_seconds, interval / 2);
    return interval > 0 && clock_seconds() + seconds + writing - self->saved_at >= interval;
}

gembed_status checkpoints_pause(const checkpoints *self, gembed_status progress, bool due,
                                checkpoint_writer *write, void *context, gembed_error *err) {
    const bool cancelled = progress == GEMBED_CANCELLED;
    if (!self->path[0] || !(cancelled || (progress == GEMBED_OK && due))) return progress;
    const gembed_status status = write(context);
    if (status != GEMBED_OK || !cancelled) return status;
    return FAILURE(err, GEMBED_CANCELLED, "interrupted; repeat the command with --resume to continue from %s",
                   self->path);
}

gembed_train_report finished_report(const gembed_model *model) {
    return (gembed_train_report){.struct_size = sizeof(gembed_train_report),
                                 .samples = model->info.samples,
                                 .seconds = (double)NAN,
                                 .loss = (double)NAN,
                                 .new_nodes = model->names.count,
                                 .resumed_samples = model->info.samples,
                                 .already_finished = true};
}

void checkpoints_close(checkpoints *self) {
    identity_free(&self->run);
    safetensors_close(&self->found);
}
