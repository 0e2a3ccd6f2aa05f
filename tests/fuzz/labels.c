#include "data/labels.h"

#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const text_input input = choose_options(data, size);
    const scratch_path path = write_scratch("labels", input.content, input.gzipped);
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
