/* Tables of a node and a text: labels, and display names. */
#include "data/labels.h"

#include "data/graph.h"
#include "harness.h"

static void read_as_display_names(const char *path, const text_input *input) {
    static const char edges[] = "a,b\nann,bo\n1,2\n2,1\nK:1,K:2\n";
    const scratch_path graph_path =
        write_scratch("edges", (byte_span){(const uint8_t *)edges, sizeof edges - 1}, false);
    const gembed_read_options options = {sizeof options,
                                         .comment = input->options.comment,
                                         .threads = 1,
                                         .bipartite = input->options.bipartite,
                                         .integer_ids = input->options.integer_ids,
                                         .no_quotes = input->options.no_quotes,
                                         .names = path,
                                         .name_columns = input->options.columns};
    const gembed_monitor monitor = checking_monitor(NULL);
    gembed_graph *graph = NULL;
    gembed_error err = {""};
    const gembed_status status = gembed_graph_read(graph_path.text, &options, &monitor, &graph, &err);
    if (!accepted(status, graph, &err)) return;
    REQUIRE(graph->names.shown.count > 0);
    check_names(&graph->names, "\t\r\n");
    gembed_graph_free(graph);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const text_input input = choose_options(data, size);
    const scratch_path path = write_scratch("labels", input.content, input.gzipped);
    read_as_display_names(path.text, &input);
    const gembed_monitor monitor = checking_monitor(NULL);
    gembed_labels *labels = NULL;
    gembed_error err = {""};
    const gembed_status status = gembed_labels_read(path.text, &input.options, &monitor, &labels, &err);
    if (!accepted(status, labels, &err)) return 0;
    REQUIRE(labels->nodes.count > 0 && labels->labels_of.node_count == labels->nodes.count);
    check_names(&labels->nodes, "\t\r\n");
    check_names(&labels->labels, "\t\r\n");
    check_rows(&labels->labels_of, labels->labels.count);
    for (uint32_t node = 0; node < labels->nodes.count; node++)
        REQUIRE(adjacency_degree(&labels->labels_of, node) > 0);
    gembed_labels_free(labels);
    return 0;
}
