#include "methods/sgd/partition/parts.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/pace.h"
#include "methods/sgd/partition/swapper.h"

/* A chunk is the work between two chances to stop. A GPU's are sized by its measured rate. A CPU's touch this
 * many numbers, about a second's worth for one thread, so that the clock and the threads never move a cut. */
static const double cpu_chunk_numbers = 0x1p29, min_numbers_in_a_slot = 16, gpu_chunk_seconds = 0.5;
/* Nor may they in a repeatable run on a GPU, which takes this many times its brief steps. */
static const uint64_t brief_steps_in_a_chunk = 8;
/* But at least this many samples for each resident row. Ghost rows are swapped for every chunk, and the next
 * round is prepared during the first. */
static const uint64_t min_chunk_samples = 4;

/* Ranks average their maps after each chunk, which must not have drifted far apart. */
static const uint64_t periods_in_a_chunk = 4;

static const scheduled_round no_round;

typedef struct {
    train_state *state;
    partitioned_job *job;
    part_schedule schedule;
    swapper swapper;
    scheduled_round now, next;
    bool shards_are_current;
    pace lengths;         /* of this rank's share of a chunk */
    uint64_t paced_steps; /* their sum over the ranks */
} partitioned_run;

gembed_status parts_prepare(partitioned_job *job, train_state *state, const gembed_graph *graph) {
    gembed_status status = shard_measure(&job->shard, state->comm, graph, state->threads, state->err);
    if (status == GEMBED_OK) status = layout_choose(state, &job->shard, graph, &job->layout, state->err);
    if (status != GEMBED_OK) return status;
    monitor_note(state->monitor, "training in %u parts and %u sweeps, with %.3g MB resident at a time",
                 job->layout.parts, job->layout.sweeps, (double)job->layout.device_bytes / 1e6);
    status = shard_order_nodes(&job->shard, graph, job->layout.parts, state->err);
    if (job->layout.ghosts > 0) return status;
    free(job->shard.positions);
    job->shard.positions = NULL;
    return status;
}

static gembed_status work_ahead(partitioned_run *run) {
    const train_state *state = run->state;
    if (!state->on.is_gpu || run->swapper.worked_ahead) return GEMBED_OK;
    const gembed_status status =
        run->now.end < state->plan.steps
            ? part_schedule_find(&run->schedule, run->now.end, &run->next, state->err)
            : GEMBED_OK;
    return status == GEMBED_OK ? swapper_work_ahead(&run->swapper, &run->schedule.grid, &run->now, &run->next)
                               : status;
}

static gembed_status bring_shards_up_to_date(partitioned_run *run) {
    if (run->shards_are_current) return GEMBED_OK;
    run->shards_are_current = true;
    return swapper_copy_all(&run->swapper, &run->now, COPY_TO_HOST);
}

static bool has_ghosts(const train_state *state) {
    return state->plan.job.cached_negatives > 0 && state->step >= state->plan.late_step;
}

/* Ghost rows are read from their owners' shards and merged back into them, and one rank's ghost may be
 * another's resident. So then each chunk fetches all its rows, and writes them back. */
static bool chunks_reload(const train_state *state) {
    return has_ghosts(state) && state->comm->place.size > 1;
}

static gembed_status change_round(partitioned_run *run) {
    const train_state *state = run->state;
    gembed_status status = run->next.round.sets
                               ? GEMBED_OK
                               : part_schedule_find(&run->schedule, state->step, &run->next, state->err);
    if (status == GEMBED_OK)
        status = chunks_reload(state) ? bring_shards_up_to_date(run)
                                      : swapper_change_rows(&run->swapper, &run->now, &run->next);
    if (status == GEMBED_OK) status = swapper_change_edges(&run->swapper, &run->schedule.grid, &run->next);
    run->now = run->next;
    run->next = no_round;
    return status;
}

static gembed_status fetch_ghosts(partitioned_run *run) {
    const bool reloads = chunks_reload(run->state);
    gembed_status status = reloads ? bring_shards_up_to_date(run) : GEMBED_OK;
    if (status == GEMBED_OK && reloads) status = swapper_copy_all(&run->swapper, &run->now, COPY_TO_DEVICE);
    return status == GEMBED_OK ? swapper_fetch_ghosts(&run->swapper, &run->now) : status;
}

static gembed_status return_ghosts(partitioned_run *run) {
    const gembed_status status = chunks_reload(run->state) ? bring_shards_up_to_date(run) : GEMBED_OK;
    return status == GEMBED_OK ? swapper_return_ghosts(&run->swapper, &run->now) : status;
}

static gembed_status timed(partitioned_run *run, gembed_status (*swap)(partitioned_run *)) {
    const double started = clock_seconds();
    const gembed_status status = swap(run);
    run->job->swap_seconds += clock_seconds() - started;
    return status;
}

