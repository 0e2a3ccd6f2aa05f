#include "multiview/pmvge_options.h"

#include "backend/device.h"
#include "base/error.h"
#include "base/sized.h"
#include "model/form.h"
#include "train/options.h"

static gembed_status refuse_free_vector_options(const gembed_train_options *o, gembed_error *err) {
    if (o->preset != GEMBED_PRESET_NONE) /* before the options that it set */
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--preset has no meaning with --features");
    for (const gembed_option *option = train_schema; option->name; option++)
        if (!method_takes(GEMBED_METHOD_PMVGE, option) && option_is_set(option, o))
            return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--%s has no meaning with --features", option->flag);
    return GEMBED_OK;
}

static gembed_status check_encoder(const pmvge_options *options, gembed_error *err) {
    const gembed_train_options *training = &options->training;
    const gembed_encoder_options *o = &options->encoder;
    bool bad_layers = o->hidden_layers < 0 || o->hidden_layers > GEMBED_MAX_HIDDEN_LAYERS;
    for (int32_t i = 0; !bad_layers && i < o->hidden_layers; i++)
        bad_layers = o->hidden_units[i] < 1 || o->hidden_units[i] > GEMBED_MAX_HIDDEN_UNITS;
    if (bad_layers)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--hidden takes up to 8 layers of 1 to 65536 units");
    if (training->loss == GEMBED_LOSS_POISSON && !isnan(training->threshold))
        return FAILURE(
            err, GEMBED_ERROR_ARGUMENT,
            "with --features the Poisson loss fits its own rate to each pair of views: drop --threshold");
    const gembed_status status = options_check_ranges(encoder_schema, o, err);
    return status == GEMBED_OK ? options_check_ranges(train_schema, training, err) : status;
}

gembed_status pmvge_options_import(const gembed_train_options *training,
                                   const gembed_encoder_options *encoder, pmvge_options *options,
                                   gembed_error *err) {
    gembed_train_options_init(&options->training, sizeof options->training);
    gembed_encoder_options_init(&options->encoder, sizeof options->encoder);
    gembed_status status = sized_import(&options->training, training, err);
    if (status == GEMBED_OK) status = sized_import(&options->encoder, encoder, err);
    if (status == GEMBED_OK) status = refuse_free_vector_options(&options->training, err);
    if (status == GEMBED_OK) status = check_encoder(options, err);
    gembed_train_options shared = options->training, unused;
    shared.weight_decay = (double)NAN; /* which here suits every space */
    if (status == GEMBED_OK) status = train_options_import(&shared, &unused, err);
    if (status != GEMBED_OK || traits_of(shared.space)->encoders) return status;
    return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--space %s does not work with --features",
                   gembed_space_name(shared.space));
}

gembed_status gembed_encoder_options_check(const gembed_train_options *training,
                                           const gembed_encoder_options *options, gembed_error *err) {
    pmvge_options checked;
    device unused;
    const gembed_status status = pmvge_options_import(training, options, &checked, err);
    if (status != GEMBED_OK) return status;
    return device_choose(checked.training.device, checked.training.threads, false, NULL, &unused, err);
}

/* A network finds its own scale in a flat space, so the loss's scale matters only against curvature and the
 * radius. `length` is the distance, or the root of the similarity, that counts as one unit. */
static void resolve_scale(gembed_train_options *o, bool measurements) {
    const space_traits *space = traits_of(o->space);
    const bool similarity = space->similarity;
    fill_integer(&o->power, o->loss == GEMBED_LOSS_SOFTMAX ? 1 : 2);
    if (similarity) o->power = 1;
    fill_real(&o->radius, space->encoders->radius);
    o->radius = fmin(o->radius, space->geometry->diameter);
    const double length = fmin(space->encoders->length[measurements], o->radius / 3);
    if (similarity)
        fill_real(&o->temperature, length * length);
    else
        fill_real(&o->temperature, o->power == 1 ? length / 2 : length * length);
    if (o->loss == GEMBED_LOSS_SOFTMAX) return;
    if (o->loss == GEMBED_LOSS_POISSON) o->threshold = 0;
    fill_real(&o->threshold,
              similarity ? space->encoders->threshold * length * length : pow(2 * length, o->power));
}

static int32_t default_batch(uint64_t edges) {
    int32_t batch = 64;
    for (uint64_t most = 20000; edges > most && batch < 512; most *= 4) batch *= 2;
    return batch;
}

void pmvge_resolve_defaults(pmvge_options *options, uint64_t edges, bool measurements) {
    gembed_train_options *o = &options->training;
    gembed_encoder_options *encoder = &options->encoder;
    fill_integer(&encoder->batch, default_batch(edges));
    fill_integer(&encoder->negatives, (int32_t)fmin(GEMBED_MAX_NEGATIVES, fmax(64, encoder->batch)));
    fill_real(&encoder->validation, isnan(o->epochs) ? 0.15 : 0);
    resolve_scale(o, measurements);
    fill_real(&o->learning_rate, encoder->hidden_layers > 0 && !measurements ? 3e-3 : 1e-2);
    fill_real(&o->weight_decay, measurements ? 0.2 : 0);
    fill_real(&o->warm_up, 0.02);
    o->negative_dims = negative_dims_of(o);
    o->negatives = encoder->negatives;
    /* What the model records for the options that do not apply. */
    o->sampler = GEMBED_SAMPLER_AUTO;
    o->positives = o->window = o->shared_negatives = 1;
    o->p = o->q = o->negative_weight = 1;
    o->hard_negatives = 0;
    o->noise_positive = o->noise_negative = 0;
}
