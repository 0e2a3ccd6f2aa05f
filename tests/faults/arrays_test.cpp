// No command builds from arrays, so these fail each allocation of the calls themselves.
#include <gmock/gmock.h>

#include "gembed/gembed.h"

extern "C" {
#include "faults/inject.h"
}

namespace arrays_test {

// `call` makes a handle.
template <class Handle, class Call>
void Sweep(void (*release)(Handle *), Call call) {
    for (int n = 1;; n++) {
        Handle *handle = nullptr;
        gembed_error err = {};
        faults_start(FAULT_ALLOCATION, n);
        const gembed_status status = call(&handle, &err);
        const bool failed = faults_stop() != nullptr;
        EXPECT_EQ(handle != nullptr, status == GEMBED_OK) << n;
        release(handle);
        if (!failed) {
            EXPECT_EQ(status, GEMBED_OK) << err.message;
            EXPECT_GT(n, 5);
            return;
        }
        if (status == GEMBED_OK) continue; // it could do without
        EXPECT_EQ(status, GEMBED_ERROR_MEMORY) << n;
        EXPECT_THAT(err.message, testing::HasSubstr("memory")) << n;
    }
}

const int64_t kSources[] = {0, 1, 0, 2}, kTargets[] = {1, 2, 1, 0}, kOffsets[] = {0, 2, 2, 4};
const double kValues[] = {1, 2, 3, 4};
const char *const kNames[] = {"a", "b", "c"}, *const kMovedNames[] = {"c", "a", "b"};
const gembed_feature_arrays kSparse = {sizeof kSparse, 3,      3,      kValues, kOffsets,
                                       kTargets,       kNames, kNames, nullptr};
const gembed_graph_arrays kEdges = {sizeof kEdges, 4, kSources, kTargets, kValues, 3, kNames, false, false,
                                    false,         0, nullptr,  1,        nullptr, 0, nullptr};

TEST(ArrayFaults, EveryAllocationOfABuilderMayFail) {
    for (int kind = 0; kind < 3; kind++) {
        gembed_graph_arrays edges = kEdges;
        edges.closure = kind == 1, edges.bipartite = kind == 2;
        Sweep(gembed_graph_free,
              [&](auto... out) { return gembed_graph_from_arrays(&edges, nullptr, out...); });
    }
    const gembed_feature_arrays dense = {sizeof dense, 2, 2, kValues, nullptr, nullptr, nullptr, kNames, "x"};
    for (const gembed_feature_arrays &rows : {dense, kSparse})
        Sweep(gembed_features_free,
              [&](auto... out) { return gembed_features_from_arrays(&rows, nullptr, out...); });
    const gembed_label_arrays pairs = {sizeof pairs, 3, kSources, nullptr, nullptr, kNames};
    Sweep(gembed_labels_free,
          [&](auto... out) { return gembed_labels_from_arrays(&pairs, nullptr, out...); });
}

TEST(ArrayFaults, SoMayThoseThatPutSparseColumnsInOrder) {
    gembed_feature_arrays moved = kSparse;
    moved.column_names = kMovedNames;
    gembed_train_options options;
    gembed_train_options_init(&options, sizeof options);
    options.epochs = 1, options.device = "cpu", options.threads = 1;
    const gembed_embed_options embedding = {sizeof embedding, GEMBED_DEFAULT, 1, false};
    gembed_graph *links = nullptr;
    gembed_features *known = nullptr, *unseen = nullptr;
    gembed_model *model = nullptr;
    ASSERT_EQ(gembed_graph_from_arrays(&kEdges, nullptr, &links, nullptr), GEMBED_OK);
    ASSERT_EQ(gembed_features_from_arrays(&kSparse, nullptr, &known, nullptr), GEMBED_OK);
    ASSERT_EQ(gembed_features_from_arrays(&moved, nullptr, &unseen, nullptr), GEMBED_OK);
    ASSERT_EQ(gembed_train_encoders(links, &known, 1, &options, nullptr, nullptr, &model, nullptr, nullptr,
                                    nullptr),
              GEMBED_OK);
    Sweep(gembed_model_free, [&](gembed_model **result, gembed_error *err) {
        return gembed_embed(model, unseen, &embedding, nullptr, result, nullptr, err);
    });
    gembed_model_free(model);
    gembed_features_free(unseen);
    gembed_features_free(known);
    gembed_graph_free(links);
}

} // namespace arrays_test
