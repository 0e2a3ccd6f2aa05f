// Setting display names through the C API.
#include <gmock/gmock.h>

#include "gembed/gembed.h"
#include "support/files.h"

namespace display_names_test {

TEST(DisplayNames, PassFromAGraphToItsModel) {
    gembed_graph *graph = nullptr;
    gembed_model *model = nullptr;
    const std::string path = SourcePath("tests/golden/format-1-names.obo");
    ASSERT_EQ(gembed_graph_read(path.c_str(), nullptr, nullptr, &graph, nullptr), GEMBED_OK);
    const char *names[] = {gembed_graph_display_name(graph, 1), "a\tb", nullptr, "", "x", "X", "x"};
    ASSERT_EQ(gembed_graph_set_display_names(graph, names, 7, nullptr), GEMBED_OK);
    gembed_train_options options;
    gembed_train_options_init(&options, sizeof options);
    options.epochs = 1;
    options.device = "cpu";
    ASSERT_EQ(gembed_train(graph, &options, nullptr, &model, nullptr, nullptr), GEMBED_OK);
    EXPECT_STREQ(gembed_model_display_name(model, 0), "Pan");
    EXPECT_STREQ(gembed_model_display_name(model, 1), "a b");
    for (const uint64_t node : {2, 3, 7}) EXPECT_EQ(gembed_model_display_name(model, node), nullptr);
    uint64_t first = 0;
    EXPECT_EQ(gembed_model_find_display_name(model, "x", &first, 1), 2U);
    EXPECT_EQ(first, 4U);
    gembed_model_free(model);
    gembed_graph_free(graph);
}

TEST(DisplayNames, BadOnesChangeNothing) {
    gembed_model *model = nullptr;
    gembed_error err;
    ASSERT_EQ(gembed_model_load(SourcePath("tests/golden/format-1-names.safetensors").c_str(), &model, &err),
              GEMBED_OK);
    const char *names[7] = {"fine", "\xff"};
    EXPECT_EQ(gembed_model_set_display_names(model, names, 6, &err), GEMBED_ERROR_ARGUMENT);
    EXPECT_EQ(gembed_model_set_display_names(model, names, 7, &err), GEMBED_ERROR_INPUT);
    EXPECT_THAT(err.message, testing::HasSubstr("names[1]"));
    EXPECT_STREQ(gembed_model_display_name(model, 0), "Thing");
    gembed_model_free(model);
}

} // namespace display_names_test
