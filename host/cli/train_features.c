#include "cli/train_features.h"

#include <stdlib.h>
#include <strings.h>

#include "base/error.h"

/* clang-format off */
const option_group encoder_options = {"Features", (const cli_option[]){
    {"hidden", SETS(OPTION_TEXT, hidden), .value_name = "LIST", .suggestions = "none",
     .help = "the units in each hidden layer, with commas between; none for a linear map", .automatic = "256"},
    SECTION(ENCODER, "features"),
    {0}}};
/* clang-format on */

gembed_status check_feature_options(const cli_settings *settings, gembed_error *err) {
    if (settings->features.count > 0)
        return settings->init ? FAILURE(err, GEMBED_ERROR_ARGUMENT, "--init has no meaning with --features")
                              : GEMBED_OK;
    const cli_option *given =
        first_given(settings, (const option_group *[]){&encoder_options, &feature_options, NULL});
    return given ? FAILURE(err, GEMBED_ERROR_ARGUMENT, "--%s needs --features", given->name) : GEMBED_OK;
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

void describe_encoders(const gembed_model *model, const gembed_encoder_report *run, report *result) {
    gembed_model_info info = {.struct_size = sizeof info};
    gembed_model_describe(model, &info);
    report_count(result, "parameters", run->parameters);
    report_reals(result, "dropout", run->dropout, info.views);
    report_count(result, "batch", run->batch);
    report_count(result, "steps", run->steps);
    report_count_if_any(result, "validation_nodes", run->validation_nodes);
    report_count_if_any(result, "search_steps", run->search_steps);
    report_count_if_any(result, "best_step", run->best_step);
    report_real(result, "validation_auc", run->validation_auc);
    report_count(result, "unlinked_rows", run->unlinked_rows);
    report_views(result, model);
}
