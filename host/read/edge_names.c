/* What only all the names together can settle: which are missing values, and which spell one id. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "data/display_names.h"
#include "read/edge_reader.h"
#include "read/lookalikes.h"

/* A file with this many of the spellings is a list of words. No program writes more than one or two. */
enum { SPELLINGS_OF_A_VOCABULARY = 3, MAX_MISSING = 32 };

typedef struct {
    uint32_t nodes[MAX_MISSING];
    uint64_t as_source[MAX_MISSING], as_target[MAX_MISSING];
    size_t count;
} missing_nodes;

static table_field bare_name(const name_table *names, uint32_t node) {
    const char *name = name_table_name(names, node);
    const size_t length = name_table_length(names, node), prefix = side_prefix_length(name, length);
    return (table_field){name + prefix, (uint32_t)(length - prefix), false};
}

static void find_name(const name_table *names, const char *name, missing_nodes *found) {
    for (graph_side which = SIDE_NONE; which <= SIDE_RIGHT; which++) {
        char whole[MAX_NAME_BYTES + 1];
        const int length = snprintf(whole, sizeof whole, "%s%s", side_prefix(which), name);
        const int64_t node = length < (int)sizeof whole ? name_table_find(names, whole, (size_t)length) : -1;
        if (node >= 0 && found->count < MAX_MISSING) found->nodes[found->count++] = (uint32_t)node;
    }
}

static missing_nodes find_missing(const edge_reader *reader) {
    missing_nodes found = {.count = 0};
    if (reader->options->missing) find_name(&reader->names, reader->options->missing, &found);
    for (size_t i = 0; !reader->options->missing && missing_spelling(i); i++)
        find_name(&reader->names, missing_spelling(i), &found);
    for (size_t i = 0; i < found.count; i++) {
        for (uint64_t edge = 0; edge < reader->edges.count; edge++) {
            found.as_source[i] += reader->edges.ends[edge].source == found.nodes[i];
            found.as_target[i] += reader->edges.ends[edge].target == found.nodes[i];
        }
    }
    return found;
}

/* Under a parent column, a name that is also a child is a node's: NA may be North America. */
static bool is_dropped(const edge_reader *reader, const missing_nodes *found, size_t i) {
    return reader->renames &&
           (reader->options->missing ||
            (reader->has_parent_column && found->as_source[i] == 0 && !reader->missing_value_is_root));
}

static gembed_status renumber(const edge_reader *reader, uint32_t *numbers, name_table *names,
                              gembed_error *err) {
    gembed_status status = GEMBED_OK;
    for (uint32_t node = 0; node < reader->names.count && status == GEMBED_OK; node++) {
        if (numbers[node] == UNKNOWN_NAME) continue;
        const char *name = name_table_name(&reader->names, node);
        const size_t length = name_table_length(&reader->names, node);
        char plain[INTEGER_ID_BYTES];
        const size_t plain_length = reader->options->integer_ids ? spell_as_integer(name, length, plain) : 0;
        status = name_table_intern(names, plain_length ? plain : name, plain_length ? plain_length : length,
                                   &numbers[node], err);
        if (status == GEMBED_OK) status = display_name_take(names, numbers[node], &reader->names, node, err);
    }
    return status;
}

static void renumber_edges(edge_reader *reader, const uint32_t *numbers) {
    edge_list *edges = &reader->edges;
    uint64_t kept = 0;
    for (uint64_t edge = 0; edge < edges->count; edge++) {
        const edge_ends ends = {numbers[edges->ends[edge].source], numbers[edges->ends[edge].target]};
        if (ends.source == UNKNOWN_NAME || ends.target == UNKNOWN_NAME) continue;
        if (edges->weights) edges->weights[kept] = edges->weights[edge];
        if (edges->relations) edges->relations[kept] = edges->relations[edge];
        edges->ends[kept++] = ends;
    }
    reader->roots += edges->count - kept;
    edges->count = kept;
}

