/* The edges of an ontology, from each term in use to its parents. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "data/display_names.h"
#include "read/edge_reader.h"
#include "read/obo.h"

enum { LISTED_RELATIONSHIPS = 12 };

typedef struct {
    uint64_t count;
    edge_ends first;
} odd_edges;

static void count_odd(odd_edges *odd, edge_ends ends) {
    if (odd->count++ == 0) odd->first = ends;
}

/* The file's relationships that are edges, or those that are not. */
static summary list_relationships(const ontology *terms, bool wanted) {
    summary list = {""};
    uint64_t count = 0;
    for (uint32_t kind = 0; kind < terms->relationships.count; kind++) {
        const table_field name = text_field(name_table_name(&terms->relationships, kind));
        if (!field_is_one_of(name, "is_a") && wants_relationship(terms, name) == wanted &&
            count++ < LISTED_RELATIONSHIPS)
            summary_add(&list, "%.*s", SHOW_FIELD(name));
    }
    if (count > LISTED_RELATIONSHIPS)
        summary_add(&list, "and %" PRIu64 " more", count - LISTED_RELATIONSHIPS);
    return list;
}

static gembed_status add_term(edge_reader *reader, const name_table *terms, uint32_t term, uint32_t *nodes,
                              gembed_error *err) {
    if (nodes[term] != UNKNOWN_NAME) return GEMBED_OK;
    if (reader->names.count == MAX_NODES)
        return FAILURE(err, GEMBED_ERROR_INPUT, "%s: more than the limit of 2,147,483,647 nodes",
                       reader->table.text.bytes.name);
    const gembed_status status = name_table_intern(&reader->names, name_table_name(terms, term),
                                                   name_table_length(terms, term), &nodes[term], err);
    return status == GEMBED_OK ? display_name_take(&reader->names, nodes[term], terms, term, err) : status;
}

static void warn_of_odd(const edge_reader *reader, const name_table *terms, odd_edges odd, const char *kind,
                        const char *fate) {
    if (odd.count > 0)
        monitor_note(reader->table.monitor,
                     "warning: %s: \"%.60s\" has the %s parent \"%.60s\" (%" PRIu64 " such in all); %s",
                     reader->table.text.bytes.name, name_table_name(terms, odd.first.source), kind,
                     name_table_name(terms, odd.first.target), odd.count, fate);
}

static gembed_status add_edge(edge_reader *reader, const ontology *terms, uint64_t edge, edge_ends ends,
                              gembed_error *err) {
    if (!terms->typed) return edge_list_add(&reader->edges, ends.source, ends.target, err);
    const char *name = name_table_name(&terms->relationships, terms->edges.relations[edge]);
    uint32_t relation = 0;
    const gembed_status status = intern_relation(reader, text_field(name), &relation, err);
    return status == GEMBED_OK ? edge_list_add_triple(&reader->edges, ends, relation, err) : status;
}

static gembed_status add_edges(edge_reader *reader, const ontology *terms, uint32_t *nodes,
                               gembed_error *err) {
    odd_edges to_obsolete = {0}, to_undeclared = {0};
    for (uint64_t edge = 0; edge < terms->edges.count; edge++) {
        const edge_ends ends = terms->edges.ends[edge];
        if (terms->states[ends.source] == TERM_OBSOLETE) continue;
        if (terms->states[ends.target] == TERM_OBSOLETE) {
            count_odd(&to_obsolete, ends);
            continue;
        }
        if (terms->states[ends.target] == TERM_UNDECLARED) count_odd(&to_undeclared, ends);
        gembed_status status = add_term(reader, &terms->terms, ends.target, nodes, err);
        if (status == GEMBED_OK)
            status = add_edge(reader, terms, edge, (edge_ends){nodes[ends.source], nodes[ends.target]}, err);
        if (status != GEMBED_OK) return status;
    }
    warn_of_odd(reader, &terms->terms, to_obsolete, "obsolete", "such edges are dropped");
    warn_of_odd(reader, &terms->terms, to_undeclared, "undeclared",
                "a parent with no [Term] in the file is kept as a node");
    return GEMBED_OK;
}

static gembed_status add_ontology(edge_reader *reader, const ontology *terms, gembed_error *err) {
    uint32_t *nodes = allocate(terms->terms.count, sizeof *nodes);
    gembed_status status = nodes ? GEMBED_OK : OUT_OF_MEMORY(err, "the terms");
    uint64_t counts[TERM_OBSOLETE + 1] = {0};
    for (uint32_t term = 0; term < terms->terms.count && status == GEMBED_OK; term++) {
        nodes[term] = UNKNOWN_NAME;
        counts[terms->states[term]]++;
        if (terms->states[term] == TERM_LIVE) status = add_term(reader, &terms->terms, term, nodes, err);
    }
    if (status == GEMBED_OK) status = add_edges(reader, terms, nodes, err);
    free(nodes);
    const summary taken = list_relationships(terms, true), others = list_relationships(terms, false);
    summary_add(&reader->account, "OBO");
    summary_count(&reader->account, counts[TERM_LIVE], "term", "read");
    summary_count(&reader->account, counts[TERM_OBSOLETE], "obsolete term", "skipped");
    summary_add(&reader->account, "edges from child to parent by is_a%s%s", *taken.text ? ", " : "",
                taken.text);
    if (status == GEMBED_OK && *others.text)
        monitor_note(reader->table.monitor, "%s: --relationships can add the file's other links: %s",
                     reader->table.text.bytes.name, others.text);
    return status;
}

gembed_status read_obo_file(edge_reader *reader, gembed_error *err) {
    const gembed_read_options *options = reader->options;
    ontology terms = {.wanted =
                          options->relationships ? options->relationships : options->default_relationships,
                      .typed = options->relations};
    reader->has_ontology = true;
    gembed_status status = ontology_read(&terms, &reader->table.text, err);
    if (status == GEMBED_OK) status = add_ontology(reader, &terms, err);
    for (uint32_t kind = 0, number = 0; kind < terms.relationships.count && status == GEMBED_OK; kind++)
        status = name_table_intern(&reader->relationships, name_table_name(&terms.relationships, kind),
                                   name_table_length(&terms.relationships, kind), &number, err);
    ontology_free(&terms);
    return status;
}

gembed_status check_relationships_found(const edge_reader *reader, const char *label, gembed_error *err) {
    const char *list = reader->options->relationships;
    for (table_field item; take_relationship(&list, &item);) {
        if (!reader->has_ontology)
            return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--relationships is for OBO files, and %s is none",
                           label);
        if (field_is_one_of(item, "is_a") ||
            name_table_find(&reader->relationships, item.text, item.length) >= 0)
            continue;
        const summary found = list_relationships(&(ontology){.relationships = reader->relationships}, false);
        return FAILURE(err, GEMBED_ERROR_INPUT, "%s: --relationships: no term has \"%.*s\"; there is %s",
                       label, SHOW_FIELD(item), *found.text ? found.text : "only is_a");
    }
    return GEMBED_OK;
}
