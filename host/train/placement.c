#include "train/placement.h"

#include <math.h>
#include <unistd.h>

#include "backend/backend.h"
#include "base/error.h"
#include "base/memory_limit.h"
#include "base/monitor.h"
#include "train/tables.h"

/* A shorter wave has nothing to share among threads, and a longer one no longer fits their caches. */
static const double least_cpu_wave = 2 * STEP_ALIGNMENT, most_cpu_wave = 8192, most_gpu_wave = 65536;
/* Long rows make a wave cost so much more that a few threads would not make up for it. */
static const double long_row = 64, least_cpu_wave_of_long_rows = 512;
static const double most_numbers_in_a_wave = 0x1p25, numbers_beside_a_row = 16;
/* Of a GPU's free memory, what the driver may want for rounding up and for itself. */
static const double spare_share = 1.0 / 32, most_spare_bytes = 0x1p28;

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
static void choose_wave(train_job *job, device *on) {
    const double fitting =
        most_numbers_in_a_wave / ((double)rows_in_a_sample(job) * (job->width + numbers_beside_a_row));
    const double most =
        fmin(fmin(on->settings.in_flight, fitting), on->is_gpu ? most_gpu_wave : most_cpu_wave);
    const double wave = exp2(floor(log2(fmax(1, most))));
    const double least = on->is_gpu              ? 2
                         : job->width < long_row ? least_cpu_wave
                                                 : least_cpu_wave_of_long_rows;
    on->settings.in_flight = (uint32_t)wave;
    job->wave = wave >= least ? (uint32_t)wave : 0;
    if (!on->is_gpu)
        on->settings.threads =
            (uint32_t)fmin(on->settings.threads, fmax(1, (double)job->wave / STEP_ALIGNMENT));
}

void set_concurrency(train_course *course, uint32_t nodes) {
    const gembed_train_options *options = &course->plan.options;
    device_settings *settings = &course->on.settings;
    settings->in_flight = options->in_flight == GEMBED_DEFAULT
                              ? default_in_flight(&course->plan, nodes, course->on.is_gpu, course->in_parts)
                              : (uint32_t)options->in_flight;
    settings->threads = course->threads;
    if (options->threads == GEMBED_DEFAULT) {
        /* On a small graph, threads would spend their time taking rows from each other's caches. */
        const uint32_t useful = 1 + nodes / 2048;
        settings->threads = (uint32_t)fmin(settings->threads, fmin(useful, settings->in_flight));
    }
    if (options->deterministic) choose_wave(&course->plan.job, &course->on);
}

const char *obstacle_to_parts(const gembed_train_options *options) {
    if (options->fixed_samples) return "--samples";
    if (options->window > 1) return "--window";
    if (!isnan(options->p) && options->p != 1) return "--p";
    if (!isnan(options->q) && options->q != 1) return "--q";
    if (options->noise_positive > 0) return "--noise-pos";
    return options->noise_negative > 0 ? "--noise-neg" : NULL;
}

static train_footprint whole_footprint(const train_course *course) {
    const train_plan *plan = &course->plan;
    const train_memory memory = {.tables = node_tables_of(&plan->job, plan->options.context)};
    return course->on.backend->train_bytes(&course->on.settings, &plan->job, &memory);
}

double placement_model_bytes(const train_course *course) {
    const train_plan *plan = &course->plan;
    const name_table *names = course->names;
    const node_tables tables = node_tables_of(&plan->job, plan->options.context);
    double row = 0;
    for (int table = 0; table < NODE_TABLES; table++) row += (double)tables.row_bytes[table];
    const double text = (double)names->offsets[names->count] + (double)names->count * sizeof(uint64_t);
    return (names->count * row + text + (double)names->slot_count * sizeof(uint64_t)) /
               course->team->place.size +
           text;
}

double placement_whole_bytes(const train_course *course) {
    const train_plan *plan = &course->plan;
    const table_sizes tables = sampling_tables_bytes(plan->size, 0, &plan->options);
    const uint64_t trainer = whole_footprint(course).on_host;
    return placement_model_bytes(course) + tables.built + fmax(tables.scratch, (double)trainer);
}

gembed_status placement_check_host(const train_course *course, double needed, gembed_error *err) {
    const uint64_t available = memory_available_to_each(course->team->place.local_size);
    if (needed <= (double)available) return GEMBED_OK;
    return memory_shortfall("training", needed, available, "memory",
                            "use a smaller --dim, or more machines with --mpi", err);
}

static bool cap_is_given(const train_course *course) {
    return course->cap > 0 && course->cap == course->plan.options.memory;
}