static gembed_status rename_nodes(edge_reader *reader, const missing_nodes *found, summary *account,
                                  gembed_error *err) {
    uint32_t dropped = 0;
    for (size_t i = 0; i < found->count; i++) dropped += is_dropped(reader, found, i);
    if (dropped == 0 && !reader->options->integer_ids) return GEMBED_OK;
    uint32_t *numbers = allocate_zeroed(reader->names.count, sizeof *numbers);
    if (!numbers) return OUT_OF_MEMORY(err, "reading");
    for (size_t i = 0; i < found->count; i++)
        if (is_dropped(reader, found, i)) numbers[found->nodes[i]] = UNKNOWN_NAME;
    name_table names = {0};
    const gembed_status status = renumber(reader, numbers, &names, err);
    if (status == GEMBED_OK) {
        renumber_edges(reader, numbers);
        summary_count(account, reader->names.count - dropped - names.count, "other spelling",
                      "of an id merged");
    }
    name_table_free(&reader->names);
    reader->names = names;
    free(numbers);
    return status;
}

static void warn_of_missing(const edge_reader *reader, const missing_nodes *found, const char *label,
                            const gembed_monitor *monitor) {
    if (reader->options->missing ||
        (found->count >= SPELLINGS_OF_A_VOCABULARY && !reader->options->bipartite))
        return;
    for (size_t i = 0; i < found->count; i++) {
        if (reader->has_parent_column && reader->renames) continue;
        const table_field name = bare_name(&reader->names, found->nodes[i]);
        char rows[40] = "";
        if (!reader->ranks)
            snprintf(rows, sizeof rows, " (%" PRIu64 " in all)", found->as_source[i] + found->as_target[i]);
        monitor_note(
            monitor,
            "warning: %s: \"%.*s\" is read as a node, but looks like a missing value%s; pass --missing "
            "'%.*s' if it is one",
            label, SHOW_FIELD(name), rows, SHOW_FIELD(name));
    }
}

/* Ids that both columns use are what makes two kinds of node a fault. */
static gembed_status warn_of_two_kinds(const edge_reader *reader, const char *label,
                                       const gembed_monitor *monitor, gembed_error *err) {
    const table_field source = row_field(&reader->known.header, reader->known.columns.source),
                      target = row_field(&reader->known.header, reader->known.columns.target);
    if (reader->options->bipartite || reader->options->one_kind || !name_two_kinds(source, target))
        return GEMBED_OK;
    const edge_list *edges = &reader->edges;
    uint8_t *is_source = allocate_bits(reader->names.count);
    if (!is_source) return OUT_OF_MEMORY(err, "reading");
    for (uint64_t edge = 0; edge < edges->count; edge++)
        bit_set_if(is_source, edges->ends[edge].source, true);
    uint64_t edge = 0;
    while (edge < edges->count && !bit_is_set(is_source, edges->ends[edge].target)) edge++;
    free(is_source);
    if (edge < edges->count)
        monitor_note(monitor,
                     "warning: %s: \"%.*s\" and \"%.*s\" name two kinds of node, but an id in both, such as "
                     "\"%.60s\", is "
                     "read as one node; %s to keep them apart",
                     label, SHOW_FIELD(source), SHOW_FIELD(target),
                     name_table_name(&reader->names, edges->ends[edge].target),
                     reader->options->relations ? "give each kind a prefix" : "pass --bipartite");
    return GEMBED_OK;
}

gembed_status resolve_names(edge_reader *reader, const char *label, const gembed_monitor *monitor,
                            summary *account, gembed_error *err) {
    const missing_nodes found = find_missing(reader);
    warn_of_missing(reader, &found, label, monitor);
    warn_of_lookalikes(&reader->names, label,
                       reader->options->integer_ids ? NULL : "pass --integer-ids if they are one", monitor);
    gembed_status status = warn_of_two_kinds(reader, label, monitor, err);
    if (status == GEMBED_OK) status = rename_nodes(reader, &found, account, err);
    if (status != GEMBED_OK) return status;
    summary_count(account, reader->roots, reader->has_parent_column ? "root" : "row",
                  reader->has_parent_column ? "declared" : "with no edge");
    return GEMBED_OK;
}
