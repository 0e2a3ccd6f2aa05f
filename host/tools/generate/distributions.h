/* Random graphs whose every edge is a function of the seed and its number, so that edges can be made in any
 * order. A distribution is stated over places, and a shuffle turns a place into a node's number. */
#ifndef GEMBED_TOOLS_GENERATE_DISTRIBUTIONS_H
#define GEMBED_TOOLS_GENERATE_DISTRIBUTIONS_H

#include "common/random.h"
#include "data/adjacency.h"

typedef struct {
    shuffle nodes;
    uint64_t numbering_key, edge_key;
    uint64_t quadrant_ends[3]; /* a, a + b and a + b + c, out of 2^32 */
} rmat_distribution;

rmat_distribution rmat_distribution_of(uint32_t nodes, double a, double b, double c, uint64_t seed);
edge_ends rmat_edge(const void *distribution, uint64_t edge);

typedef struct {
    shuffle nodes;
    uint64_t numbering_key, edge_key, first_sources_key;
    uint64_t mixing; /* out of 2^32 */
    uint32_t blocks;
} sbm_distribution;

/* Each block needs two nodes, and mixing needs two blocks. */
sbm_distribution sbm_distribution_of(uint32_t nodes, uint32_t blocks, double mixing, uint64_t seed);

/* Each node is the source of one of the first edges; later sources are uniform. The target is uniform over
 * the other blocks with the chance `mixing`, and otherwise over the rest of the source's block. */
edge_ends sbm_edge(const void *distribution, uint64_t edge);

/* The node at a place, and its block. */
edge_ends sbm_label(const void *distribution, uint64_t place);

#endif
