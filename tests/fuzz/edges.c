/* Edge lists in every format, lists of pairs, and lists of names. */
#include <math.h>
#include <stdlib.h>

#include "data/triples.h"
#include "harness.h"
#include "read/edge_reader.h"
#include "read/graph_read.h"

enum { AS_GRAPH, AS_PAIRS, AS_NAMES, IN_PIECES, USES, ROWS_BEFORE_PIECES = 256 };

/* A size line may declare as many nodes as fit in memory, so the linker puts a tiny machine in its place. */
uint64_t tiny_memory_limit(void) __asm__("__wrap_memory_limit");
uint64_t tiny_memory_limit(void) {
    return 64 << 10;
}

static void check_arc(const gembed_graph *graph, uint32_t source, uint64_t arc) {
    const adjacency *arcs = &graph->arcs;
    const uint32_t target = arcs->targets[arc];
    REQUIRE(target != source && (!arcs->weights || (isfinite(arcs->weights[arc]) && arcs->weights[arc] > 0)));
    if (graph->info.directed) return;
    const uint32_t *back = bsearch(&source, arcs->targets + arcs->offsets[target],
                                   adjacency_degree(arcs, target), sizeof source, compare_nodes);
    REQUIRE(back && (!arcs->weights || arcs->weights[back - arcs->targets] == arcs->weights[arc]));
}

static void check_triples(const gembed_graph *graph) {
    uint64_t count = 0;
    check_names(&graph->triples.relations, "\t\r\n");
    for (listed_edge triple = {.graph = graph}; listed_edge_next(&triple); count++) {
        const answer_list heads = answers_of(graph, triple.ends.target, 2 * triple.relation + 1);
        REQUIRE(triple.relation < graph->info.relations &&
                bsearch(&triple.ends.source, heads.nodes, heads.count, sizeof *heads.nodes, compare_nodes));
    }
    REQUIRE(count == graph->info.edges);
}

static void check_graph(const gembed_graph *graph, uint32_t *digest) {
    const adjacency *arcs = &graph->arcs;
    const uint64_t count = adjacency_arc_count(arcs);
    REQUIRE(graph->info.nodes == graph->names.count && arcs->node_count == graph->names.count);
    REQUIRE(graph->info.relations || count == graph->info.edges * (graph->info.directed ? 1 : 2));
    if (graph->info.relations) check_triples(graph);
    REQUIRE(graph->info.total_weight <= MAX_TOTAL_WEIGHT);
    check_names(&graph->names, "\t\r\n");
    check_rows(arcs, arcs->node_count);
    for (uint32_t node = 0; node < arcs->node_count; node++)
        for (uint64_t arc = arcs->offsets[node]; arc < arcs->offsets[node + 1]; arc++)
            check_arc(graph, node, arc);
    digest_names(digest, &graph->names);
    digest_add(digest, arcs->offsets, (arcs->node_count + 1) * sizeof *arcs->offsets);
    digest_add(digest, arcs->targets, count * sizeof *arcs->targets);
    digest_add(digest, arcs->weights, count * sizeof *arcs->weights);
}

/* These two return a digest of the notes and of the graph or the error. */
static uint32_t read_graph(const text_input *input, bool gzipped) {
    const scratch_path path = write_scratch("edges", input->content, gzipped);
    uint32_t digest = 0;
    const gembed_monitor monitor = checking_monitor(&digest);
    gembed_graph *graph = NULL;
    gembed_error err = {""};
    const gembed_status status = gembed_graph_read(path.text, &input->options, &monitor, &graph, &err);
    if (accepted(status, graph, &err)) {
        REQUIRE(graph->info.edges > 0);
        check_graph(graph, &digest);
    } else {
        digest_add(&digest, err.message, strlen(err.message));
    }
    gembed_graph_free(graph);
    return digest;
}

static uint32_t read_table(const char *path, const gembed_read_options *options, uint32_t threads,
                           size_t piece_bytes) {
    uint32_t digest = 0;
    const gembed_monitor monitor = checking_monitor(&digest);
    edge_reader reader = {.options = options, .work = work_on((int32_t)threads), .piece_bytes = piece_bytes};
    gembed_graph *graph = NULL;
    gembed_error err = {""};
    gembed_status status = table_open(&reader.table, path, options->encoding, &monitor, &err);
    if (status == GEMBED_OK) status = read_edge_table(&reader, &err);
    if (status == GEMBED_OK) status = table_finish(&reader.table, &err);
    if (status == GEMBED_OK && reader.edges.count > 0)
        status = graph_from_edges(&reader.names, &reader.edges, options->directed, &graph, &err);
    if (graph) check_graph(graph, &digest);
    const char *outcome = status == GEMBED_OK ? reader.account.text : err.message;
    digest_add(&digest, outcome, strlen(outcome));
    if (graph) digest_add(&digest, &reader.table.comment_lines, sizeof reader.table.comment_lines);
    gembed_graph_free(graph);
    edge_reader_close(&reader);
    return digest;
}

/* The first rows are always read one by one, so the second line is repeated until the rest lies past them. */
static void compare_pieces_with_one_pass(const text_input *input) {
    const uint8_t *start = input->content.data, *end = start + input->content.size;
    const uint8_t *first_end = memchr(start, '\n', input->content.size);
    const uint8_t *second_end = first_end ? memchr(first_end + 1, '\n', (size_t)(end - first_end - 1)) : NULL;
    if (!second_end || second_end - first_end > 40) return;
    const size_t line = (size_t)(second_end - first_end),
                 size = input->content.size + ROWS_BEFORE_PIECES * line;
    uint8_t *longer = malloc(size);
    REQUIRE(longer);
    uint8_t *at = mempcpy(longer, start, (size_t)(first_end - start));
    for (int row = 0; row < ROWS_BEFORE_PIECES; row++) at = mempcpy(at, first_end, line);
    memcpy(at, first_end, (size_t)(end - first_end));
    const scratch_path path = write_scratch("edges", (byte_span){longer, size}, input->gzipped);
    free(longer);
    const uint32_t in_one_pass = read_table(path.text, &input->options, 1, 0);
    const uint32_t in_pieces = read_table(path.text, &input->options, 2, 1 + input->variant / USES);
    REQUIRE(in_one_pass == in_pieces);
}

static void read_list(const text_input *input, bool paired) {
    const scratch_path path = write_scratch("list", input->content, input->gzipped);
    const gembed_monitor monitor = checking_monitor(NULL);
    gembed_name_list *list = NULL;
    gembed_error err = {""};
    const gembed_status status = (paired ? gembed_name_list_read_pairs : gembed_name_list_read)(
        path.text, &input->options, &monitor, &list, &err);
    if (!accepted(status, list, &err)) return;
    const uint64_t count = gembed_name_list_count(list);
    REQUIRE(count > 0 && !gembed_name_list_at(list, count));
    check_names(&list->names, "\t\r\n");
    for (uint64_t i = 0; i < count; i++) REQUIRE(*gembed_name_list_at(list, i));
    gembed_name_list_free(list);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const text_input input = choose_options(data, size);
    const int use = input.variant % USES;
    if (use == IN_PIECES) {
        compare_pieces_with_one_pass(&input);
    } else if (use != AS_GRAPH) {
        read_list(&input, use == AS_PAIRS);
    } else {
        const uint32_t plain = read_graph(&input, false);
        const bool may_be_gzip = input.content.size > 0 && input.content.data[0] == 0x1f;
        if (input.gzipped && !may_be_gzip) REQUIRE(read_graph(&input, true) == plain);
    }
    return 0;
}
