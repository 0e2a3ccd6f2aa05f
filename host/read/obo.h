/* The terms of an ontology in OBO 1.2 or 1.4, the flat format of the OBO Foundry. */
#ifndef GEMBED_READ_OBO_H
#define GEMBED_READ_OBO_H

#include "data/adjacency.h"
#include "data/names.h"
#include "text/row.h"
#include "text/text_source.h"

typedef enum { TERM_UNDECLARED, TERM_LIVE, TERM_OBSOLETE } term_state;

/* Start as zeroed, but for `wanted` and `typed`. */
typedef struct {
    const char *wanted; /* NULL, or the relationships that are edges, with commas between */
    bool typed;         /* the edges are triples, of `relationships`; all are wanted if none is named */
    name_table terms;   /* with their names as display names */
    uint8_t *states;    /* a term_state for each */
    size_t state_capacity;
    edge_list edges;          /* from child to parent, between terms in any state */
    name_table relationships; /* every kind that a term has */
} ontology;

/* By the first lines of an open file. */
bool is_obo_file(const text_source *text);

gembed_status ontology_read(ontology *self, text_source *text, gembed_error *err);
void ontology_free(ontology *self);

/* Takes the next item that is not blank off a list with commas between; false if none is left. */
bool take_relationship(const char **list, table_field *item);

bool wants_relationship(const ontology *self, table_field relationship);

#endif
