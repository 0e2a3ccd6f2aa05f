#include "methods/sgd/relation_fit.h"

#include <stdlib.h>

#include "base/error.h"
#include "model/relations.h"

enum { AVERAGED_AT_ONCE = 1 << 16 };

/* Each pair of coordinates starts as a rotation by a random angle, and the map back as its inverse. From the
 * identity, a map would never learn a symmetric relation. */
static void start_maps(const gembed_model *model, uint32_t relation) {
    const size_t width = model->width;
    float *there = model_map(model, map_of(relation, GEMBED_TAILS)),
          *back = model_map(model, map_of(relation, GEMBED_HEADS));
    for (size_t i = 0; i < width; i++) {
        const bool turns = (i ^ 1) < width && !(i < 2 && curves_negatively(model->options.space));
        const random_block random = philox(model->options.seed, STREAM_MAPS, relation, (uint32_t)i / 2);
        const double angle = turns ? 2 * M_PI * (double)random_fraction(random.word[0]) : 0;
        there[MAP_SCALES * width + i] = back[MAP_SCALES * width + i] = (float)cos(angle);
        if (!turns) continue;
        there[MAP_CROSSINGS * width + i] = (float)(i % 2 ? sin(angle) : -sin(angle));
        back[MAP_CROSSINGS * width + i] = -there[MAP_CROSSINGS * width + i];
    }
}

static void copy_maps(const relation_fit *fit, const gembed_model *model, bool to_model) {
    const uint32_t width = model->width;
    for (uint32_t map = 0; map < 2 * model->relations.count; map++) {
        for (size_t row = 0; row < MAP_ROWS; row++) {
            float *padded = fit->records + map * map_record_floats(width) + row * map_stride(width),
                  *plain = model_map(model, map) + row * width;
            memcpy(to_model ? plain : padded, to_model ? padded : plain, width * sizeof(float));
        }
    }
}

gembed_status relations_start(const gembed_graph *graph, const gembed_model *earlier, gembed_model *model,
                              gembed_error *err) {
    const uint32_t known = earlier ? earlier->relations.count : 0;
    if (!graph->info.relations) return GEMBED_OK;
    const gembed_status status = model_add_relations(model, &graph->triples.relations, err);
    if (status != GEMBED_OK) return status;
    if (earlier)
        memcpy(model->maps, earlier->maps, (size_t)2 * known * MAP_ROWS * model->width * sizeof(float));
    for (uint32_t relation = known; relation < model->relations.count; relation++)
        start_maps(model, relation);
    return GEMBED_OK;
}

gembed_status relation_fit_open(relation_fit *fit, const gembed_graph *graph, const gembed_model *model,
                                gembed_error *err) {
    if (!model->maps) return GEMBED_OK;
    fit->count = (size_t)2 * model->relations.count * map_record_floats(model->width);
    fit->records = allocate_table(fit->count, sizeof *fit->records);
    fit->sizes = graph->triples.sizes;
    if (!fit->records) return OUT_OF_MEMORY(err, "the relations");
    copy_maps(fit, model, false);
    return GEMBED_OK;
}

bool lacks_earlier_triples(const gembed_graph *graph, const gembed_model *earlier) {
    return earlier && earlier->info.relations && 2 * graph->info.edges < model_edges_seen(earlier);
}

void relations_cap_new_biases(const gembed_model *earlier, gembed_model *model) {
    double mean = 0;
    for (uint32_t node = 0; node < earlier->names.count; node++)
        mean += (double)earlier->biases[node] / earlier->names.count;
    for (uint32_t node = earlier->names.count; node < model->names.count; node++)
        model->biases[node] = fminf(model->biases[node], (float)mean);
}

void relation_fit_store(const relation_fit *fit, gembed_model *model) {
    if (fit->records) copy_maps(fit, model, true);
}

gembed_status relation_fit_average(const relation_fit *fit, comm *ranks, gembed_error *err) {
    if (ranks->place.size == 1 || !fit->records) return GEMBED_OK;
    double *sums = allocate(AVERAGED_AT_ONCE, sizeof *sums);
    gembed_status status = sums ? GEMBED_OK : OUT_OF_MEMORY(err, "the relations");
    for (size_t first = 0; status == GEMBED_OK && first < fit->count; first += AVERAGED_AT_ONCE) {
        const size_t count = fit->count - first < AVERAGED_AT_ONCE ? fit->count - first : AVERAGED_AT_ONCE;
        for (size_t i = 0; i < count; i++) sums[i] = (double)fit->records[first + i];
        status = comm_sum(ranks, sums, count, err);
        for (size_t i = 0; i < count; i++) fit->records[first + i] = (float)(sums[i] / ranks->place.size);
    }
    free(sums);
    return status;
}

void relation_fit_free(relation_fit *fit) {
    free(fit->records);
    *fit = (relation_fit){0};
}
