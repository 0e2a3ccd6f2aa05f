// The model file and the export.
#include <gmock/gmock.h>
#include <zlib.h>

#include <cfloat>
#include <clocale>
#include <cmath>
#include <cstring>
#include <memory>
#include <random>
#include <sstream>

#include "gembed/gembed.h"
#include "support/process.h"

extern "C" {
#include "model/model.h"
#include "text/number.h"
}

namespace model_test {

using testing::HasSubstr;

using Model = std::unique_ptr<gembed_model, void (*)(gembed_model *)>;
using Vector = std::vector<long double>;

gembed_train_options Options(gembed_space space, int32_t dim) {
    gembed_train_options options;
    gembed_train_options_init(&options, sizeof options);
    options.space = space, options.dim = dim,
    options.radius = space == GEMBED_SPACE_EUCLIDEAN ? INFINITY : 2.5;
    options.loss = GEMBED_LOSS_RAMP, options.power = 2, options.temperature = 0.1 + 0.2,
    options.threshold = NAN;
    options.sampler = GEMBED_SAMPLER_SKIPGRAM, options.positives = 2, options.negatives = 9,
    options.hard_negatives = 3;
    options.alpha = 0.75, options.noise_positive = DBL_TRUE_MIN, options.noise_negative = 1.0 / 3;
    options.epochs = 12.5, options.learning_rate = 0.35, options.fixed_samples = 1ULL << 40,
    options.seed = UINT64_MAX;
    options.window = options.shared_negatives = 1, options.p = options.q = options.negative_weight = 1;
    options.weight_decay = 0, options.warm_up = 0.2;
    return options;
}

// Every row starts at (1, 0, ...), which is a point of every space.
Model MakeModel(gembed_space space, int32_t dim, const std::vector<std::string> &names,
                bool context = false) {
    name_table table = {};
    uint32_t node = 0;
    for (const std::string &name : names) name_table_intern(&table, name.data(), name.size(), &node, nullptr);
    gembed_train_options options = Options(space, dim);
    options.context = context;
    gembed_model *model = nullptr;
    const gembed_status status = model_create(&table, &options, &model, nullptr);
    name_table_free(&table);
    if (status != GEMBED_OK) throw std::bad_alloc();
    for (size_t row = 0; row < names.size(); row++) model->rows[row * model->width] = 1;
    model->info.edges = 5'000'000'000, model->info.samples = 77, model->info.directed = true;
    return {model, gembed_model_free};
}

std::vector<std::string> Numbered(size_t count) {
    std::vector<std::string> names(count);
    for (size_t i = 0; i < count; i++) names[i] = std::to_string(i);
    return names;
}

// A safetensors file taken apart, and put together by docs/reference/model-file.md alone.
struct Parts {
    struct Tensor {
        std::string dtype, shape, bytes;
    };
    std::map<std::string, std::string> metadata;
    std::map<std::string, Tensor> tensors;

    explicit Parts(const std::string &file) {
        uint64_t length = 0;
        std::memcpy(&length, file.data(), sizeof length);
        for (const auto &[name, entry] : JsonMembers(file.substr(8, length))) {
            auto members = JsonMembers(entry);
            if (name == "__metadata__") {
                for (const auto &[key, value] : members) metadata[key] = Inside(value);
                continue;
            }
            const std::string range = Inside(members["data_offsets"]);
            const size_t begin = std::stoul(range), end = std::stoul(range.substr(range.find(',') + 1));
            std::string shape = Inside(members["shape"]);
            if (shape.find(' ') != std::string::npos) shape.erase(shape.find(' '), 1);
            tensors[name] = {Inside(members["dtype"]), shape, file.substr(8 + length + begin, end - begin)};
        }
    }

    static std::string Inside(const std::string &text) {
        return text.substr(1, text.size() - 2);
    }

