#include "methods/sgd/placement.h"

#include <math.h>
#include <unistd.h>

#include "backend/backend.h"
#include "base/error.h"
#include "base/memory_limit.h"
#include "base/monitor.h"
#include "methods/sgd/tables.h"

/* A shorter synchronous batch has nothing to share among threads, and a longer one no longer fits their
 * caches. */
static const double min_cpu_sync_batch = 2 * STEP_ALIGNMENT, max_cpu_sync_batch = 8192,
                    max_gpu_sync_batch = 65536;
/* Long rows make a synchronous batch cost so much more that a few threads would not make up for it. */
static const double long_row = 64, min_cpu_sync_batch_of_long_rows = 512;
/* They are read to be scored and again to be moved, and should stay in the cache in between. */
static const double cached_numbers = 0x1p20, min_cached_sync_batch = 1024;
static const double max_numbers_in_a_sync_batch = 0x1p25, numbers_beside_a_row = 16;
/* Of a GPU's free memory, what the driver may want for rounding up and for itself. */
static const double spare_share = 1.0 / 32, max_spare_bytes = 0x1p28;

/* In parts, a pair of them is resident for too few steps to take more at once. In hyperbolic space a
 * separable loss takes such long steps that a sum of many can throw a hub far out. */
static uint32_t default_in_flight(const train_plan *plan, uint32_t nodes, bool on_gpu, bool in_parts) {
    const gembed_train_options *options = &plan->options;
    if (!on_gpu || options->deterministic) return train_plan_concurrency(plan, nodes);
    if (curves_negatively(options->space) && options->loss != GEMBED_LOSS_SOFTMAX)
        return train_plan_concurrency(plan, nodes / 4);
    return in_parts ? train_plan_concurrency(plan, nodes) : train_plan_damped_concurrency(plan, nodes);
}

/* An estimate: with fewer samples in flight, or less work, starting a GPU costs more than it saves. */
static bool gains_from_gpu(const train_plan *plan) {
    return default_in_flight(plan, plan->size.nodes, true, false) >= 256 &&
           (double)plan->steps * plan->job.slots * plan->job.width >= 2e9;
}

/* It must not depend on the threads. Where it would be too short, one thread or one lane group takes all the
 * steps in order, which is as repeatable. */
static void choose_sync_batch(train_job *job, device *on) {
    const double fitting =
        max_numbers_in_a_sync_batch / ((double)rows_in_a_sample(job) * (job->width + numbers_beside_a_row));
    const double cached = fmax(min_cached_sync_batch, cached_numbers / rows_in_a_sample(job) / job->width);
    const double on_cpu = job->width < long_row ? max_cpu_sync_batch : fmin(max_cpu_sync_batch, cached);
    const double max = fmin(fmin(on->settings.in_flight, fitting), on->is_gpu ? max_gpu_sync_batch : on_cpu);
    const double sync_batch =
        exp2(floor(log2(fmax(1, job->relations.maps ? fmin(max, job->relations.period) : max))));
    const double min = on->is_gpu              ? 2
                       : job->width < long_row ? min_cpu_sync_batch
                                               : min_cpu_sync_batch_of_long_rows;
    on->settings.in_flight = (uint32_t)sync_batch;
    job->sync_batch = sync_batch >= min ? (uint32_t)sync_batch : 0;
    if (!on->is_gpu)
        on->settings.threads =
            (uint32_t)fmin(on->settings.threads, fmax(1, (double)job->sync_batch / STEP_ALIGNMENT));
}

void set_concurrency(train_state *state, uint32_t nodes) {
    const gembed_train_options *options = &state->plan.options;
    device_settings *settings = &state->on.settings;
    settings->in_flight = options->in_flight == GEMBED_DEFAULT
                              ? default_in_flight(&state->plan, nodes, state->on.is_gpu, state->in_parts)
                              : (uint32_t)options->in_flight;
    settings->threads = state->threads;
    if (options->threads == GEMBED_DEFAULT) {
        /* On a small graph, threads would spend their time taking rows from each other's caches. */
        const uint32_t useful = 1 + nodes / 2048;
        settings->threads = (uint32_t)fmin(settings->threads, fmin(useful, settings->in_flight));
    }
    if (options->deterministic) choose_sync_batch(&state->plan.job, &state->on);
}

const char *obstacle_to_parts(const gembed_train_options *options) {
    if (options->precision == GEMBED_PRECISION_BF16) return "--precision bf16";
    if (options->fixed_samples) return "--samples";
    if (options->window > 1) return "--window";
    if (!isnan(options->p) && options->p != 1) return "--p";
    if (!isnan(options->q) && options->q != 1) return "--q";
    if (options->noise_positive > 0) return "--noise-pos";
    return options->noise_negative > 0 ? "--noise-neg" : NULL;
}

static train_footprint whole_footprint(const train_state *state) {
    const train_plan *plan = &state->plan;
    const train_memory memory = {.tables = node_tables_of(&plan->job, plan->options.context)};
    return state->on.backend->train_bytes(&state->on.settings, &plan->job, &memory);
}

double placement_model_bytes(const train_state *state) {
    const train_plan *plan = &state->plan;
    const name_table *names = state->names;
    const node_tables tables = node_tables_of(&plan->job, plan->options.context);
    double row = 0;
    for (int table = 0; table < NODE_TABLES; table++) row += (double)tables.row_bytes[table];
    const double text = (double)names->offsets[names->count] + (double)names->count * sizeof(uint64_t);
    const double maps = (double)plan->job.relations.maps *
                        (double)(map_record_floats(plan->job.width) + map_numbers(plan->job.width));
    return maps * sizeof(float) +
           (names->count * row + text + (double)names->slot_count * sizeof(uint64_t)) /
               state->comm->place.size +
           text;
}

