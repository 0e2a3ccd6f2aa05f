#include "tasks/links_holdout.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "common/random.h"

gembed_status hide_edges(const gembed_graph *graph, uint64_t max, uint64_t seed, uint32_t draw,
                         edge_division *parts, gembed_error *err) {
    const uint64_t edges = graph->info.edges;
    uint8_t *marks = allocate_bits(edges);
    if (!marks) return OUT_OF_MEMORY(err, "the held-out edges");
    uint64_t wanted = (uint64_t)fmin((double)max, ceil((double)edges / 10));
    for (uint64_t edge = 0; wanted > 0; edge++) { /* selection sampling: every subset is as likely */
        const random_block random = philox(seed, STREAM_SPLIT, edge, 1 + draw);
        const bool taken = random_below(join_words(random.word[0], random.word[1]), edges - edge) < wanted;
        bit_set_if(marks, edge, taken);
        wanted -= taken;
    }
    gembed_status status = graph_of_marked(graph, marks, false, &parts->kept, err);
    if (status == GEMBED_OK) status = graph_of_marked(graph, marks, true, &parts->hidden, err);
    if (status == GEMBED_OK) graph_copy_reading(parts->kept, graph);
    free(marks);
    return status;
}

gembed_status hide_calibration_edges(const gembed_graph *graph, uint64_t seed, edge_division *parts,
                                     gembed_error *err) {
    enum { MAX_CALIBRATION_EDGES = 5000 };
    return hide_edges(graph, MAX_CALIBRATION_EDGES, seed, 0, parts, err);
}

void edge_division_free(edge_division *parts) {
    gembed_graph_free(parts->kept);
    gembed_graph_free(parts->hidden);
    *parts = (edge_division){0};
}

gembed_status predictable_edges(const gembed_graph *graph, const gembed_graph *hidden, gembed_graph **edges,
                                gembed_error *err) {
    uint8_t *once = allocate_bits(graph->names.count), *twice = allocate_bits(graph->names.count);
    uint8_t *marks = allocate_bits(hidden->info.edges);
    gembed_status status = once && twice && marks ? GEMBED_OK : OUT_OF_MEMORY(err, "the held-out edges");
    for (listed_edge edge = {.graph = graph}; status == GEMBED_OK && listed_edge_next(&edge);)
        for (int end = 0; end < 2; end++) {
            const uint32_t node = end ? edge.ends.target : edge.ends.source;
            bit_set_if(twice, node, bit_is_set(once, node));
            bit_set_if(once, node, true);
        }
    for (listed_edge edge = {.graph = hidden}; status == GEMBED_OK && listed_edge_next(&edge);)
        bit_set_if(marks, edge.number,
                   bit_is_set(twice, edge.ends.source) && bit_is_set(twice, edge.ends.target));
    if (status == GEMBED_OK) status = graph_of_marked(hidden, marks, true, edges, err);
    free(once);
    free(twice);
    free(marks);
    return status;
}
