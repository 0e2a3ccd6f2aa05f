#include <gmock/gmock.h>

#include <algorithm>
#include <memory>
#include <random>

#include "support/files.h"

extern "C" {
#include "gembed/embed.h"
#include "methods/views.h"
}

namespace features_test {

using ::testing::HasSubstr;
using namespace std::string_literals;
using Features = std::unique_ptr<gembed_features, decltype(&gembed_features_free)>;

class FeatureFiles : public ::testing::Test {
protected:
    Features Load(const std::string &content, gembed_header header = GEMBED_HEADER_DETECT) {
        gembed_read_options options;
        gembed_read_options_init(&options, sizeof options);
        options.header = header;
        gembed_features *features = nullptr;
        gembed_features_read(folder.Write("x", content).c_str(), &options, nullptr, &features, &err);
        return {features, gembed_features_free};
    }

    // "a=1 2|b=3 4|", with INDEX:VALUE in sparse rows; or the error.
    std::string Read(const std::string &content, gembed_header header = GEMBED_HEADER_DETECT) {
        const Features features = Load(content, header);
        if (!features) return err.message;
        std::ostringstream text;
        for (uint32_t at = 0; at < features->matrix.rows; at++) {
            const feature_row row = matrix_row(&features->matrix, at);
            text << gembed_features_row_name(features.get(), at) << '=';
            for (uint32_t i = 0; i < row.count; i++)
                text << (i ? " " : "") << (row.indices ? std::to_string(row.indices[i] + 1) + ":" : "")
                     << row.values[i];
            text << '|';
        }
        return text.str();
    }

