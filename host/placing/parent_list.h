/* A term's candidate parents, and the signals that the placer scores them by. Saved models depend on every
 * detail, and docs/reference/hierarchies.md lists them. */
#ifndef GEMBED_PLACING_PARENT_LIST_H
#define GEMBED_PLACING_PARENT_LIST_H

#include "gembed/search.h"
#include "placing/taxonomy.h"

enum { NEAREST_TEXTS = 100, MAX_PARENT_CANDIDATES = 512 };

#define NO_TERM UINT32_MAX
#define EVERY_PARENT (UINT32_MAX - 1)

typedef struct {
    const float *text;
    uint32_t term;   /* NO_TERM for one that the hierarchy lacks */
    uint32_t hidden; /* for an example, the parent that no signal may see, or EVERY_PARENT; else NO_TERM */
} placing_query;

typedef struct {
    uint32_t term;
    uint32_t place; /* that of the nearest text that proposed it, from 0 */
    float signals[PLACER_SIGNALS];
} parent_candidate;

/* A zeroed one is safe to close. */
typedef struct {
    const taxonomy *terms;
    placing_query query;
    placer_question question;
    uint32_t count;
    parent_candidate *candidates;
    uint32_t *places;         /* a 0 for each term, between calls */
    uint8_t *kinship;         /* of each term to the query */
    uint32_t *kin, kin_count; /* those that have any */
} parent_list;

/* False if memory runs out. */
bool parent_list_open(parent_list *self, const taxonomy *terms);
void parent_list_close(parent_list *self);

/* `nearest` are by the texts, and only the first NEAREST_TEXTS count. */
void parent_list_gather(parent_list *self, placing_query query, const gembed_neighbours *nearest);

/* Whether it is none of the last query, its ancestors and its descendants. */
bool could_be_parent(const parent_list *self, uint32_t term);

void parent_priors(float priors[MAX_SIGNALS]);

#endif
