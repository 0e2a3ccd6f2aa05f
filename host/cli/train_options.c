#include "cli/train_options.h"

#include <stdlib.h>
#include <strings.h>

#include "base/error.h"
#include "cli/files.h"
#include "cli/option.h"

/* What `train --init` takes from the earlier model. Every recorded option but the run's length carries over,
 * unless it is given, or another that it depends on is changed. The library does this for the scale of the
 * loss, the radius and the walks. */

#define CHANGES(name) (IS_GIVEN(settings, train.name) && settings->train.name != was->name)

static unsigned changes(const cli_settings *settings, const gembed_train_options *was, bool turns) {
    const bool samples_otherwise =
        CHANGES(preset) || CHANGES(sampler) ||
        (IS_GIVEN(settings, train.fixed_samples) && was->sampler == GEMBED_SAMPLER_AUTO);
    return (CHANGES(loss) || CHANGES(power) ? GEMBED_DEPENDS_ON_LOSS : 0) |
           (samples_otherwise ? GEMBED_DEPENDS_ON_SAMPLER : 0) |
           (CHANGES(negatives) ? GEMBED_DEPENDS_ON_NEGATIVES : 0) |
           (CHANGES(window) || turns ? GEMBED_DEPENDS_ON_POSITIVES : 0) |
           (CHANGES(radius) ? GEMBED_DEPENDS_ON_RADIUS : 0);
}

static gembed_train_options inherit(gembed_train_options options, const gembed_train_options *was,
                                    unsigned changed, const cli_settings *settings) {
    for (size_t i = 0; gembed_option_at(GEMBED_OPTIONS_TRAIN, i); i++) {
        const gembed_option *option = gembed_option_at(GEMBED_OPTIONS_TRAIN, i);
        if (option->inheritance && !(option->inheritance & changed))
            gembed_option_copy(option, &options, was);
    }
    copy_given_options(settings, &options);
    return options;
}

static void follow_earlier_model(const gembed_model *earlier, const cli_settings *settings,
                                 gembed_train_options *options, gembed_read_options *read) {
    gembed_train_options was;
    gembed_model_options(earlier, &was, sizeof was);
    gembed_model_info info = {.struct_size = sizeof info};
    gembed_model_describe(earlier, &info);
    *read = read_options_for(earlier, settings);
    if (settings->read.directed || settings->read.closure) {
        read->directed = true;
        read->closure = settings->read.closure;
        read->bipartite &= settings->read.bipartite || !read->closure;
    }
    options->init = earlier;
    if (!settings->train.context && !settings->no_context) options->context = was.context;
    const unsigned changed = changes(settings, &was, read->directed != info.directed);
    options->deterministic |= was.deterministic && !settings->not_deterministic;
    if (info.method != GEMBED_METHOD_FREE) return;
    gembed_train_options followed = inherit(*options, &was, changed, settings);
    if (gembed_train_options_check(&followed, NULL) != GEMBED_OK) /* a given option needs other sampling */
        followed = inherit(*options, &was, changed | GEMBED_DEPENDS_ON_SAMPLER, settings);
    *options = followed;
}

gembed_train_options options_after_preset(const cli_settings *settings, const gembed_model *earlier,
                                          const gembed_graph *graph) {
    gembed_train_options options = settings->train, trained = options;
    if (earlier && !IS_GIVEN(settings, train.preset)) gembed_model_options(earlier, &trained, sizeof trained);
    gembed_train_options_task(&options, settings->train.task, graph);
    gembed_train_options_preset(&options, trained.preset);
    if (settings->train.relations) gembed_train_options_relations(&options);
    copy_given_options(settings, &options);
    if (settings->no_context) options.context = false;
    if (settings->no_propagate) options.propagate = false;
    return options;
}

gembed_train_options training_options(const cli_settings *settings, const gembed_model *earlier,
                                      const gembed_graph *graph, gembed_read_options *read) {
    gembed_train_options options = options_after_preset(settings, earlier, graph);
    *read = settings->read;
    if (earlier) follow_earlier_model(earlier, settings, &options, read);
    read->closure |= options.task == GEMBED_TASK_HIERARCHY && !options.relations;
    return options;
}

static bool parse_layers(const char *text, gembed_encoder_options *encoder) {
    encoder->hidden_layers = 0;
    if (strcasecmp(text, "none") == 0 || strcasecmp(text, "0") == 0) return true;
    for (char *end = NULL; encoder->hidden_layers < GEMBED_MAX_HIDDEN_LAYERS; text = end + 1) {
        const long units = strtol(text, &end, 10);
        if (units < 1 || units > GEMBED_MAX_HIDDEN_UNITS) return false;
        encoder->hidden_units[encoder->hidden_layers++] = (int32_t)units;
        if (*end != ',') return *end == '\0';
    }
    return false;
}

gembed_status take_encoder_options(const cli_settings *settings, const gembed_train_options *training,
                                   gembed_encoder_options *encoder, gembed_error *err) {
    if (settings->hidden && !parse_layers(settings->hidden, encoder))
        return FAILURE(
            err, GEMBED_ERROR_ARGUMENT,
            "--hidden: expected none, or up to %d integers from 1 to %d with commas between, got \"%.200s\"",
            GEMBED_MAX_HIDDEN_LAYERS, GEMBED_MAX_HIDDEN_UNITS, settings->hidden);
    if (IS_GIVEN(settings, train.negatives)) encoder->negatives = settings->train.negatives;
    return gembed_encoder_options_check(training, encoder, err);
}
