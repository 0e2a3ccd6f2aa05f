// Presets, walks and the context table, as a user types them.
#include <gmock/gmock.h>

#include "support/process.h"

namespace preset_test {

using testing::HasSubstr;
using testing::IsSupersetOf;
using Members = std::map<std::string, std::string>;

class Presets : public testing::Test {
protected:
    Outcome Run(const std::string &command) const {
        return Shell(folder_, "ln -sfn '" + SourcePath("data") + "' data; gembed-gpu " + command);
    }

    Members Json(const std::string &command) const {
        const Outcome outcome = Run(command + " --json");
        EXPECT_EQ(outcome.status, 0) << command << outcome;
        return JsonMembers(outcome.out);
    }

    ScratchFolder folder_;
};

TEST_F(Presets, ApplyBeforeTheOtherOptions) {
    const std::string train = "train data/karate.tsv -o m --epochs 5 ";
    EXPECT_THAT(
        Json(train + "--preset line"),
        IsSupersetOf(Members{{"dim", "128"}, {"negatives", "1"}, {"window", "1"}, {"context", "true"}}));
    EXPECT_THAT(
        Json(train + "--dim 7 --no-context --preset node2vec --p 2"),
        IsSupersetOf(Members{
            {"dim", "7"}, {"window", "5"}, {"q", "0.5"}, {"context", "false"}, {"shared_negatives", "8"}}));
    EXPECT_THAT(Json("train data/karate.tsv --init m -o n --epochs 5"),
                IsSupersetOf(Members{{"dim", "7"}, {"q", "0.5"}, {"context", "false"}}));
    for (const char *other : {"--space hyperbolic", "--loss softmax", "--sampler auto", "--radius 2"})
        EXPECT_EQ(Json(train + "--preset deepwalk " + other)["window"], "5");
}

TEST_F(Presets, SeparateTheKarateClubsWithTheirDefaults) {
    for (const std::string options : {"--preset deepwalk", "--preset node2vec", "--window 3 --epochs 300"}) {
        Json("train data/karate.tsv -o m " + options);
        EXPECT_GT(std::stod(Json("eval m --labels data/karate-labels.tsv --normalize")["micro_f1"]), 0.88)
            << options;
    }
}

TEST_F(Presets, FrozenNodesKeepBothTheirRows) {
    Json("train data/karate.tsv -o m --preset deepwalk --dim 16 --epochs 20");
    folder_.Write("more", "new 1\nnew 2\n");
    Json("train more --init m --freeze -o n --epochs 50");
    for (const std::string table : {"", "--context"})
        EXPECT_EQ(Run("export n " + table + " | head -n 34").out, Run("export m " + table).out);
}

TEST_F(Presets, OptionsWithNoEffectAreRefused) {
    const std::pair<std::string, std::string> cases[] = {{"--p 2", "--window 2 or more"},
                                                         {"--preset line --q 2", "--window 2 or more"},
                                                         {"--window 3 --sampler simple", "walks"},
                                                         {"--preset deepwalk --samples 100", "--samples"},
                                                         {"--window 101", "from 1 to 100"},
                                                         {"--weight-decay 0.1", "--space inner"},
                                                         {"--negative-weight 2", "--sampler skipgram"},
                                                         {"--preset line --shared-negatives 3", "1, 2, 4"},
                                                         {"--context --no-context", "contradicts"}};
    for (const auto &[options, cause] : cases) {
        const Outcome outcome = Run("train absent -o m " + options);
        EXPECT_EQ(outcome.status, 2) << options;
        EXPECT_THAT(outcome.err, HasSubstr(cause));
    }
}

} // namespace preset_test
