// The lists of options and spaces, against the structs and the checks that they describe.
#include <gmock/gmock.h>

#include <cmath>
#include <cstring>
#include <regex>

#include "gembed/gembed.h"
#include "support/files.h"

namespace schema_test {

using testing::HasSubstr;

struct Both {
    Both() {
        gembed_train_options_init(&train, sizeof train);
        gembed_encoder_options_init(&encoder, sizeof encoder);
    }

    gembed_train_options train = {};
    gembed_encoder_options encoder = {};
};

// Calls `use` with a zero of the member's type.
template <class Use>
auto WithType(const gembed_option &option, Use use) {
    if (option.type == GEMBED_OPTION_BOOL) return use(false);
    if (option.type == GEMBED_OPTION_REAL) return use(0.0);
    if (option.type == GEMBED_OPTION_INT32 || option.type == GEMBED_OPTION_CHOICE) return use(int32_t{0});
    if (option.type == GEMBED_OPTION_TEXT || option.type == GEMBED_OPTION_MODEL) return use(uintptr_t{0});
    return use(uint64_t{0});
}

class Schema : public testing::TestWithParam<gembed_option_set> {
protected:
    static bool IsTraining() {
        return GetParam() == GEMBED_OPTIONS_TRAIN;
    }

    static std::vector<gembed_option> All() {
        std::vector<gembed_option> all;
        while (const gembed_option *option = gembed_option_at(GetParam(), all.size())) all.push_back(*option);
        return all;
    }

    static char *Member(Both &both, const gembed_option &option) {
        return (IsTraining() ? reinterpret_cast<char *>(&both.train)
                             : reinterpret_cast<char *>(&both.encoder)) +
               option.offset;
    }