    // In another order than ours, and unaligned.
    std::string File() {
        metadata.erase("checksum");
        std::ostringstream summed, header, checksum;
        std::string data;
        for (const auto &[key, value] : metadata) summed << key << '\0' << value << '\0';
        header << "{";
        for (const auto &[name, tensor] : tensors) {
            summed << name << '\0' << tensor.dtype << '\0' << tensor.shape << '\0' << tensor.bytes;
            header << '"' << name << R"(":{"shape":[)" << tensor.shape << R"(],"dtype":")" << tensor.dtype
                   << R"(","data_offsets":[)" << data.size() << "," << data.size() + tensor.bytes.size()
                   << "]},";
            data += tensor.bytes;
        }
        const std::string bytes = summed.str();
        checksum << std::hex
                 << (1ULL << 32 | crc32(0, reinterpret_cast<const Bytef *>(bytes.data()), bytes.size()));
        header << R"("__metadata__":{"checksum":"crc32:)" << checksum.str().substr(1) << '"';
        for (const auto &[key, value] : metadata) header << ",\"" << key << "\":\"" << value << '"';
        return WithHeader(header.str() + "}}") + data;
    }

    static std::string WithHeader(const std::string &header) {
        const uint64_t length = header.size();
        return std::string(reinterpret_cast<const char *>(&length), sizeof length) + header;
    }

    template <typename Number>
    void Put(const std::string &tensor, size_t index, Number value) {
        std::memcpy(&tensors[tensor].bytes[index * sizeof value], &value, sizeof value);
    }
};

class ModelFile : public testing::Test {
protected:
    std::string Saved(const Model &model) {
        EXPECT_EQ(gembed_model_save(model.get(), folder_.Path("saved").c_str(), &err_), GEMBED_OK)
            << err_.message;
        return ReadFile(folder_.Path("saved"));
    }

    Model Load(const std::string &file) {
        gembed_model *model = nullptr;
        status_ = gembed_model_load(folder_.Write("loaded", file).c_str(), &model, &err_);
        return {model, gembed_model_free};
    }

    Model Map(const std::string &file) {
        gembed_model *model = nullptr;
        status_ = gembed_model_map(folder_.Write("loaded", file).c_str(), &model, &err_);
        return {model, gembed_model_free};
    }

    void ExpectRefusal(const std::string &file, const char *message) {
        for (const bool maps : {false, true}) {
            EXPECT_EQ(maps ? Map(file) : Load(file), nullptr) << message;
            EXPECT_EQ(status_, GEMBED_ERROR_INPUT) << message;
            EXPECT_THAT(err_.message, HasSubstr(message));
        }
    }

    std::string Exported(const Model &model, gembed_coords coords = GEMBED_COORDS_DEFAULT) {
        gembed_export_options options;
        gembed_export_options_init(&options, sizeof options);
        options.coords = coords;
        EXPECT_EQ(gembed_export(model.get(), folder_.Path("tsv").c_str(), &options, nullptr, &err_),
                  GEMBED_OK)
            << err_.message;
        return ReadFile(folder_.Path("tsv"));
    }