/* The same on every rank. */
static uint64_t wanted_steps(const partitioned_run *run) {
    const train_state *state = run->state;
    const train_job *job = &state->plan.job;
    const uint64_t ranks = state->comm->place.size;
    if (state->fit.batch) return state->fit.batch;
    if (job->relations.maps && ranks > 1) return ranks * periods_in_a_chunk * job->relations.period;
    if (!state->on.is_gpu)
        return (uint64_t)(cpu_chunk_numbers * (double)ranks /
                          (job->slots * fmax(job->width, min_numbers_in_a_slot)));
    if (!state->plan.options.deterministic && state->plan.options.in_flight != 1) return run->paced_steps;
    return ranks * brief_steps_in_a_chunk *
           train_plan_brief_steps(&state->plan, job->sync_batch ? job->sync_batch : 1);
}

static train_range next_chunk(const partitioned_run *run) {
    const train_state *state = run->state;
    const uint64_t wanted = wanted_steps(run);
    const uint64_t min = min_chunk_samples * run->job->layout.nodes * state->comm->place.size,
                   max = wanted > min ? wanted : min;
    return train_state_range(state, run->now.end - state->step < max ? run->now.end : state->step + max);
}

static gembed_status add_up_ranks(train_state *state, bool trained, train_totals *totals) {
    double sums[2 + GEMBED_MAX_DIM] = {totals->loss, (double)totals->rows_written};
    const uint32_t pulls = state->fit.lambda ? state->plan.job.width : 0;
    for (uint32_t i = 0; trained && i < pulls; i++) sums[2 + i] = (double)state->fit.pulls[i];
    const gembed_status status = comm_sum(state->comm, sums, 2 + pulls, state->err);
    *totals = (train_totals){sums[0], (uint64_t)sums[1]};
    for (uint32_t i = 0; i < pulls; i++) state->fit.pulls[i] = (float)sums[2 + i];
    return status == GEMBED_OK ? relation_fit_average(&state->maps, state->comm, state->err) : status;
}

static gembed_status take_chunk(partitioned_run *run) {
    train_state *state = run->state;
    const train_range chunk = next_chunk(run), own = round_share(&run->now, chunk);
    const bool ghosts = has_ghosts(state);
    const part_mover *buffer = &run->swapper.mover;
    train_totals totals = {0};
    gembed_status status = ghosts ? timed(run, fetch_ghosts) : GEMBED_OK;
    const double started = clock_seconds();
    if (status == GEMBED_OK && own.count)
        status = buffer->calls->train_start(buffer->trainer, &own, NULL, state->err);
    run->shards_are_current = false;
    if (status == GEMBED_OK) status = timed(run, work_ahead);
    if (status == GEMBED_OK && own.count)
        status = buffer->calls->train_finish(buffer->trainer, &totals, state->err);
    if (own.count) pace_record(&run->lengths, own.count, clock_seconds() - started);
    if (status == GEMBED_OK) status = add_up_ranks(state, own.count > 0, &totals);
    if (status == GEMBED_OK && ghosts) status = timed(run, return_ghosts);
    return status == GEMBED_OK ? train_state_advance(state, &chunk, &totals) : status;
}

static gembed_status write_checkpoint(void *context) {
    partitioned_run *run = context;
    const gembed_status status = bring_shards_up_to_date(run);
    return status == GEMBED_OK ? train_state_save(run->state) : status;
}

/* One rank's signal or clock decides for all. */
static gembed_status pause(partitioned_run *run) {
    train_state *state = run->state;
    double votes[] = {train_state_report(state) != GEMBED_OK,
                      state->step < state->plan.steps && checkpoints_due(&state->saved, state->last_seconds),
                      (double)run->lengths.items};
    gembed_status status = comm_sum(state->comm, votes, 3, state->err);
    run->paced_steps = (uint64_t)votes[2];
    if (status == GEMBED_OK && votes[0] > 0)
        status = FAILURE(state->err, GEMBED_CANCELLED, "interrupted while training");
    return checkpoints_pause(&state->saved, status, votes[1] > 0, write_checkpoint, run, state->err);
}

gembed_status parts_train(partitioned_job *job, train_state *state) {
    partitioned_run run = {.state = state,
                           .job = job,
                           .shards_are_current = true,
                           .lengths = pace_of(gpu_chunk_seconds, 1, state->plan.steps)};
    const uint64_t sent_before = state->comm->sent_bytes;
    gembed_status status =
        part_schedule_open(&run.schedule, &job->shard, &job->layout, &state->plan, state->err);
    if (status == GEMBED_OK) status = swapper_open(&run.swapper, state, &job->shard, &job->layout);
    state->clock = clock_seconds();
    while (status == GEMBED_OK && state->step < state->plan.steps) {
        if (state->step >= run.now.end) status = timed(&run, change_round);
        if (status == GEMBED_OK) status = take_chunk(&run);
        if (status == GEMBED_OK) status = pause(&run);
    }
    if (status == GEMBED_OK) status = timed(&run, bring_shards_up_to_date);
    job->bus_bytes = run.swapper.mover.bus_bytes;
    job->sent_bytes = state->comm->sent_bytes - sent_before;
    swapper_close(&run.swapper);
    part_schedule_close(&run.schedule);
    return status;
}
