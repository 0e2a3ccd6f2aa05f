#include "train/form_fit.h"

#include <math.h>

#include "model/form.h"

static const double negative_share = 0.4, first_size = 0.75, faded_size = 0.3, faded_pull = 0.1;
static const double moves_in_a_run = 512, first_move = 0.05, memory = 0.9;
/* Shares of the run. While the rows grow from the origin, the first coordinate to do so would take all the
 * weight. */
static const double learning_start = 0.2, turning_start = 0.3, turning_end = 0.6, holding_share = 0.2;
/* A batch is a range, which must be long enough to hide a launch and short enough to answer an interrupt. */
static const double least_batch = 1024, most_numbers_in_a_batch = 0x1p28, least_numbers_in_a_slot = 16;

static uint64_t batch_of(const train_plan *plan) {
    const double numbers = plan->job.slots * fmax(plan->job.width, least_numbers_in_a_slot);
    return aligned_steps(
        fmax(least_batch, fmin((double)plan->steps / moves_in_a_run, most_numbers_in_a_batch / numbers)));
}

static double length_of(const float *values, uint32_t count) {
    double squares = 0;
    for (uint32_t i = 0; i < count; i++) squares += (double)values[i] * (double)values[i];
    return sqrt(squares);
}

void form_fit_start(form_fit *fit, const train_plan *plan, gembed_model *model) {
    const gembed_model *earlier = plan->options.init;
    const uint32_t width = model->width, positive = width - (uint32_t)lround(negative_share * width);
    *fit = (form_fit){0};
    if (!space_is_bilinear(model->options.space)) return;
    for (uint32_t i = 0; i < width; i++) {
        if (model->lambda)
            model->lambda[i] =
                earlier ? earlier->lambda[i] : (float)(i < positive ? first_size : -first_size);
        fit->form[i] = form_weight(model, i);
        fit->form[width + i] = form_bias(model, i);
    }
    if (!model->lambda || plan->options.freeze) return;
    fit->lambda = model->lambda;
    fit->batch = batch_of(plan);
    /* Larger weights would do what longer rows do, and so get round the radius. Under a limit on their length
     * they compete, and one that only fits noise fades. */
    fit->largest = fmax(1, form_largest_weight(model));
    fit->longest = fmax(first_size * sqrt(width), length_of(model->lambda, width));
}

/* A coordinate of the wrong sign shrinks, and then nothing would pull its weight across 0. So a weight that
 * fades, or is hardly pulled, is given the other sign, once, and is held there while its coordinate grows
 * again. */
static double moved_weight(form_fit *fit, uint32_t i, double usual_pull, double done, bool may_turn) {
    const double weight = (double)fit->lambda[i];
    if (done < (double)fit->held_until[i]) return copysign(first_size, weight);
    const double moved = weight + first_move * (1 - done) * (double)fit->pulls[i] / usual_pull;
    const bool faded =
        fabs(moved) < faded_size || sqrt(fit->squares[i] / fit->mass) < faded_pull * usual_pull;
    if (!faded || !may_turn || fit->held_until[i] > 0) return fmax(-fit->largest, fmin(fit->largest, moved));
    fit->held_until[i] = (float)(done + holding_share);
    return copysign(first_size, -weight);
}

void form_fit_step(form_fit *fit, const train_plan *plan, const train_range *range) {
    const uint32_t width = plan->job.width;
    const double done = ((double)range->first + (double)range->count / 2) / (double)plan->steps;
    if (!fit->lambda) return;
    double squares = 0;
    fit->mass = memory * fit->mass + 1;
    for (uint32_t i = 0; i < width; i++) {
        fit->squares[i] = memory * fit->squares[i] + (double)fit->pulls[i] * (double)fit->pulls[i];
        squares += fit->squares[i];
    }
    if (done < learning_start || !(squares > 0)) return;
    const double usual_pull = sqrt(squares / width / fit->mass);
    const bool may_turn = done > turning_start && done < turning_end && !plan->options.init;
    for (uint32_t i = 0; i < width; i++)
        fit->lambda[i] = (float)moved_weight(fit, i, usual_pull, done, may_turn);
    const float shrink = (float)fmin(1, fit->longest / length_of(fit->lambda, width));
    for (uint32_t i = 0; i < width; i++) fit->form[i] = fit->lambda[i] *= shrink;
}
