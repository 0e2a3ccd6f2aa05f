// bound, as a user types it.
#include <gmock/gmock.h>

#include "support/process.h"

namespace bound_test {

using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::StartsWith;
using Members = std::map<std::string, std::string>;

class BoundCommand : public testing::Test {
protected:
    void SetUp() override {
        Run("cp '" + SourcePath("data/karate.tsv") + "' g");
    }

    std::string Run(const std::string &command) const {
        const Outcome outcome = Shell(folder_, command);
        EXPECT_EQ(outcome.status, 0) << command << outcome;
        return outcome.out;
    }

    Members Json(const std::string &options) const {
        return JsonMembers(Run("gembed-gpu bound g --json " + options));
    }

    ScratchFolder folder_;
};

TEST_F(BoundCommand, DefaultsToThePapersSettingAndKeepsEveryKey) {
    EXPECT_THAT(Json(""), IsSupersetOf(Members{{"sampler", "\"simple\""},
                                               {"loss_function", "\"ramp\""},
                                               {"power", "2"},
                                               {"negatives", "1"},
                                               {"samples", "78.0"},
                                               {"certificate", "null"}}));
    Members bounds = JsonMembers(Json("--loss zero_one")["bounds"]);
    for (const char *name : {"published", "corrected", "metric"})
        EXPECT_THAT(JsonMembers(bounds[name]),
                    IsSupersetOf(Members{{"value", "null"}, {"log10", "null"}, {"vacuous", "null"}}));
    Members huge = JsonMembers(JsonMembers(Json("--radius 700")["bounds"])["corrected"]);
    EXPECT_THAT(huge, IsSupersetOf(Members{{"value", "null"}, {"vacuous", "true"}}));
    EXPECT_NEAR(std::stod(huge["log10"]), 609, 1);
    EXPECT_EQ(JsonMembers(Json("--space inner --radius inf")["best"])["name"], "\"counting\"");
}

TEST_F(BoundCommand, LeadsWithWhatCanBeUsed) {
    const std::pair<const char *, const char *> cases[] = {
        {"", "With 78 sequences every proved bound is vacuous"},
        {"--samples 1e6 --delta 0.01", "With 1000000 sequences and 99% confidence"},
        {"--space euclidean --radius inf --loss hinge", "No bound applies"},
        {"--loss zero_one --radius 1 --threshold 100", "Within this radius the loss is constant"}};
    for (const auto &[options, start] : cases)
        EXPECT_THAT(Run(std::string("gembed-gpu bound g ") + options),
                    testing::AllOf(StartsWith(start), HasSubstr("not a guarantee\ncorrected")));
}

TEST_F(BoundCommand, FollowsTheModelUnlessAnOptionIsGiven) {
    Run("gembed-gpu train g -o fixed --directed --samples 300 --epochs 5 --loss hinge --threshold 3 "
        "--negatives 2 && "
        "gembed-gpu train g -o fresh --sampler skipgram --epochs 2 && gembed-gpu train g -o auto --epochs "
        "20");
    const std::pair<const char *, Members> cases[] = {
        {"fixed", {{"directed", "true"}, {"samples", "300.0"}, {"threshold", "3.0"}, {"negatives", "2"}}},
        {"fixed --undirected --samples 9 --negatives 4",
         {{"directed", "false"}, {"samples", "9.0"}, {"negatives", "4"}}},
        {"fixed --loss zero_one", {{"threshold", "3.0"}}},
        {"fixed --loss softmax", {{"threshold", "null"}}},
        {"fresh", {{"samples", "156.0"}, {"alpha", "0.75"}, {"power", "1"}}},
        {"fresh --sampler simple", {{"alpha", "null"}}},
        {"auto", {{"samples", "78.0"}, {"loss_function", "\"zero_one\""}, {"sampler", "\"simple\""}}},
        {"auto --loss ramp --power 2", {{"threshold", "6.0"}}}};
    const std::string few = "--fresh-samples 2000 --model ";
    for (const auto &[options, expected] : cases)
        EXPECT_THAT(Json(few + options), IsSupersetOf(expected)) << options;

    Members errors = JsonMembers(Json(few + "auto")["certificate"]);
    EXPECT_NEAR(2 * std::stod(errors["error_rate_upper"]), std::stod(errors["risk_upper"]), 1e-12);
    EXPECT_EQ(JsonMembers(Json(few + "fixed")["certificate"])["training_samples"], "300");
    EXPECT_THAT(Run("gembed-gpu bound g " + few + "auto"),
                testing::AllOf(StartsWith("To learn how often"),
                               HasSubstr("This measures how well the model fits"),
                               HasSubstr("With 95% confidence, this model"), HasSubstr("the auto sampler")));
}

TEST_F(BoundCommand, RefusalsNameTheCause) {
    folder_.Write("triangle", "a b\nb c\nc a\n");
    const std::pair<const char *, const char *> cases[] = {
        {"missing --delta 1", "--delta must be"},
        {"missing --sampler auto", "simple or skipgram"},
        {"missing --alpha 1", "--alpha needs --sampler skipgram"},
        {"missing --fresh-samples 5", "needs --model"},
        {"- --model -", "cannot both be standard input"},
        {"triangle", "every pair of nodes is an edge"}};
    for (const auto &[options, cause] : cases) {
        const Outcome outcome = Shell(folder_, std::string("gembed-gpu bound ") + options);
        EXPECT_EQ(outcome.status, 2) << options;
        EXPECT_THAT(outcome.err, HasSubstr(cause));
    }
}

TEST(BoundWarnings, SayWhenAStatementDoesNotCoverTheModel) {
    const ScratchFolder folder;
    folder.Write("g", "a b\nb c\nc d\n");
    const Outcome outcome = Shell(folder, "gembed-gpu train g --samples 5000 --epochs 0.5 -o m && "
                                          "gembed-gpu bound g --model m --radius 0.01 --fresh-samples 10");
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(outcome.err, testing::HasSubstr("bounds for radius 0.01 do not cover it"));
    EXPECT_THAT(outcome.err, testing::HasSubstr("before one pass"));
}

} // namespace bound_test
