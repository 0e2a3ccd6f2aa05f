/* A sample of a job with relations. It is an arc with its map. Slot 0 holds the arc's target, slot 1 the
 * anchor itself, and the others uniform negatives. Both back ends take the same steps:
 *
 *   1. Map the anchor to a query, and measure every slot against that. A node's bias counts as nearness.
 *   2. Take the softmax, and thin the weak negatives.
 *   3. In slot order, read each remaining target afresh, and move it and its bias. The pulls on the query add
 * up.
 *   4. Add their sum to the map's, pass it back through the map, and move the anchor, read afresh.
 *
 * The positive and the anchor are also drawn toward the origin. */
#ifndef GEMBED_COMMON_TRIPLES_H
#define GEMBED_COMMON_TRIPLES_H

#include "common/losses.h"
#include "common/relation_maps.h"
#include "common/spaces.h"

#define BIAS_RATE 0.1f

FORMULA real map_coordinate(real scale, real crossing, real shift, real own, real partner) {
    return scale * own + (crossing * partner + shift);
}

/* One coordinate of a tangent vector at the query, taken back to the anchor. */
FORMULA real map_back(real scale, real own_pull, real partner_crossing, real partner_pull) {
    return scale * own_pull + partner_crossing * partner_pull;
}

/* The length in coordinates of a unit tangent vector at a row. */
FORMULA float coordinate_unit(gembed_space space, float head) {
    return space == GEMBED_SPACE_HYPERBOLIC ? head : 1.0f;
}

FORMULA real biased_dissimilarity(real distance, real bias, float temperature) {
    return distance - temperature * bias;
}

/* `strength` has not been multiplied by the rate. */
FORMULA float bias_step(schedule_values now, float strength) {
    return BIAS_RATE * now.rate * now.inverse_temperature * strength;
}

FORMULA float origin_head(gembed_space space) {
    return space == GEMBED_SPACE_HYPERBOLIC ? 1.0f : 0.0f;
}

/* Weight decay: it takes this share off a row's distance from the origin. `measure` is that of the two. */
FORMULA pull decay_pull(gembed_space space, real measure, real head, float share) {
    const real origin = real_of(origin_head(space));
    const separation pair = space_separation(space, measure, head, origin);
    return space_pull(space, pair, origin, share * pair.distance);
}

#endif