double placement_whole_bytes(const train_state *state) {
    const train_plan *plan = &state->plan;
    const table_sizes tables = sampling_tables_bytes(plan->size, 0, &plan->options);
    const uint64_t trainer = whole_footprint(state).on_host;
    return placement_model_bytes(state) + tables.built + fmax(tables.scratch, (double)trainer);
}

gembed_status placement_check_host(const train_state *state, double needed, gembed_error *err) {
    const uint64_t available = memory_available_to_each(state->comm->place.local_size);
    if (needed <= (double)available) return GEMBED_OK;
    return memory_shortfall("training", needed, available, "memory",
                            "use a smaller --dim, or more machines with --mpi", err);
}

static bool cap_is_given(const train_state *state) {
    return state->cap > 0 && state->cap == state->plan.options.memory;
}

gembed_status placement_past_cap(const train_state *state, const char *job, double needed,
                                 gembed_error *err) {
    const bool given = cap_is_given(state), gpu = state->on.is_gpu;
    const char *advice = gpu ? "use --device cpu or a smaller --dim" : "use a smaller --dim";
    const gembed_status status = memory_shortfall(job, needed, state->cap, gpu ? "GPU memory" : "memory",
                                                  given ? "give more --memory" : advice, err);
    return given ? GEMBED_ERROR_ARGUMENT : status;
}

/* On the CPU, parts spare the padded copy of the rows and most of the tables, and cost a copy of the arcs. */
static uint64_t cap_of_cpu(const train_state *state) {
    const double available = (double)memory_available(), whole = placement_whole_bytes(state);
    const double in_parts =
        placement_model_bytes(state) + 20.0 * (double)state->plan.size.arcs + 32.0 * state->plan.size.nodes;
    return whole > available && in_parts < available ? (uint64_t)((available - in_parts) / 4) : UINT64_MAX;
}

/* Numbers cannot tell, since a batch system may show each rank its own card as the first. */
static gembed_status share_the_card(train_state *state, gembed_error *err) {
    gpu_state card = {0};
    gembed_status status = state->on.backend->inspect(&state->on.settings, &card, err);
    uint64_t own = card.id, cards[GEMBED_MAX_RANKS] = {0}, sharers = 0;
    if (status == GEMBED_OK) status = comm_allgather(state->comm, &own, sizeof own, cards, err);
    for (uint32_t rank = 0; status == GEMBED_OK && rank < state->comm->place.size; rank++)
        sharers += cards[rank] == own;
    if (sharers < 2) return status;
    monitor_note(state->monitor, "warning: %u ranks share %s, and its memory", (unsigned)sharers,
                 state->on.info.name);
    state->cap /= sharers;
    return GEMBED_OK;
}

static gembed_status find_cap(train_state *state, gembed_error *err) {
    const device *on = &state->on;
    gembed_status status = GEMBED_OK;
    if (on->is_gpu) {
        status = device_free_memory(on, &state->cap, err);
        state->cap -= (uint64_t)fmin(max_spare_bytes, spare_share * (double)state->cap);
        if (status == GEMBED_OK && state->comm->place.size > 1) status = share_the_card(state, err);
    } else {
        state->cap = state->comm->place.size == 1 ? cap_of_cpu(state) : UINT64_MAX;
    }
    const uint64_t given = state->plan.options.memory;
    if (given && given < state->cap) state->cap = given;
    return status;
}

static gembed_status choose_device(train_state *state, gembed_error *err) {
    const gembed_train_options *options = &state->plan.options;
    const comm_place place = state->comm->place;
    const gembed_status status =
        device_choose_nth(options->device, place.local_rank, options->threads, gains_from_gpu(&state->plan),
                          state->monitor, &state->on, err);
    if (status != GEMBED_OK) return status;
    state->threads = state->on.settings.threads;
    /* Ranks that are not bound see every core. */
    if (options->threads == GEMBED_DEFAULT && place.local_size > 1)
        state->threads =
            (uint32_t)fmax(1, fmin(state->threads, (double)sysconf(_SC_NPROCESSORS_ONLN) / place.local_size));
    return comm_same(state->comm, state->on.is_gpu, "kind of device; name one with --device", err);
}

gembed_status place_job(train_state *state, const char *obstacle, gembed_error *err) {
    const train_plan *plan = &state->plan;
    const uint32_t ranks = state->comm->place.size;
    if (ranks > 1 && plan->size.nodes < 2 * ranks * ranks)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "%u ranks need a graph of %u nodes or more; start fewer",
                       ranks, 2 * ranks * ranks);
    gembed_status status = choose_device(state, err);
    if (status == GEMBED_OK) set_concurrency(state, plan->size.nodes);
    if (status == GEMBED_OK) status = find_cap(state, err);
    if (status != GEMBED_OK) return status;
    const table_sizes tables = sampling_tables_bytes(plan->size, 0, &plan->options);
    const uint64_t needed = whole_footprint(state).resident + (uint64_t)(tables.built + tables.borrowed);
    state->in_parts = ranks > 1 || needed > state->cap;
    if (!state->in_parts || !obstacle) return GEMBED_OK;
    state->in_parts = false;
    if (!state->on.is_gpu && !cap_is_given(state))
        return GEMBED_OK; /* the check of the host's memory decides */
    gembed_error job;
    error_set(&job, "%s does not work in parts, and training whole", obstacle);
    return placement_past_cap(state, job.message, (double)needed, err);
}
