// --task classes and --propagate, as a user types them.
#include <gmock/gmock.h>

#include "support/process.h"

namespace classes_test {

using testing::HasSubstr;
using testing::IsSupersetOf;
using Members = std::map<std::string, std::string>;

class Classes : public testing::Test {
protected:
    Outcome Run(const std::string &command) const {
        return Shell(folder_, "ln -sfn '" + SourcePath("data") + "' data; gembed-gpu " + command);
    }

    Members Json(const std::string &command) const {
        const Outcome outcome = Run(command + " --json");
        EXPECT_EQ(outcome.status, 0) << command << outcome;
        return JsonMembers(outcome.out);
    }

    double MicroF1(const std::string &options) const {
        Json("train edges -o m --deterministic " + options);
        return std::stod(Json("eval m --labels labels --train-fraction 0.2 --repeats 3")["micro_f1"]);
    }

    ScratchFolder folder_;
};

TEST_F(Classes, OtherOptionsOverruleTheTask) {
    const std::string train = "train data/karate.tsv -o m --task classes --epochs 5 ";
    EXPECT_THAT(Json(train),
                IsSupersetOf(Members{
                    {"dim", "128"}, {"context", "false"}, {"propagate", "true"}, {"weight_decay", "0.04"}}));
    EXPECT_THAT(Json(train + "--dim 7 --weight-decay 0.5 --context --no-propagate"),
                IsSupersetOf(Members{
                    {"dim", "7"}, {"context", "true"}, {"propagate", "null"}, {"weight_decay", "0.5"}}));
    for (const char *other :
         {"--space sphere", "--loss softmax", "--radius 2", "--preset line", "--directed"})
        EXPECT_EQ(Json(train + other)["propagate"], "true") << other;
}

TEST_F(Classes, AShortRunOnADenseGraphTakesNoWalks) {
    Json("generate sbm --nodes 200 --edges 8000 --blocks 2 -o edges");
    const std::string train = "train edges -o m --task classes --dim 8 ";
    EXPECT_THAT(Json(train + "--epochs 10"),
                IsSupersetOf(Members{{"window", "1"}, {"weight_decay", "0.025"}}));
    for (const char *other : {"--epochs 20", "--epochs 10 --q 2", "--epochs 10 --window 2"})
        EXPECT_EQ(Json(train + other)["window"], "2") << other;
}

TEST_F(Classes, FindsPlantedBlocksBetterWithPropagation) {
    Json("generate sbm --nodes 1000 --edges 8000 --blocks 8 --mixing 0.55 -o edges --labels labels");
    EXPECT_GT(MicroF1("--task classes"), 0.85);
    EXPECT_GT(MicroF1("--task classes --epochs 10"),
              MicroF1("--task classes --epochs 10 --no-propagate") + 0.02);
    EXPECT_GT(MicroF1("--propagate"), 0.75);
    EXPECT_GT(MicroF1("--dim 64 --epochs 5 --propagate"), MicroF1("--dim 64 --epochs 5") + 0.02);
}

TEST_F(Classes, APropagatedModelHasUnitVectorsThatEveryCommandTakes) {
    EXPECT_THAT(Run("train data/lesmis.tsv -o m --propagate --context --epochs 50").err,
                HasSubstr("unit vectors"));
    EXPECT_THAT(Json("info m"),
                IsSupersetOf(Members{{"space", "\"inner\""}, {"dim", "10"}, {"context", "false"}}));
    const std::string far_from_one = "{ s = 0; for (i = 2; i <= NF; i++) s += $i * $i } (s - 1) ^ 2 > 1e-10";
    EXPECT_EQ(Run("export m | awk '" + far_from_one + "'").out, "");
    EXPECT_GT(std::stod(Json("eval m data/lesmis.tsv")["auc"]), 0.8);
    EXPECT_THAT(Run("bound data/lesmis.tsv --model m --fresh-samples 1000").out, HasSubstr("not its run"));
}

TEST_F(Classes, ARunMayStartFromAModelThatWasNotPropagated) {
    Json("train data/karate.tsv -o m --task classes --no-propagate --epochs 50");
    folder_.Write("more", "new\t1\nnew\t2\n");
    EXPECT_EQ(Json("train data/karate.tsv more --init m --task classes -o n --epochs 50")["new_nodes"], "1");
    EXPECT_THAT(Run("train more --init m --task classes -o n --epochs 50").err,
                HasSubstr("earlier edges too"));
    const std::pair<std::string, std::string> refused[] = {
        {"--init n", "was propagated"},
        {"--init m --freeze --task classes", "--freeze"},
        {"--propagate --no-propagate", "contradicts"},
        {"--task classes --features data/digits/digits.tsv", "--task has no meaning"}};
    for (const auto &[options, cause] : refused) {
        const Outcome outcome = Run("train absent -o o " + options);
        EXPECT_EQ(outcome.status, 2) << options;
        EXPECT_THAT(outcome.err, HasSubstr(cause));
    }
}

} // namespace classes_test
