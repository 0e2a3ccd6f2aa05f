#include "model/relations.h"

#include "base/error.h"
#include "base/finite.h"
#include "common/triples.h"
#include "model/coordinates.h"
#include "model/node_names.h"

gembed_status model_add_relations(gembed_model *model, const name_table *relations, gembed_error *err) {
    model->maps = allocate_zeroed((size_t)2 * relations->count * MAP_ROWS, model->width * sizeof(float));
    model->info.relations = relations->count;
    return model->maps ? name_table_copy(relations, &model->relations, err)
                       : OUT_OF_MEMORY(err, "the relations");
}

static bool only_scales_heights(const float *map, size_t width) {
    return map[MAP_SCALES * width] > 0 && map[MAP_CROSSINGS * width] == 0 && map[MAP_SHIFTS * width] == 0;
}

bool relations_are_sound(const gembed_model *model) {
    for (uint32_t map = 0; map < 2 * model->relations.count; map++)
        if (!all_finite(model_map(model, map), (size_t)MAP_ROWS * model->width) ||
            (curves_negatively(model->options.space) &&
             !only_scales_heights(model_map(model, map), model->width)))
            return false;
    return !model->biases || all_finite(model->biases, model->names.count);
}

void model_mapped_row(const gembed_model *model, uint32_t map, uint32_t node, float *query) {
    const size_t width = model->width;
    const float *numbers = model_map(model, map), *row = model_row(model, node);
    for (size_t i = 0; i < width; i++)
        query[i] =
            map_coordinate(numbers[MAP_SCALES * width + i], numbers[MAP_CROSSINGS * width + i],
                           numbers[MAP_SHIFTS * width + i], row[i], (i ^ 1) < width ? row[i ^ 1] : 0.0f);
}

double model_answer_score(const gembed_model *model, const float *query, uint32_t node) {
    return (double)model->biases[node] -
           row_dissimilarity(model, query, model_row(model, node)) / model->options.temperature;
}

gembed_status model_refuse_relations(const gembed_model *model, const char *job, gembed_error *err) {
    if (!model->info.relations) return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_ARGUMENT, "%s does not work with a model of --relations", job);
}

gembed_status refuse_triples(const gembed_model *model, const gembed_graph *graph, const char *job,
                             gembed_error *err) {
    const gembed_status status = model_refuse_relations(model, job, err);
    return status == GEMBED_OK ? graph_refuse_relations(graph, job, err) : status;
}

gembed_status model_require_triples(const gembed_model *model, const gembed_graph *graph, gembed_error *err) {
    if (!model->info.relations)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "the model was trained without --relations");
    if (!graph || graph->info.relations) return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                   "the model has relations, and the edges were read without them");
}

const char *gembed_model_relation_name(const gembed_model *model, uint64_t relation) {
    return relation < model->relations.count ? name_table_name(&model->relations, (uint32_t)relation) : NULL;
}

int64_t gembed_model_find_relation(const gembed_model *model, const char *name) {
    return name_table_find(&model->relations, name, strlen(name));
}

gembed_status gembed_model_require_relation(const gembed_model *model, const char *name, uint64_t *relation,
                                            gembed_error *err) {
    const int64_t found = gembed_model_find_relation(model, name);
    *relation = (uint64_t)found;
    if (found >= 0) return GEMBED_OK;
    const gembed_status status = model_require_triples(model, NULL, err);
    if (status != GEMBED_OK) return status;
    for (uint32_t other = 0; other < model->relations.count; other++) { /* the last part of an IRI */
        const char *whole = name_table_name(&model->relations, other);
        const size_t length = strlen(whole), own = strlen(name);
        if (length > own && strchr("/#:", whole[length - own - 1]) && strcmp(whole + length - own, name) == 0)
            return FAILURE(err, GEMBED_ERROR_INPUT,
                           "the model has no relation \"%.200s\"; did you mean \"%.400s\"?", name, whole);
    }
    return refuse_unknown_name(&model->relations, "relation", name, err);
}

const float *gembed_model_relation_map(const gembed_model *model, uint64_t relation, gembed_triple_end end) {
    return relation < model->relations.count ? model_map(model, map_of(relation, end)) : NULL;
}

double gembed_model_bias(const gembed_model *model, uint64_t node) {
    return model->biases && node < model->names.count ? (double)model->biases[node] : (double)NAN;
}

double gembed_model_triple_score(const gembed_model *model, uint64_t head, uint64_t relation, uint64_t tail,
                                 gembed_triple_end end) {
    if (head >= model->names.count || tail >= model->names.count || relation >= model->relations.count)
        return (double)NAN;
    float query[GEMBED_MAX_DIM];
    model_mapped_row(model, map_of(relation, end), (uint32_t)(end == GEMBED_HEADS ? tail : head), query);
    return model_answer_score(model, query, (uint32_t)(end == GEMBED_HEADS ? head : tail));
}
