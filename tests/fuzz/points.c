/* Points that are taken for an exact tree must form one. */
#include <math.h>

#include "harness.h"
#include "theory/tree_points.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const scratch_path path = write_scratch("points", (byte_span){data, size}, false);
    const gembed_monitor monitor = checking_monitor(NULL);
    tree_points tree;
    gembed_error err = {""};
    const gembed_status status = tree_points_read(path.text, &monitor, &tree, &err);
    if (accepted(status, status == GEMBED_OK ? &tree : NULL, &err)) {
        uint32_t centres = 0;
        for (uint32_t node = 0; node < tree.names.count; node++) {
            const tree_point *point = &tree.points[node];
            REQUIRE(isfinite(point->depth) && isfinite(point->angle) && point->parent < tree.names.count);
            REQUIRE(point->level == (point->parent == node ? 0 : tree.points[point->parent].level + 1));
            centres += point->parent == node;
        }
        REQUIRE(centres == 1);
    }
    tree_points_free(&tree);
    return 0;
}
