#include "cli/select_encoders.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "cli/files.h"
#include "cli/train_options.h"

enum { MAX_TRIED = MAX_REPEATS * MAX_REPEATS };

typedef struct {
    gembed_encoder_candidate *items;
    size_t count;
} tried_candidates;

/* The best first, and among equals the earliest, as the library chooses. */
static void add_candidate(void *user, const gembed_encoder_candidate *candidate) {
    tried_candidates *tried = user;
    size_t place = tried->count++;
    for (; place > 0 && !isnan(candidate->validation_auc) &&
           !(tried->items[place - 1].validation_auc >= candidate->validation_auc);
         place--)
        tried->items[place] = tried->items[place - 1];
    tried->items[place] = *candidate;
}

static void describe_candidates(const tried_candidates *tried, report *result) {
    const gembed_encoder_candidate *best = tried->items;
    report_text(result, "space", gembed_space_name((int32_t)best->space));
    report_count(result, "dim", (uint64_t)best->dim);
    report_real(result, "validation_auc", best->validation_auc);
    report_count(result, "validation_nodes", best->validation_nodes);
    report_say(result, "%-10s  %4s  %14s  %7s\n", "space", "dim", "validation_auc", "seconds");
    for (const gembed_encoder_candidate *each = best; each < best + tried->count; each++) {
        report item = {0};
        report_text(&item, "space", gembed_space_name((int32_t)each->space));
        report_count(&item, "dim", (uint64_t)each->dim);
        report_real(&item, "validation_auc", each->validation_auc);
        report_real(&item, "seconds", each->seconds);
        report_append(result, "candidates", &item);
        report_say(result, "%-10s  %4d  %14.4f  %7.1f\n", gembed_space_name((int32_t)each->space), each->dim,
                   each->validation_auc, each->seconds);
    }
    report_say(result, "\n");
    /* Two standard errors of a mean of uniform ranks, and as much again for the choice among steps and
     * candidates. */
    const bool beats_chance = best->validation_auc > 0.5 + 4 / sqrt(12 * (double)best->validation_nodes);
    report_flag(result, "beats_chance", beats_chance);
    if (!beats_chance)
        report_paragraph(result,
                         "Nothing beats chance: these features say little or nothing about the links.");
    else
        report_paragraph(result,
                         "The best is --space %s --dim %d, by the links of %" PRIu64
                         " held-out nodes. They also made the choice, so its AUC "
                         "on new nodes may be a little lower. A difference of under 0.01 may be chance.",
                         gembed_space_name((int32_t)best->space), best->dim, best->validation_nodes);
}

gembed_status select_encoders(const cli_settings *settings, const gembed_select_options *options,
                              const gembed_monitor *monitor, report *result, gembed_error *err) {
    const char *unused = IS_GIVEN(settings, select.fraction)       ? "--fraction"
                         : IS_GIVEN(settings, select.queries)      ? "--queries"
                         : IS_GIVEN(settings, checkpoints.seconds) ? "--checkpoint-every"
                                                                   : NULL;
    if (unused) return FAILURE(err, GEMBED_ERROR_ARGUMENT, "%s does not work with select --features", unused);
    gembed_encoder_options encoder = settings->encoder;
    gembed_graph *links = NULL;
    gembed_model *model = NULL;
    feature_files files = {0};
    tried_candidates tried = {calloc(MAX_TRIED, sizeof *tried.items), 0};
    gembed_status status = tried.items ? take_encoder_options(settings, options->train, &encoder, err)
                                       : OUT_OF_MEMORY(err, "the candidates");
    if (status == GEMBED_OK)
        status = read_edge_lists(operands_from(settings, 0), &settings->read, monitor, &links, err);
    if (status == GEMBED_OK) status = read_feature_files(settings, monitor, &files, err);
    if (status == GEMBED_OK)
        status = gembed_select_encoders(links, files.views, files.count, options, &encoder, monitor,
                                        add_candidate, &tried, &model, err);
    if (status == GEMBED_OK) describe_candidates(&tried, result);
    if (status == GEMBED_OK) status = save_finished_model(settings, model, false, err);
    hand_over_model(settings, model);
    feature_files_free(&files);
    gembed_graph_free(links);
    free(tried.items);
    return status;
}
