#include "placing/parent_list.h"

#include <math.h>
#include <stdlib.h>

enum { PROPOSED_TEXTS = 40, PROPOSING_GRANDCHILDREN = 10, ANALOGIES = 5, MAX_SIBLINGS = 256 };
enum { UNRELATED, ANCESTOR, DESCENDANT };

/* A vote falls by a factor of e for this much less cosine than the nearest text has. */
static const float sharp = 0.03f, broad = 0.1f;

enum {
    COSINE,
    BEHIND_NEAREST,
    NEARER_TEXTS,
    NEAREST_COSINE,
    HAS_CHILDREN,
    CHILDREN,
    CHILDREN_COSINE,
    USUAL_COSINE,
    BEST_CHILD,
    SHARP_VOTES,
    BROAD_VOTES,
    VOTING_SHARE,
    GRANDCHILD_VOTES,
    SIBLING_VOTES,
    PARENT_COSINE,
    PARENTS,
    ANALOGY,
    BEHIND_ANALOGY,
    KNOWN_PARENTS,
    KNOWN_COSINE,
    REMAINDER,
    SHARED_CHILDREN,
    SHARED_CHILDREN_SHARE,
    SHARED_PARENTS,
    SHARED_GRANDPARENTS,
    SIGNALS
};
_Static_assert((int)SIGNALS == (int)PLACER_SIGNALS, "a model has a weight for each");

void parent_priors(float priors[MAX_SIGNALS]) {
    priors[COSINE] = priors[HAS_CHILDREN] = priors[BROAD_VOTES] = priors[CHILDREN_COSINE] = 0.5f;
}

bool parent_list_open(parent_list *self, const taxonomy *terms) {
    *self = (parent_list){.terms = terms,
                          .candidates = allocate(MAX_PARENT_CANDIDATES, sizeof *self->candidates),
                          .places = allocate_zeroed(terms->count, sizeof *self->places),
                          .kinship = allocate_zeroed(terms->count, sizeof *self->kinship),
                          .kin = allocate(terms->count, sizeof *self->kin)};
    return self->candidates && self->places && self->kinship && self->kin;
}

void parent_list_close(parent_list *self) {
    free(self->candidates);
    free(self->places);
    free(self->kinship);
    free(self->kin);
}

typedef struct {
    const uint32_t *first, *end;
} term_span;

