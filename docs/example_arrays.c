/* Embeds a small hierarchy that is held in arrays, and prints every node's vector. */
#include <gembed/gembed.h>
#include <stdio.h>

enum { NODES = 6, EDGES = 5, DIM = 2 };

int main(void) {
    const char *const names[NODES] = {"animal", "mammal", "bird", "cat", "dog", "owl"};
    const int64_t children[EDGES] = {1, 2, 3, 4, 5}, parents[EDGES] = {0, 0, 1, 1, 2};
    const gembed_graph_arrays arrays = {.struct_size = sizeof arrays,
                                        .edges = EDGES,
                                        .sources = children,
                                        .targets = parents,
                                        .nodes = NODES,
                                        .names = names,
                                        .closure = true};
    gembed_train_options options;
    gembed_train_options_init(&options, sizeof options);
    options.dim = DIM;

    gembed_graph *graph = NULL;
    gembed_model *model = NULL;
    gembed_error err;
    double points[NODES * DIM];

    gembed_status status = gembed_graph_from_arrays(&arrays, NULL, &graph, &err);
    if (status == GEMBED_OK) status = gembed_train(graph, &options, NULL, &model, NULL, &err);
    if (status == GEMBED_OK)
        status =
            gembed_model_vectors(model, GEMBED_COORDS_POINCARE, points, sizeof points / sizeof *points, &err);

    if (status == GEMBED_OK)
        for (size_t node = 0; node < NODES; node++)
            printf("%s %.17g %.17g\n", names[node], points[node * DIM], points[node * DIM + 1]);
    else
        fprintf(stderr, "%s\n", err.message);
    gembed_model_free(model);
    gembed_graph_free(graph);
    return status == GEMBED_OK ? 0 : 1;
}