    ScratchFolder folder_;
    gembed_error err_ = {};
    gembed_status status_ = GEMBED_OK;
};

using Export = ModelFile;

TEST_F(ModelFile, EverythingComesBack) {
    const std::vector<std::string> names = {"007", "7", "Zo\xc3\xab", "a\tb\n\"c\"", std::string(4096, 'x')};
    std::mt19937 random(1);
    for (int space = 0; gembed_space_name(space); space++) {
        for (const int dim : {1, 3, 1024}) {
            const Model model = MakeModel(static_cast<gembed_space>(space), dim, names);
            const size_t numbers = names.size() * model->width;
            for (size_t i = 0; i < numbers; i++)
                model->rows[i] += std::normal_distribution<float>(0, 1e-5F)(random);
            const Model loaded = Load(Saved(model));
            ASSERT_NE(loaded, nullptr) << err_.message;
            EXPECT_EQ(std::vector(loaded->rows, loaded->rows + numbers),
                      std::vector(model->rows, model->rows + numbers));
            for (size_t node = 0; node < names.size(); node++) {
                EXPECT_EQ(gembed_model_node_name(loaded.get(), node), names[node]);
                EXPECT_EQ(gembed_model_find_node(loaded.get(), names[node].c_str()), node);
            }
            EXPECT_EQ(gembed_model_node_name(loaded.get(), names.size()), nullptr);
            EXPECT_EQ(gembed_model_find_node(loaded.get(), "07"), -1);
            EXPECT_EQ(loaded->options.temperature, 0.1 + 0.2);
            EXPECT_TRUE(Saved(loaded) == Saved(model));
        }
    }
}

TEST_F(ModelFile, HoldsWhatIsDocumented) {
    const std::string file = Saved(MakeModel(GEMBED_SPACE_EUCLIDEAN, 3, {"a", "bc", "d"}));
    Parts parts(file);
    EXPECT_EQ(parts.metadata["checksum"], Parts(Parts(file).File()).metadata["checksum"]);
    parts.metadata.erase("checksum");
    std::string listed;
    for (const auto &[key, value] : parts.metadata) listed.append(key).append("=").append(value).append(" ");
    EXPECT_EQ(
        listed,
        "alpha=0.75 closure=false coordinates=cartesian dim=3 directed=true edges=5000000000 epochs=12.5 "
        "fixed_samples=1099511627776 format=gembed format_version=1 hard_negatives=3 learning_rate=0.35 "
        "loss=ramp negatives=9 noise_negative=0.3333333333333333 noise_positive=4.94065645841247e-324 "
        "positives=2 power=2 radius=inf sampler=skipgram samples=77 seed=18446744073709551615 "
        "space=euclidean temperature=0.30000000000000004 threshold=nan ");
    EXPECT_EQ(parts.tensors["names"].bytes, "abcd");
    EXPECT_EQ(parts.tensors["vectors"].shape, "3,3");
    EXPECT_EQ(file.find(parts.tensors["name_offsets"].bytes) % 64, 0);
    EXPECT_EQ(file.find(parts.tensors["vectors"].bytes) % 8, 0);
}

TEST_F(ModelFile, AContextTableAndTheOptionsOfWalksComeBack) {
    const Model model = MakeModel(GEMBED_SPACE_INNER, 2, {"a", "b"}, true);
    gembed_train_options &o = model->options;
    o.window = 5, o.p = 0.25, o.q = 4, o.negative_weight = 3, o.weight_decay = 0.005, o.warm_up = 0;
    o.preset = GEMBED_PRESET_LINE;
    model->context[3] = -7;
    const std::string file = Saved(model);
    const std::map<std::string, std::string> added = {
        {"window", "5"},           {"p", "0.25"},    {"q", "4"},        {"negative_weight", "3"},
        {"weight_decay", "0.005"}, {"warm_up", "0"}, {"preset", "line"}};
    Parts parts(file);
    for (const auto &[key, value] : added) EXPECT_EQ(parts.metadata[key], value);
    const Model loaded = Load(file);
    ASSERT_NE(loaded, nullptr) << err_.message;
    EXPECT_TRUE(loaded->options.context && Saved(loaded) == file);
    double vector[2];
    ASSERT_EQ(gembed_model_context_vector(loaded.get(), 1, GEMBED_COORDS_DEFAULT, vector, 2, &err_),
              GEMBED_OK);
    EXPECT_THAT(vector, testing::ElementsAre(0, -7));
    EXPECT_EQ(gembed_model_context_vector(MakeModel(GEMBED_SPACE_INNER, 2, {"a"}).get(), 0,
                                          GEMBED_COORDS_DEFAULT, vector, 2, &err_),
              GEMBED_ERROR_ARGUMENT);
}

TEST_F(ModelFile, OrderAndAdditionsDoNotMatter) {
    const std::string file = Saved(MakeModel(GEMBED_SPACE_SPHERE, 2, {"a", "bc"}));
    Parts parts(file);
    parts.metadata["added"] = "later";
    parts.tensors["weights"] = {"F64", "1,2", std::string(16, 'w')};
    parts.tensors["empty"] = {"F16", "0", ""};
    const Model loaded = Load(parts.File());
    ASSERT_NE(loaded, nullptr) << err_.message;
    EXPECT_TRUE(Saved(loaded) == file);
}

TEST_F(ModelFile, AMappedModelIsTheSameAtAnyAlignment) {
    const std::string file = Saved(MakeModel(GEMBED_SPACE_EUCLIDEAN, 2, {"a", "bc", "Zo\xc3\xab"}, true));
    int in_place = 0;
    for (size_t shift = 0; shift < 8; shift++) {
        Parts parts(file);
        parts.metadata["added"] = std::string(shift, 'x');
        const Model mapped = Map(parts.File());
        ASSERT_NE(mapped, nullptr) << err_.message;
        EXPECT_TRUE(Saved(mapped) == file);
        EXPECT_EQ(reinterpret_cast<uintptr_t>(mapped->rows) % sizeof(float), 0U);
        in_place += mapped_file_holds(&mapped->file, mapped->rows);
    }
    EXPECT_EQ(in_place, 2);
}

TEST_F(ModelFile, AMappedModelOutlastsANewFileAndNoticesAWrite) {
    const Model first = MakeModel(GEMBED_SPACE_INNER, 2, {"a", "b"}),
                second = MakeModel(GEMBED_SPACE_INNER, 3, {"c"});
    const std::string file = Saved(first), path = folder_.Path("loaded");
    const Model replaced = Map(file);
    ASSERT_EQ(gembed_model_save(second.get(), path.c_str(), &err_), GEMBED_OK);
    EXPECT_FALSE(gembed_model_file_changed(replaced.get()));
    EXPECT_TRUE(Saved(replaced) == file);

    const Model loaded = Load(file), overwritten = Map(file);
    folder_.Write("loaded", file + file);
    EXPECT_TRUE(gembed_model_file_changed(overwritten.get()));
    EXPECT_FALSE(gembed_model_file_changed(loaded.get()));
}

TEST_F(ModelFile, ALargeFileHasTheDocumentedChecksumAndEveryNumberIsChecked) {
    const Model model = MakeModel(GEMBED_SPACE_INNER, 1000, Numbered(2500));
    std::mt19937 random(3);
    for (size_t i = 0; i < 2'500'000; i++) model->rows[i] = static_cast<float>(random());
    const std::string file = Saved(model);
    Parts parts(file);
    const std::string resealed = parts.File();
    EXPECT_EQ(Parts(resealed).metadata["checksum"], Parts(file).metadata["checksum"]);
    for (const size_t index : {0, 1'234'567, 2'499'999}) {
        parts.Put("vectors", index, -INFINITY);
        ExpectRefusal(parts.File(), ("\"" + std::to_string(index / 1000) + "\" is not finite").c_str());
        parts.Put("vectors", index, FLT_MAX);
    }
    EXPECT_NE(Map(parts.File()), nullptr) << err_.message;
}

TEST_F(ModelFile, EveryCutAndEveryChangedByteIsRefused) {
    const std::string file = Saved(MakeModel(GEMBED_SPACE_HYPERBOLIC, 2, {"a", "bc"}));
    std::mt19937 random(2);
    for (size_t at = 0; at < file.size(); at++) {
        ExpectRefusal(file.substr(0, at), at > 8 ? "cut short" : "model");
        std::string changed = file;
        changed[at] = static_cast<char>(changed[at] ^ 1 << random() % 8);
        ExpectRefusal(changed, "loaded: ");
    }
    ExpectRefusal(file + "\n", "bytes follow");
}

TEST_F(ModelFile, WrongContentIsRefusedDespiteItsChecksum) {
    const std::string file = Saved(MakeModel(GEMBED_SPACE_HYPERBOLIC, 2, {"a", "b", "c"}));
    const std::pair<void (*)(Parts &), const char *> cases[] = {
        {[](Parts &p) { p.metadata["format"] = "pt"; }, "not a gembed-gpu model"},
        {[](Parts &p) { p.metadata["format_version"] = "3"; }, "version 3, and this release reads up to 2"},
        {[](Parts &p) { p.metadata.erase("seed"); }, "lacks \"seed\""},
        {[](Parts &p) { p.metadata["seed"] = "-1"; }, "seed is \"-1\""},
        {[](Parts &p) { p.metadata["space"] = "torus"; }, "space is \"torus\""},
        {[](Parts &p) { p.metadata["dim"] = "4294967298"; }, "dim is"},
        {[](Parts &p) { p.metadata["dim"] = "3"; }, "vectors of 3 numbers, not 3 of 2"},
        {[](Parts &p) { p.metadata["radius"] = "nan"; }, "radius is"},
        {[](Parts &p) { p.metadata["epochs"] = "1,5"; }, "epochs is"},
        {[](Parts &p) { p.metadata["directed"] = "1"; }, "directed is"},
        {[](Parts &p) { p.metadata["coordinates"] = "cartesian"; }, "coordinates is"},
        {[](Parts &p) { p.metadata["window"] = "0"; }, "window is"},
        {[](Parts &p) { p.metadata["p"] = "0"; }, "p is"},
        {[](Parts &p) { p.metadata["q"] = "inf"; }, "q is"},
        {[](Parts &p) { p.metadata["negative_weight"] = "nan"; }, "negative_weight is"},
        {[](Parts &p) { p.metadata["weight_decay"] = "-1"; }, "weight_decay is"},
        {[](Parts &p) { p.metadata["warm_up"] = "1.5"; }, "warm_up is"},
        {[](Parts &p) { p.metadata["preset"] = "glove"; }, "preset is"},
        {[](Parts &p) { (p.tensors["context"] = p.tensors["vectors"]).shape = "2,3"; }, "type and shape"},
        {[](Parts &p) { (p.tensors["context"] = p.tensors["vectors"]).dtype = "I32"; }, "type and shape"},
        {[](Parts &p) { p.tensors["context"] = p.tensors["vectors"], p.Put("context", 2, -1.0F); },
         "context vector of \"b\" lies outside"},
        {[](Parts &p) { p.tensors.erase("names"); }, "tensor \"names\""},
        {[](Parts &p) { p.tensors["vectors"].dtype = "I32"; }, "F32 tensor \"vectors\""},
        {[](Parts &p) { p.tensors["vectors"].shape = "1152921504606846976,2"; }, "the limit of"},
        {[](Parts &p) { p.tensors["vectors"].shape = "2,1152921504606846976"; }, "do not agree"},
        {[](Parts &p) {
             p.tensors["vectors"] = {"F32", "0,2", ""};
         },
         "not 0 of 2"},
        {[](Parts &p) {
             p.tensors["name_offsets"] = {"I64", "0", ""};
         },
         "one name for each vector"},
        {[](Parts &p) { p.Put("name_offsets", 1, int64_t{-1}); }, "name of node 0"},
        {[](Parts &p) { p.Put("name_offsets", 2, int64_t{1}); }, "name of node 1"},
        {[](Parts &p) { p.Put("names", 1, '\0'); }, "name of node 1"},
        {[](Parts &p) { p.Put("names", 2, '\xff'); }, "name of node 2"},
        {[](Parts &p) { p.tensors["names"].bytes = "a\xc3\xab"; }, "name of node 1"},
        {[](Parts &p) { p.Put("names", 2, 'a'); }, "two nodes are named \"a\""},
        {[](Parts &p) { p.Put("vectors", 3, NAN); }, "\"b\" is not finite"},
        {[](Parts &p) { p.Put("vectors", 4, 0.0F); }, "\"c\" lies outside the half-space"},
    };
    for (const auto &[spoil, message] : cases) {
        Parts parts(file);
        spoil(parts);
        ExpectRefusal(parts.File(), message);
    }
}

TEST_F(ModelFile, ImpossibleHeadersAreRefusedBeforeAllocating) {
    const std::string one_byte = R"({"dtype":"U8","shape":[1],"data_offsets":[0,1]})";
    const std::string huge = R"({"__metadata__":{"format":"gembed","format_version":"1"},"a":{"dtype":"U8",)"
                             R"("shape":[1152921504606846976],"data_offsets":[0,1152921504606846976]}})";
    ExpectRefusal(Parts::WithHeader(huge), "cut short");
    ExpectRefusal(Parts::WithHeader("{\"a\":" + one_byte + ",\"b\":" + one_byte + "}") + "xx", "overlap");
    ExpectRefusal(Parts::WithHeader("{\"a\":" + one_byte + ",\"a\":" + one_byte + "}") + "x", "duplicate");
    ExpectRefusal(Parts::WithHeader(R"({"__metadata__":{"format":1}})"), "not all text");
    ExpectRefusal(Parts::WithHeader(R"({"a":[]})"), "do not agree");
    ExpectRefusal(Parts::WithHeader("{}"), "not a gembed-gpu model");
    ExpectRefusal("source\ttarget\na\tb\n", "if it is an edge list");

    folder_.Write("huge", Parts::WithHeader(huge) + std::string(200'000, 'x'));
    Process feeder(folder_, "mkfifo pipe; echo ready >&2; exec cat huge > pipe");
    feeder.WaitForErrorText("ready");
    gembed_model *model = nullptr;
    EXPECT_EQ(gembed_model_load(folder_.Path("pipe").c_str(), &model, &err_), GEMBED_ERROR_INPUT);
    EXPECT_THAT(err_.message, HasSubstr("cut short"));
}

TEST_F(ModelFile, ARowThatIsNotFiniteIsNeverWritten) {
    const Model model = MakeModel(GEMBED_SPACE_INNER, 2, {"a", "b"});
    const std::string file = Saved(model);
    model->rows[3] = INFINITY;
    EXPECT_EQ(gembed_model_save(model.get(), folder_.Path("saved").c_str(), &err_), GEMBED_ERROR_DIVERGED);
    EXPECT_TRUE(ReadFile(folder_.Path("saved")) == file);
}

TEST_F(ModelFile, ThreadsNameTheFirstFaultyRow) {
    const Model model = MakeModel(GEMBED_SPACE_INNER, 1024, Numbered(4096), true);
    for (const size_t node : {700, 900, 4000}) model->context[node * 1024 + 1023] = NAN;
    EXPECT_EQ(gembed_model_save(model.get(), folder_.Path("saved").c_str(), &err_), GEMBED_ERROR_DIVERGED);
    EXPECT_THAT(err_.message, HasSubstr("context vector of \"700\" is not finite"));
}

TEST_F(ModelFile, ACallersDecimalCommaChangesNothing) {
    const Model model = MakeModel(GEMBED_SPACE_INNER, 1024, Numbered(20));
    std::fill_n(model->rows, 20 * 1024, 0.5F);
    const std::string file = Saved(model), tsv = Exported(model);
    folder_.Write("source",
                  "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\nEND LC_NUMERIC\n");
    Shell(folder_, "localedef -c -i ./source ./comma");
    setenv("LOCPATH", folder_.Path(".").c_str(), 1);
    const bool has_comma = std::setlocale(LC_NUMERIC, "comma") && *std::localeconv()->decimal_point == ',';
    unsetenv("LOCPATH");
    if (!has_comma) GTEST_SKIP() << "localedef cannot build a locale here; install the locales package";
    const Model loaded = Load(file);
    EXPECT_TRUE(loaded && Saved(loaded) == file && Exported(loaded) == tsv) << err_.message;
    EXPECT_EQ(std::to_string(0.5), "0,500000");
    for (const std::string &path : {folder_.Path("plot.svg"), folder_.Path("plot.html")}) {
        EXPECT_EQ(gembed_plot(model.get(), path.c_str(), nullptr, nullptr, nullptr, &err_), GEMBED_OK);
        EXPECT_THAT(ReadFile(path), testing::AnyOf(HasSubstr("cx=\"400.0\""), HasSubstr("\"0\",0.0,0.0,")));
    }
    std::setlocale(LC_NUMERIC, "C");
}

// Reads as doubles, as a user's program would, and checks that the nodes are in order.
std::vector<Vector> ParseVectors(const std::string &tsv) {
    std::vector<Vector> vectors;
    std::istringstream lines(tsv);
    for (std::string line; std::getline(lines, line);) {
        char *at = line.data();
        EXPECT_EQ(std::strtoul(at, &at, 10), vectors.size());
        Vector &vector = vectors.emplace_back();
        while (*at == '\t') vector.push_back(std::strtod(at, &at));
    }
    return vectors;
}

long double SquaredGap(const Vector &a, const Vector &b) {
    long double sum = 0;
    for (size_t i = 0; i < a.size(); i++) sum += (a[i] - b[i]) * (a[i] - b[i]);
    return sum;
}

// Pairs of close neighbours, at radii up to the full 16, in random directions and straight up and down.
Model PointsOutToTheRim(int dim, size_t count) {
    Model model = MakeModel(GEMBED_SPACE_HYPERBOLIC, dim, Numbered(count));
    std::mt19937 random(dim);
    for (size_t node = 0; node < count; node += 2) {
        const long double radius =
            node < count / 2 ? 16 : std::uniform_real_distribution<double>(0, 16)(random);
        Vector direction(dim);
        for (long double &part : direction) part = node < 4 ? 0 : std::normal_distribution<double>()(random);
        if (node < 4) direction[0] = node == 0 ? 1 : -1;
        const long double length = sqrtl(SquaredGap(direction, Vector(dim)));
        const long double h = 1 / (coshl(radius) - sinhl(radius) * direction[0] / length);
        float *row = model->rows + node * dim;
        for (int i = 0; i < dim; i++)
            row[dim + i] = row[i] = i ? h * sinhl(radius) * direction[i] / length : h;
        row[dim] *= 0.9F;
    }
    return model;
}

TEST_F(Export, PointsAtTheFullRadiusKeepTheirDistances) {
    for (const int dim : {1, 2, 10, 128}) {
        const size_t count = 40;
        const Model model = PointsOutToTheRim(dim, count);
        const std::vector<Vector> ball = ParseVectors(Exported(model));
        const std::vector<Vector> lorentz = ParseVectors(Exported(model, GEMBED_COORDS_LORENTZ));
        ASSERT_EQ(ball.size(), count);
        ASSERT_EQ(lorentz.at(count - 1).size(), dim + 1);
        const auto row = [&](size_t node) {
            return Vector(model->rows + node * dim, model->rows + (node + 1) * dim);
        };
        const auto room = [&](size_t node) { return 1 - SquaredGap(ball[node], Vector(dim)); };
        for (size_t a = 0; a < count; a++) {
            ASSERT_GT(room(a), 0);
            EXPECT_NEAR(lorentz[a][0] * room(a) / (2 - room(a)), 1, 1e-7);
            for (int i = 0; i < dim; i++)
                EXPECT_NEAR(lorentz[a][i + 1] / (1 + lorentz[a][0]), ball[a][i], 1e-15);
            for (size_t b = 0; b < a; b++) {
                const long double stored =
                    acoshl(1 + SquaredGap(row(a), row(b)) / (2 * row(a)[0] * row(b)[0]));
                EXPECT_NEAR(acoshl(1 + 2 * SquaredGap(ball[a], ball[b]) / (room(a) * room(b))), stored, 1e-7);
            }
        }
        std::vector<double> vector(dim);
        ASSERT_EQ(gembed_model_vector(model.get(), 5, GEMBED_COORDS_POINCARE, vector.data(), dim, &err_),
                  GEMBED_OK);
        EXPECT_EQ(Vector(vector.begin(), vector.end()), ball[5]);
    }
}

TEST_F(Export, EveryFloatReadsBackExactlyAcrossBlocksAndThreads) {
    const size_t count = 400, dim = 1024;
    const Model model = MakeModel(GEMBED_SPACE_INNER, dim, Numbered(count));
    std::mt19937 random(3);
    for (size_t i = 0; i < count * dim; i++) {
        const uint32_t bits = random() % 0x7f800000 | random() << 31;
        std::memcpy(&model->rows[i], &bits, sizeof bits);
    }
    const std::vector<Vector> vectors = ParseVectors(Exported(model));
    ASSERT_EQ(vectors.size(), count);
    for (size_t node = 0; node < count; node++)
        ASSERT_EQ(std::vector<float>(vectors[node].begin(), vectors[node].end()),
                  std::vector(model->rows + node * dim, model->rows + (node + 1) * dim));
}

TEST(Decimal, IsWhatPrintfWrites) {
    std::vector<double> values = {0, DBL_MIN, DBL_MAX, 99999999.95, 0.99999999995};
    for (const double power : {1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8})
        values.insert(values.end(), {std::nextafter(power, 0), power, std::nextafter(power, DBL_MAX)});
    std::mt19937_64 random(5);
    // Short mantissas make exact ties.
    for (int i = 0; i < 30000; i++) {
        const int bits = 1 + static_cast<int>(random() % 53), size = static_cast<int>(random() % 46) - 16;
        values.push_back(std::ldexp(random() >> (64 - bits), size - bits) * (i % 2 ? 1 : -1));
    }
    for (const double value : values)
        for (const int digits : {9, 17}) {
            char expected[DECIMAL_BYTES], actual[DECIMAL_BYTES];
            std::snprintf(expected, sizeof expected, "%.*g", digits, value);
            ASSERT_EQ(std::string(actual, write_decimal(actual, value, digits)), expected);
        }
}

// tests/python checks the content with other tools' readers. These are the longest rows and names.
TEST_F(Export, EveryFormatHasTheSizeThatItsLayoutGives) {
    const Model model = MakeModel(GEMBED_SPACE_HYPERBOLIC, 1024, {std::string(4096, ' '), "b"});
    const size_t header = sizeof "2 1025", row = sizeof "1 0" + 1023 * (sizeof " 0" - 1);
    const std::tuple<gembed_export_format, size_t, std::string> cases[] = {
        {GEMBED_EXPORT_WORD2VEC, header + 4097 + 2 * (1 + row), ""},
        {GEMBED_EXPORT_WORD2VEC_BIN, header + 4097 + 2 * (2 + 1025 * sizeof(float)), ""},
        {GEMBED_EXPORT_NPY, 128 + 2 * (1025 * sizeof(double)), std::string(4096, ' ') + "\nb\n"},
        {GEMBED_EXPORT_PROJECTOR, 2 * row, "_\nb\n"}};
    for (const auto &[format, bytes, names] : cases) {
        gembed_export_options options;
        gembed_export_options_init(&options, sizeof options);
        options.format = format, options.coords = GEMBED_COORDS_LORENTZ;
        gembed_export_files files = {};
        files.struct_size = sizeof files;
        const std::string path = folder_.Path("out");
        ASSERT_EQ(gembed_export_check(path.c_str(), &options, &files, &err_), GEMBED_OK) << err_.message;
        ASSERT_EQ(gembed_export(model.get(), path.c_str(), &options, nullptr, &err_), GEMBED_OK)
            << err_.message;
        EXPECT_EQ(ReadFile(path).size(), bytes) << format;
        EXPECT_EQ(*files.names_path ? ReadFile(files.names_path) : "", names);
    }
}

TEST_F(Export, NamesAreQuotedOnlyWhereTheyWouldChange) {
    const Model model = MakeModel(GEMBED_SPACE_SPHERE, 1,
                                  {"007", "Lee, Ann", "C \"x\"", "\"q\" r", "a\tb", "a\nb", "a\r", " a"});
    EXPECT_EQ(Exported(model),
              "007\t1\t0\nLee, Ann\t1\t0\nC \"x\"\t1\t0\n\"\"\"q\"\" r\"\t1\t0\n\"a\tb\"\t1\t0\n"
              "\"a\nb\"\t1\t0\n\"a\r\"\t1\t0\n\" a\"\t1\t0\n");
    EXPECT_EQ(Exported(MakeModel(GEMBED_SPACE_INNER, 1, {std::string(4096, '"')})),
              std::string(8194, '"') + "\t1\n");
}

TEST_F(Export, WrongArgumentsAreRefused) {
    const Model model = MakeModel(GEMBED_SPACE_SPHERE, 2, {"a"});
    double vector[3];
    EXPECT_EQ(gembed_model_vector_size(model.get(), GEMBED_COORDS_DEFAULT), 3);
    EXPECT_EQ(gembed_model_vector_size(model.get(), GEMBED_COORDS_LORENTZ), 0);
    EXPECT_EQ(gembed_model_vector(model.get(), 1, GEMBED_COORDS_DEFAULT, vector, 3, &err_),
              GEMBED_ERROR_ARGUMENT);
    EXPECT_EQ(gembed_model_vector(model.get(), 0, GEMBED_COORDS_DEFAULT, vector, 2, &err_),
              GEMBED_ERROR_ARGUMENT);
    EXPECT_EQ(gembed_model_vector(model.get(), 0, GEMBED_COORDS_POINCARE, vector, 3, &err_),
              GEMBED_ERROR_ARGUMENT);
    EXPECT_THAT(err_.message, HasSubstr("for hyperbolic models"));
}

TEST_F(Export, CheckingAndCancellingLeaveTheOldFileAlone) {
    const std::string path = folder_.Write("tsv", "old");
    EXPECT_EQ(gembed_check_output(path.c_str(), &err_), GEMBED_OK);
    EXPECT_EQ(gembed_check_output(folder_.Path("new").c_str(), &err_), GEMBED_OK);
    const gembed_monitor cancel = {sizeof cancel, nullptr, nullptr,
                                   [](void *, const gembed_progress *) { return false; }};
    const Model model = MakeModel(GEMBED_SPACE_INNER, 2, {"a"});
    EXPECT_EQ(gembed_export(model.get(), path.c_str(), nullptr, &cancel, &err_), GEMBED_CANCELLED);
    EXPECT_EQ(Shell(folder_, "ls -A; cat tsv").out, "tsv\nold");
}

} // namespace model_test