    ScratchFolder folder;
    gembed_error err{};
};

TEST_F(FeatureFiles, EveryUsualHeaderIsSkipped) {
    for (const char *header :
         {"", "name,x,y,z\n", ",0,1,2\n", "name,0,1,2\n", "paper_id,1,2,3\n", "Unnamed: 0,0,1,2\n",
          "\"V1\",\"V2\",\"V3\"\n", "\"\",\"V1\",\"V2\",\"V3\"\n", "0,1,2\n", "2,3\n", ",1990,1991,1992\n",
          "id,1990,1991,total\n", "A title\n\nwho,x,y,z\n", "\xef\xbb\xbf# x\r\n"})
        EXPECT_EQ(Read(header + "a,1,2,3\nb,0.5,-4,1e3\n"s), "a=1 2 3|b=0.5 -4 1000|") << header;
    for (const char *table :
         {",name,x,y\n0,a,1,2\n1,b,3,4\n", "who,x,y\n\"1\",a,1,2\n\"2\",b,3,4\n", ",a,1,2\n,b,3,4\n",
          "x,y,name\n1,2,a\n3,4,b\n", "a,1,2,\nb,3,4,\n", "id,x,y\na,1,2\nid,x,y\nb,3,4\n"})
        EXPECT_EQ(Read(table), "a=1 2|b=3 4|") << table;
    EXPECT_EQ(Read("node\tfeatures\na\t2:1\n"), "a=2:1|");
    EXPECT_EQ(Read("a\nb\n"), "a=|b=|");
}

TEST_F(FeatureFiles, ATitleAboveSparseRowsIsNoNode) {
    for (const char *table :
         {"Words of pages\na\t1:1\nb\t2:1\n", "Report 2024\t\n\t\na\t1:1\nb\t2:1\n",
          "Words of pages\nmade in May\na 1:1\nb 2:1\n", "Words of pages\n\nnode,features\na,1:1\nb,2:1\n"})
        EXPECT_EQ(Read(table), "a=1:1|b=2:1|") << table;
    EXPECT_EQ(Read("New York\nSan Jose\t1:1\n"), "New York=|San Jose=1:1|");
}

TEST_F(FeatureFiles, TheUserSettlesADoubtfulHeader) {
    for (const auto &[first, kept] :
         {std::pair{"paper,0,1,2\n", "paper=0 1 2|"}, {"name,7,8,9\n", "name=7 8 9|"}}) {
        const std::string table = first + "a,4,5,6\n"s;
        EXPECT_THAT(Read(table), HasSubstr("x:1: this may be a header"));
        EXPECT_EQ(Read(table, GEMBED_HEADER_PRESENT), "a=4 5 6|");
        EXPECT_EQ(Read(table, GEMBED_HEADER_ABSENT), kept + "a=4 5 6|"s);
    }
}

TEST_F(FeatureFiles, AnErrorNamesTheLineAndTheCause) {
    const char *cases[][2] = {{"a,1,2\nb,3\nc,5,6\n", "x:2: \"b\" has 1 value, where 2"},
                              {"a,1\nb,3,4\nc,5,6\n", "x:1: \"a\" has 1 value, where 2"},
                              {"a,1,2\nb,3,4,5\nc,5,6\n", "x:2: \"b\" has 3 values"},
                              {"id,x,y,z\na,1,2\nb,3,4\n", "x:2: \"a\" has 2 values, where 3"},
                              {"a,NA,NA\nb,3,4\n", "x:1: the value \"NA\" is not a finite number"},
                              {"a,1,2\nb,3,\n", "x:2: column 3 is blank"},
                              {"a,1,2\nb,1e999,4\n", "x:2: the value \"1e999\" is out of range"},
                              {"id,colour\na,red\nb,blue\n", "x:2: the value \"red\""},
                              {"a,1,2\n,3,4\n", "x:2: the name (column 1) is blank"},
                              {"a,1,2\n#\na,3,4\n", "x:3: \"a\" is already the name of row 1"},
                              {"a 1:1\nb 0:1\n", "x:2: \"0:1\" has index 0"},
                              {"a 3:1 1:1 3:2\n", "x:1: index 3 is given twice"},
                              {"a 16777217:1\n", "x:1: the index of \"16777217:1\" is past the limit"},
                              {"a 1:1\nb 2:nan\n", "x:2: the value \"nan\""},
                              {"a 1:1\nNew York 2:1\n", "x:2: expected INDEX:VALUE"},
                              {"a\t1:1\nb\t1:1\nc 2:1\n", "x:3: \"c 2:1\" is one field"},
                              {"name,x,y\n", "no row of features below the header"},
                              {"", "no row of features"}};
    for (const auto &[table, cause] : cases) EXPECT_THAT(Read(table), HasSubstr(cause)) << table;
}

TEST_F(FeatureFiles, RandomTablesReadBackInEveryDialect) {
    std::mt19937 random(6);
    for (int round = 0; round < 400; round++) {
        const char separator = "\t;, "[round % 4];
        const bool sparse = round / 4 % 2, commas = separator != ',' && round / 8 % 2;
        const size_t rows = 3 + random() % (round % 50 ? 6 : 400), columns = 2 + random() % 20;
        std::string table, expected;
        for (size_t row = 0; row < rows; row++) {
            const std::string name =
                (separator == ' ' || random() % 2 ? "12:" : "http://a b/") + std::to_string(row);
            std::vector<std::string> values;
            expected += name + "=";
            for (size_t column = 1; column <= columns; column++) {
                if (sparse && column > 2 - 2 * (row % 3 == 1) && random() % 3) continue;
                std::string value = (sparse ? std::to_string(column) + ":" : "") + (random() % 2 ? "-" : "") +
                                    std::to_string(1 + random() % 99) + (random() % 2 ? ".25" : "");
                expected += (values.empty() ? "" : " ") + value;
                if (commas) std::replace(value.begin(), value.end(), '.', ',');
                values.push_back(value);
            }
            if (sparse) std::shuffle(values.begin(), values.end(), random);
            table += name + separator;
            for (size_t i = 0; i < values.size(); i++)
                table += (i == 0                     ? ""s
                          : sparse && round / 16 % 2 ? " "s
                                                     : std::string(1, separator)) +
                         values[i];
            table += round % 3 ? "\n" : "\r\n";
            expected += '|';
        }
        ASSERT_EQ(Read(table), expected) << table;
    }
}

std::string Npy(const std::string &shape, const std::string &data) {
    const std::string header = "{'descr': '>i2', 'fortran_order': True, 'shape': " + shape + ", }\n";
    return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + data;
}

TEST_F(FeatureFiles, AnArrayIsCheckedBeforeItIsBelieved) {
    const std::string array = Npy("(2, 2)", "\0\1\xff\xfe\1\0\0\4"s);
    EXPECT_THAT(Read(array), HasSubstr("x.names.txt; for numbered nodes, write it with `seq 0 1`"));
    folder.Write("x.names.txt", "a\r\nb");
    EXPECT_EQ(Read(array), "a=1 256|b=-2 4|");
    EXPECT_THAT(Read(array + "\0"s), HasSubstr("more follows the array"));
    EXPECT_THAT(Read(Npy("(1152921504606846976, 16)", "")), HasSubstr("the limits are"));
    EXPECT_THAT(Read(Npy("(2, 16777216)", "")), HasSubstr("cut short"));
    for (size_t size = 0; size < array.size(); size++) EXPECT_FALSE(Load(array.substr(0, size))) << size;
}

TEST_F(FeatureFiles, ViewsShareNamesAndSurviveTheModelFile) {
    const Features first = Load("cat 1 0\ndog 0 1\n"), second = Load("cat 1:1\nhund 2:1\n"),
                   more = Load("dog 1:3 9:1\n");
    const gembed_features *both[] = {first.get(), second.get()};
    gembed_graph *links = nullptr;
    view_set views;
    ASSERT_EQ(gembed_graph_read(folder.Write("e", "cat dog\n").c_str(), nullptr, nullptr, &links, &err),
              GEMBED_OK);
    EXPECT_EQ(view_set_build(both, 2, links, nullptr, &views, &err), GEMBED_ERROR_INPUT);
    EXPECT_THAT(err.message, HasSubstr("in several views"));
    view_set_free(&views);
    gembed_graph_free(links);
    ASSERT_EQ(gembed_graph_read(folder.Write("e", "2:cat 1:dog\nhund pet\n").c_str(), nullptr, nullptr,
                                &links, &err),
              GEMBED_OK);
    ASSERT_EQ(view_set_build(both, 2, links, nullptr, &views, &err), GEMBED_OK);
    EXPECT_THAT(std::vector<uint32_t>(views.links->arcs.targets, views.links->arcs.targets + 4),
                ::testing::ElementsAre(2, 1, 4, 3));

    gembed_model *golden = nullptr, *model = nullptr, *loaded = nullptr, *whole = nullptr;
    ASSERT_EQ(gembed_model_load(SourcePath("tests/golden/format-1.safetensors").c_str(), &golden, &err),
              GEMBED_OK);
    golden->options.space = GEMBED_SPACE_EUCLIDEAN;
    golden->options.dim = 1;
    ASSERT_EQ(view_set_model(&views, &golden->options, &model, &err), GEMBED_OK);
    model->info.method = GEMBED_METHOD_PMVGE;
    for (int view = 0; view < 2; view++)
        ASSERT_EQ(encoder_add_layer(&model->encoders[view], 2, 1, &err), GEMBED_OK);
    model->encoders[1].layers[0].weights[0] = 0.5f;
    model->encoders[1].layers[0].biases[0] = 1;
    ASSERT_EQ(gembed_model_save(model, folder.Path("m").c_str(), &err), GEMBED_OK) << err.message;
    ASSERT_EQ(gembed_model_load(folder.Path("m").c_str(), &loaded, &err), GEMBED_OK) << err.message;
    const gembed_embed_options options = {sizeof options, 2, 1, true};
    gembed_embed_report report{};
    report.struct_size = sizeof report;
    ASSERT_EQ(gembed_embed(loaded, more.get(), &options, nullptr, &whole, &report, &err), GEMBED_OK)
        << err.message;
    const std::pair<const char *, int> nodes[] = {{"1:cat", 0},   {"dog", 1},   {"1:dog", 1}, {"2:cat", 2},
                                                  {"2:hund", 3},  {"pet", 4},   {"2:dog", 5}, {"cat", -1},
                                                  {"1:hund", -1}, {"1:pet", -1}};
    for (const auto &[name, node] : nodes) EXPECT_EQ(gembed_model_find_node(whole, name), node) << name;
    EXPECT_THAT(std::vector<int>(whole->node_views, whole->node_views + 6),
                ::testing::ElementsAre(1, 1, 2, 2, 0, 2));
    EXPECT_EQ(whole->rows[5], 2.5f);
    EXPECT_EQ(report.ignored_values, 1u);
    for (gembed_model *each : {golden, model, loaded, whole}) gembed_model_free(each);
    view_set_free(&views);
    gembed_graph_free(links);
}

} // namespace features_test