    // Empty if the value is accepted.
    static std::string Refusal(const gembed_option &option, double value) {
        Both both;
        both.train.device = "cpu";
        std::fill_n(both.encoder.hidden_units, GEMBED_MAX_HIDDEN_LAYERS, 1);
        WithType(option, [&](auto zero) {
            const auto typed = static_cast<decltype(zero)>(value);
            std::memcpy(Member(both, option), &typed, sizeof typed);
        });
        gembed_error err = {};
        const gembed_status status = IsTraining()
                                         ? gembed_train_options_check(&both.train, &err)
                                         : gembed_encoder_options_check(&both.train, &both.encoder, &err);
        EXPECT_THAT(status, testing::AnyOf(GEMBED_OK, GEMBED_ERROR_ARGUMENT));
        return status == GEMBED_OK ? "" : err.message;
    }
};

TEST_P(Schema, ListsEveryMemberInTheHeaderWithItsType) {
    std::string text =
        ReadFile(SourcePath(IsTraining() ? "include/gembed/train.h" : "include/gembed/encoder.h"));
    text.resize(text.find(IsTraining() ? "} gembed_train_options;" : "} gembed_encoder_options;"));
    text = std::regex_replace(text.substr(text.rfind("struct_size;")), std::regex(R"(/\*[^]*?\*/)"), "");
    const std::vector<std::string> types = {"bool",     "gembed_", "int32_t", "uint64_t",
                                            "uint64_t", "double",  "char",    "gembed_model"};
    std::vector<gembed_option> listed;
    const std::regex member(R"((\w+)[\s*]+(\w+)(\[\w+\])?;)");
    for (std::sregex_iterator found(text.begin(), text.end(), member), end; found != end; ++found) {
        const std::string name = (*found)[2];
        const gembed_option *option = gembed_option_find(GetParam(), name.c_str());
        ASSERT_EQ(!option, name == "checkpoints" || name == "hidden_units" || name == "reserved")
            << name; // no single value
        if (!option) continue;
        EXPECT_THAT((*found)[1].str(), testing::StartsWith(types.at(option->type))) << name;
        EXPECT_GT(option->offset, listed.empty() ? 0 : listed.back().offset) << name;
        listed.push_back(*option);
    }
    EXPECT_EQ(listed.size(), All().size());
}

TEST_P(Schema, FindsEachOptionByItsNameAndNoOther) {
    for (size_t i = 0; const gembed_option *option = gembed_option_at(GetParam(), i); i++) {
        EXPECT_EQ(gembed_option_find(GetParam(), option->name), option);
        EXPECT_TRUE(option->flag && option->help && option->section && option->methods) << option->name;
        EXPECT_EQ(!option->value_name, option->type == GEMBED_OPTION_BOOL) << option->name;
        EXPECT_EQ(!option->choice_name, option->type != GEMBED_OPTION_CHOICE) << option->name;
    }
    for (const char *name : {"", "lr", "struct_size"}) EXPECT_FALSE(gembed_option_find(GetParam(), name));
    EXPECT_FALSE(gembed_option_at(GetParam(), SIZE_MAX));
}

TEST_P(Schema, ListsTheDefaultsThatInitSets) {
    Both both;
    for (const gembed_option &option : All()) {
        const double value = WithType(option, [&](auto typed) {
            std::memcpy(&typed, Member(both, option), sizeof typed);
            return double(typed);
        });
        const bool marked = std::isnan(option.default_value) && option.type != GEMBED_OPTION_REAL;
        EXPECT_THAT(value,
                    testing::NanSensitiveDoubleEq(marked ? double(GEMBED_DEFAULT) : option.default_value))
            << option.name;
    }
}

TEST_P(Schema, RefusesAValueOutsideEachRangeAndNoneAtItsEnds) {
    for (const gembed_option &option : All()) {
        SCOPED_TRACE(option.name);
        if (option.choice_name) {
            int32_t count = 0;
            for (; option.choice_name(count); count++)
                EXPECT_THAT(Refusal(option, count), Not(HasSubstr("unknown")));
            for (int32_t value : {-2, count}) EXPECT_THAT(Refusal(option, value), HasSubstr("unknown"));
        }
        if (option.max == 0) continue;
        const bool real = option.type == GEMBED_OPTION_REAL;
        std::vector<double> outside = {real ? std::nextafter(option.min, -HUGE_VAL)
                                            : option.min - (option.min == 0 ? 2 : 1)};
        if (real || option.max < INT32_MAX)
            outside.push_back(real ? std::nextafter(option.max, HUGE_VAL) : option.max + 1);
        if (real) outside.push_back(-HUGE_VAL);
        if (real && !option.allow_infinity) outside.push_back(HUGE_VAL);
        const std::string flag = std::string("--") + option.flag;
        for (double value : outside)
            EXPECT_THAT(Refusal(option, value), testing::ContainsRegex(flag + " (must be from|takes up to)"))
                << value;
        EXPECT_THAT(Refusal(option, option.min), Not(HasSubstr("must be from")));
        // These two end at another option's value.
        if (flag == "--negative-dims" || flag == "--hard-negatives") continue;
        EXPECT_THAT(Refusal(option, option.max), Not(HasSubstr("must be from")));
    }
}

TEST_P(Schema, CopiesOneMemberAndNothingElse) {
    for (const gembed_option &option : All()) {
        const std::string from(sizeof(Both), '\1');
        std::string to(sizeof(Both), '\0'), expected = to;
        const size_t bytes = WithType(option, [](auto zero) { return sizeof zero; });
        gembed_option_copy(&option, to.data(), from.data());
        EXPECT_EQ(to, expected.replace(option.offset, bytes, bytes, '\1')) << option.name;
    }
}

INSTANTIATE_TEST_SUITE_P(Of, Schema, testing::Values(GEMBED_OPTIONS_TRAIN, GEMBED_OPTIONS_ENCODER));

TEST(SpaceInfo, DescribesEverySpaceAndNoOther) {
    gembed_space_info info = {};
    info.struct_size = sizeof info;
    int32_t space = 0;
    for (; gembed_space_describe(space, &info); space++) {
        const std::string name = info.name;
        SCOPED_TRACE(name);
        EXPECT_EQ(name, gembed_space_name(space));
        EXPECT_EQ(info.curvature, (name == "sphere") - (name == "hyperbolic"));
        EXPECT_EQ(info.diameter, name == "sphere" ? M_PI : HUGE_VAL);
        EXPECT_EQ(info.similarity, info.curvature == 0 && name != "euclidean");
        EXPECT_EQ(info.has_theorem, !info.similarity || name == "inner");
        Both both;
        both.train.space = static_cast<gembed_space>(space), both.train.device = "cpu";
        EXPECT_EQ(info.has_encoders,
                  gembed_encoder_options_check(&both.train, nullptr, nullptr) == GEMBED_OK);
    }
    EXPECT_GE(space, 7);
    EXPECT_FALSE(gembed_space_name(space));
    EXPECT_FALSE(gembed_space_describe(-1, &info));
}

TEST(SpaceInfo, FillsNoMoreThanAShorterStructHas) {
    gembed_space_info info = {};
    info.struct_size = offsetof(gembed_space_info, curvature);
    ASSERT_TRUE(gembed_space_describe(GEMBED_SPACE_SPHERE, &info));
    EXPECT_EQ(info.diameter, M_PI);
    EXPECT_EQ(info.curvature, 0);
}

} // namespace schema_test