static term_span targets_of(const adjacency *arcs, uint32_t term) {
    if (term == NO_TERM) return (term_span){NULL, NULL};
    return (term_span){arcs->targets + arcs->offsets[term], arcs->targets + arcs->offsets[term + 1]};
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is declared here */
#define FOR_EACH(each, span)                                                                                 \
    for (const uint32_t *each = (span).first, *each##_end = (span).end; each != each##_end; each++)
/* NOLINTEND(bugprone-macro-parentheses) */

static term_span parents_of(const parent_list *self, uint32_t term) {
    return targets_of(&self->terms->graph->arcs, term);
}

static bool is_hidden(const parent_list *self, uint32_t parent) {
    return self->query.hidden == parent ||
           (self->query.hidden == EVERY_PARENT &&
            adjacency_has_arc(&self->terms->graph->arcs, self->query.term, parent));
}

static void mark(parent_list *self, uint32_t term, uint8_t kinship) {
    if (self->kinship[term] != UNRELATED) return;
    self->kinship[term] = kinship;
    self->kin[self->kin_count++] = term;
}

/* The query counts among its descendants. */
static void mark_kin(parent_list *self) {
    while (self->kin_count > 0) self->kinship[self->kin[--self->kin_count]] = UNRELATED;
    if (self->query.term == NO_TERM) return;
    mark(self, self->query.term, DESCENDANT);
    uint32_t done = 0;
    for (; done < self->kin_count; done++)
        FOR_EACH (child, targets_of(&self->terms->children, self->kin[done])) mark(self, *child, DESCENDANT);
    FOR_EACH (parent, parents_of(self, self->query.term))
        if (!is_hidden(self, *parent)) mark(self, *parent, ANCESTOR);
    for (; done < self->kin_count; done++)
        FOR_EACH (parent, parents_of(self, self->kin[done])) mark(self, *parent, ANCESTOR);
}

bool could_be_parent(const parent_list *self, uint32_t term) {
    return self->kinship[term] == UNRELATED;
}

/* NULL for a term that is no candidate. */
static float *signals_of(const parent_list *self, uint32_t term) {
    return self->places[term] ? self->candidates[self->places[term] - 1].signals : NULL;
}

static void propose(parent_list *self, uint32_t term, uint32_t place) {
    if (self->places[term] || !could_be_parent(self, term) || self->count == MAX_PARENT_CANDIDATES) return;
    self->candidates[self->count] = (parent_candidate){.term = term, .place = place};
    self->places[term] = ++self->count;
}

static void add_to(const parent_list *self, uint32_t term, int signal, float amount) {
    float *signals = signals_of(self, term);
    if (signals) signals[signal] += amount;
}

typedef struct {
    uint32_t count;
    uint32_t terms[NEAREST_TEXTS];
    float cosines[NEAREST_TEXTS];
} voters;

/* A descendant's ancestors would give the query's away. */
static voters voters_among(const parent_list *self, const gembed_neighbours *nearest) {
    voters found = {0};
    for (size_t i = 0; i < nearest->count && i < NEAREST_TEXTS; i++) {
        if (self->kinship[nearest->nodes[i]] == DESCENDANT) continue;
        found.terms[found.count] = (uint32_t)nearest->nodes[i];
        found.cosines[found.count++] = (float)-nearest->dissimilarities[i];
    }
    return found;
}

static void propose_by_texts(parent_list *self, const voters *near) {
    for (uint32_t i = 0; i < near->count; i++) {
        if (i < PROPOSED_TEXTS) propose(self, near->terms[i], i);
        FOR_EACH (parent, parents_of(self, near->terms[i])) {
            propose(self, *parent, i);
            if (i < PROPOSING_GRANDCHILDREN)
                FOR_EACH (grandparent, parents_of(self, *parent)) propose(self, *grandparent, 2 * i + 2);
        }
    }
}

/* The other parents of the query's siblings. */
static void count_shared_children(parent_list *self) {
    FOR_EACH (known, parents_of(self, self->query.term)) {
        if (is_hidden(self, *known)) continue;
        term_span siblings = targets_of(&self->terms->children, *known);
        if (siblings.end - siblings.first > MAX_SIBLINGS) siblings.end = siblings.first + MAX_SIBLINGS;
        FOR_EACH (sibling, siblings) {
            if (self->kinship[*sibling] == DESCENDANT) continue;
            FOR_EACH (parent, parents_of(self, *sibling)) {
                propose(self, *parent, PROPOSING_GRANDCHILDREN);
                add_to(self, *parent, SHARED_CHILDREN, 1);
                add_to(self, *parent, SHARED_CHILDREN_SHARE, 1 / (float)(siblings.end - siblings.first));
            }
        }
    }
}

static void count_votes(const parent_list *self, const voters *near) {
    for (uint32_t i = near->count; i-- > 0;) {
        const float behind = near->cosines[0] - near->cosines[i], vote = expf(-behind / broad);
        float *own = signals_of(self, near->terms[i]);
        if (own) own[NEARER_TEXTS] = logf(NEAREST_TEXTS / (1 + (float)i));
        FOR_EACH (parent, parents_of(self, near->terms[i])) {
            float *signals = signals_of(self, *parent);
            if (signals) signals[BEST_CHILD] = vote;
            add_to(self, *parent, SHARP_VOTES, expf(-behind / sharp));
            add_to(self, *parent, BROAD_VOTES, vote);
            FOR_EACH (grandparent, parents_of(self, *parent))
                add_to(self, *grandparent, GRANDCHILD_VOTES, vote);
        }
    }
}

/* What the query's parent would be if it differed from the query as the nearest texts' parents do from them.
 */
static void solve_analogy(const parent_list *self, const voters *near, float *target) {
    const taxonomy *terms = self->terms;
    float total = 0;
    memset(target, 0, terms->width * sizeof *target);
    for (uint32_t i = 0; i < near->count && i < ANALOGIES; i++)
        FOR_EACH (parent, parents_of(self, near->terms[i])) {
            const float weight = expf((near->cosines[i] - near->cosines[0]) / broad);
            total += weight;
            for (uint32_t k = 0; k < terms->width; k++)
                target[k] += weight * (text_of(terms, *parent)[k] - text_of(terms, near->terms[i])[k]);
        }
    for (uint32_t k = 0; k < terms->width; k++)
        target[k] = self->query.text[k] + (total > 0 ? target[k] / total : 0);
}

static void measure_children(const parent_list *self, parent_candidate *each) {
    const taxonomy *terms = self->terms;
    const bool hidden = is_hidden(self, each->term);
    const float children = (float)(adjacency_degree(&terms->children, each->term) - hidden);
    if (children == 0) return;
    float sum[GEMBED_MAX_DIM];
    memcpy(sum, terms->child_sums + (size_t)each->term * terms->width, terms->width * sizeof *sum);
    for (uint32_t k = 0; hidden && k < terms->width; k++) sum[k] -= self->query.text[k];
    float *signals = each->signals;
    signals[HAS_CHILDREN] = 1;
    signals[CHILDREN] = logf(children);
    signals[CHILDREN_COSINE] = text_product(sum, self->query.text, terms->width) /
                               sqrtf(text_product(sum, sum, terms->width) + 1e-3f);
    signals[USUAL_COSINE] = text_product(sum, text_of(terms, each->term), terms->width) / children;
    signals[VOTING_SHARE] = signals[BROAD_VOTES] / children;
}

static void measure_parents(const parent_list *self, const voters *near, parent_candidate *each) {
    const taxonomy *terms = self->terms;
    const float parents = (float)adjacency_degree(&terms->graph->arcs, each->term);
    float *signals = each->signals, grandparents = 0, shared = 0;
    signals[PARENTS] = logf(1 + parents);
    FOR_EACH (parent, parents_of(self, each->term)) {
        signals[PARENT_COSINE] = fmaxf(signals[PARENT_COSINE],
                                       text_product(text_of(terms, *parent), self->query.text, terms->width));
        signals[SHARED_PARENTS] += (float)(self->kinship[*parent] == ANCESTOR) / parents;
        for (uint32_t i = 0; i < near->count && i < PROPOSED_TEXTS; i++)
            if (near->terms[i] != each->term &&
                adjacency_has_arc(&terms->graph->arcs, near->terms[i], *parent))
                signals[SIBLING_VOTES] += expf((near->cosines[i] - near->cosines[0]) / broad);
        FOR_EACH (grandparent, parents_of(self, *parent)) {
            grandparents++;
            shared += (float)(self->kinship[*grandparent] == ANCESTOR);
        }
    }
    signals[SHARED_GRANDPARENTS] = shared / fmaxf(1, grandparents);
}

/* A further parent accounts for what the known ones leave of the text. */
static void measure_known_parents(const parent_list *self, parent_candidate *each) {
    const taxonomy *terms = self->terms;
    float *signals = each->signals;
    FOR_EACH (known, parents_of(self, self->query.term)) {
        if (is_hidden(self, *known)) continue;
        const float alike = text_product(text_of(terms, *known), text_of(terms, each->term), terms->width);
        const float explained = text_product(text_of(terms, *known), self->query.text, terms->width);
        const float remainder = signals[COSINE] - alike * explained;
        signals[KNOWN_COSINE] = fmaxf(signals[KNOWN_COSINE], alike);
        signals[REMAINDER] = signals[KNOWN_PARENTS]++ > 0 ? fminf(signals[REMAINDER], remainder) : remainder;
    }
    signals[KNOWN_PARENTS] = logf(1 + signals[KNOWN_PARENTS]);
}

static void measure(parent_list *self, const voters *near) {
    const taxonomy *terms = self->terms;
    float target[GEMBED_MAX_DIM], best_analogy = 0;
    solve_analogy(self, near, target);
    for (parent_candidate *each = self->candidates; each < self->candidates + self->count; each++) {
        float *signals = each->signals;
        signals[COSINE] = text_product(text_of(terms, each->term), self->query.text, terms->width);
        signals[NEAREST_COSINE] = near->cosines[0];
        signals[BEHIND_NEAREST] = fminf(1, expf((signals[COSINE] - near->cosines[0]) / broad));
        signals[ANALOGY] = text_product(text_of(terms, each->term), target, terms->width);
        best_analogy = fmaxf(best_analogy, signals[ANALOGY]);
        measure_children(self, each);
        measure_parents(self, near, each);
        measure_known_parents(self, each);
        static const int sums[] = {SHARP_VOTES, BROAD_VOTES, GRANDCHILD_VOTES, SIBLING_VOTES,
                                   SHARED_CHILDREN};
        for (size_t i = 0; i < sizeof sums / sizeof *sums; i++)
            signals[sums[i]] = logf(1 + signals[sums[i]] / 0.05f);
    }
    for (parent_candidate *each = self->candidates; each < self->candidates + self->count; each++)
        each->signals[BEHIND_ANALOGY] = expf((each->signals[ANALOGY] - best_analogy) / broad);
}

void parent_list_gather(parent_list *self, placing_query query, const gembed_neighbours *nearest) {
    self->query = query;
    self->count = 0;
    mark_kin(self);
    self->question = self->kin_count > 0 && self->kinship[self->kin[self->kin_count - 1]] == ANCESTOR
                         ? FURTHER_PARENT
                         : FIRST_PARENT;
    const voters near = voters_among(self, nearest);
    propose_by_texts(self, &near);
    count_shared_children(self);
    count_votes(self, &near);
    measure(self, &near);
    for (uint32_t i = 0; i < self->count; i++) self->places[self->candidates[i].term] = 0;
}