gembed_status placement_past_cap(const train_course *course, const char *job, double needed,
                                 gembed_error *err) {
    const bool given = cap_is_given(course), gpu = course->on.is_gpu;
    const char *advice = gpu ? "use --device cpu or a smaller --dim" : "use a smaller --dim";
    const gembed_status status = memory_shortfall(job, needed, course->cap, gpu ? "GPU memory" : "memory",
                                                  given ? "give more --memory" : advice, err);
    return given ? GEMBED_ERROR_ARGUMENT : status;
}

/* On the CPU, parts spare the padded copy of the rows and most of the tables, and cost a copy of the arcs. */
static uint64_t cap_of_cpu(const train_course *course) {
    const double available = (double)memory_available(), whole = placement_whole_bytes(course);
    const double in_parts = placement_model_bytes(course) + 20.0 * (double)course->plan.size.arcs +
                            32.0 * course->plan.size.nodes;
    return whole > available && in_parts < available ? (uint64_t)((available - in_parts) / 4) : UINT64_MAX;
}

/* Numbers cannot tell, since a batch system may show each rank its own card as the first. */
static gembed_status share_the_card(train_course *course, gembed_error *err) {
    gpu_state card = {0};
    gembed_status status = course->on.backend->inspect(&course->on.settings, &card, err);
    uint64_t own = card.id, cards[GEMBED_MAX_RANKS] = {0}, sharers = 0;
    if (status == GEMBED_OK) status = team_share(course->team, &own, sizeof own, cards, err);
    for (uint32_t rank = 0; status == GEMBED_OK && rank < course->team->place.size; rank++)
        sharers += cards[rank] == own;
    if (sharers < 2) return status;
    monitor_note(course->monitor, "warning: %u ranks share %s, and its memory", (unsigned)sharers,
                 course->on.info.name);
    course->cap /= sharers;
    return GEMBED_OK;
}

static gembed_status find_cap(train_course *course, gembed_error *err) {
    const device *on = &course->on;
    gembed_status status = GEMBED_OK;
    if (on->is_gpu) {
        status = device_free_memory(on, &course->cap, err);
        course->cap -= (uint64_t)fmin(most_spare_bytes, spare_share * (double)course->cap);
        if (status == GEMBED_OK && course->team->place.size > 1) status = share_the_card(course, err);
    } else {
        course->cap = course->team->place.size == 1 ? cap_of_cpu(course) : UINT64_MAX;
    }
    const uint64_t given = course->plan.options.memory;
    if (given && given < course->cap) course->cap = given;
    return status;
}

static gembed_status choose_device(train_course *course, gembed_error *err) {
    const gembed_train_options *options = &course->plan.options;
    const team_place place = course->team->place;
    const gembed_status status =
        device_choose_nth(options->device, place.local_rank, options->threads, gains_from_gpu(&course->plan),
                          course->monitor, &course->on, err);
    if (status != GEMBED_OK) return status;
    course->threads = course->on.settings.threads;
    /* Ranks that are not bound see every core. */
    if (options->threads == GEMBED_DEFAULT && place.local_size > 1)
        course->threads = (uint32_t)fmax(
            1, fmin(course->threads, (double)sysconf(_SC_NPROCESSORS_ONLN) / place.local_size));
    return team_same(course->team, course->on.is_gpu, "kind of device; name one with --device", err);
}

gembed_status place_job(train_course *course, const char *obstacle, gembed_error *err) {
    const train_plan *plan = &course->plan;
    const uint32_t ranks = course->team->place.size;
    if (ranks > 1 && plan->size.nodes < 2 * ranks * ranks)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "%u ranks need a graph of %u nodes or more; start fewer",
                       ranks, 2 * ranks * ranks);
    gembed_status status = choose_device(course, err);
    if (status == GEMBED_OK) set_concurrency(course, plan->size.nodes);
    if (status == GEMBED_OK) status = find_cap(course, err);
    if (status != GEMBED_OK) return status;
    const table_sizes tables = sampling_tables_bytes(plan->size, 0, &plan->options);
    const uint64_t needed = whole_footprint(course).resident + (uint64_t)(tables.built + tables.borrowed);
    course->in_parts = ranks > 1 || needed > course->cap;
    if (!course->in_parts || !obstacle) return GEMBED_OK;
    course->in_parts = false;
    if (!course->on.is_gpu && !cap_is_given(course))
        return GEMBED_OK; /* the check of the host's memory decides */
    gembed_error job;
    error_set(&job, "%s does not work in parts, and training whole", obstacle);
    return placement_past_cap(course, job.message, (double)needed, err);
}
