// select, as a user types it.
#include <csignal>
#include <gmock/gmock.h>

#include "support/process.h"

namespace select_test {

using testing::HasSubstr;
using testing::Not;

class Select : public testing::Test {
protected:
    Outcome Run(const std::string &command, int status = 0) const {
        Outcome outcome = Shell(folder_, "ln -sfn '" + SourcePath("data") + "' data && " + command);
        EXPECT_EQ(outcome.status, status) << command << outcome;
        return outcome;
    }

    ScratchFolder folder_;
};

TEST_F(Select, ThePrintedCommandTrainsTheModelThatWasWritten) {
    Run("cp data/lesmis.tsv \"it's here\"");
    for (const std::string flags :
         {"--space 'sphere, inner' --no-header --separator tab --loss hinge --lr 0.1 --seed 7",
          "--space sphere --radius 9 --directed --samples 300"}) {
        Run("gembed-gpu select \"it's here\" --dim 2,3 --epochs 9 -o best " + flags + " >answer");
        Run("mv best first && grep '^  gembed-gpu train' answer | sh && cmp best first");
    }
}

TEST_F(Select, AnAmpleBudgetChangesNothingAndATightOneIsReported) {
    const std::string command = "gembed-gpu select data/karate.tsv --dim 2,3 --epochs 18 --json --budget ";
    auto ample = JsonMembers(Run(command + "1e6").out), unlimited = JsonMembers(Run(command + "inf").out);
    EXPECT_THAT(JsonMembers(ample.at("best")),
                testing::IsSupersetOf({testing::Key("space"), testing::Key("dim"), testing::Key("radius")}));
    EXPECT_EQ(ample.at("shortened"), "false");
    ample.erase("seconds");
    unlimited.erase("seconds");
    EXPECT_EQ(ample, unlimited);
    const Outcome tight = Run(command + "1e-9");
    EXPECT_EQ(JsonMembers(tight.out).at("shortened"), "true");
    EXPECT_THAT(tight.err, HasSubstr("could not be kept"));
}

TEST_F(Select, RadiiThatASpaceCannotTakeAreLeftOutOrMerged) {
    const Outcome outcome = Run("gembed-gpu select data/karate.tsv --dim 2,2 --radius 20,inf --epochs 2 | "
                                "awk '$2 == 2 { print $1, $3 }' | sort");
    EXPECT_EQ(outcome.out, "euclidean 20\neuclidean inf\nsips 20\nsips inf\nsphere 3.142\n");
    EXPECT_THAT(outcome.err, HasSubstr("leaving out hyperbolic with radius 20"));
    EXPECT_THAT(outcome.err, HasSubstr("whole sphere"));
}

TEST_F(Select, RefusalsSayWhatToDo) {
    folder_.Write("star", "a b\na c\na d\n");
    folder_.Write("triangle", "a b\nb c\nc a\n");
    const std::pair<std::string, std::string> cases[] = {
        {"data/mammals-tree.tsv --directed", "pass --closure"},
        {"star", "is a tree"},
        {"triangle", "raise --fraction"},
        {"missing --dim 2,,5", "--dim: expected an integer"},
        {"missing --space sphere,flat", "got \"flat\""},
        {"missing --space hyperbolic --radius 17", "at most 16"},
        {"missing --radius 5,1e-9", "--radius: expected a number from 0.001"},
        {"missing --queries 1", "at least 2"},
        {"missing --threshold 1", "softmax has no threshold"},
        {"missing --dim $(seq -s, 65)", "64 values at most"},
        {"missing --dim $(seq -s, 64) --radius $(seq -s, 16)", "more than 1024 candidates"}};
    for (const auto &[arguments, text] : cases)
        EXPECT_THAT(Run("gembed-gpu select " + arguments, 2).err, HasSubstr(text));
    const Outcome unwritable = Shell(folder_, "gembed-gpu select missing -o no/folder");
    EXPECT_THAT(unwritable.err, testing::AllOf(HasSubstr("no/folder"), Not(HasSubstr("missing"))));
    EXPECT_THAT(Run("gembed-gpu select data/mammals-tree.tsv --closure --space sphere --dim 2 --radius 1 "
                    "--epochs 1 --queries 9 --json")
                    .out,
                HasSubstr("\"test_edges\": 653, \"validation_queries\": 9"));
}

TEST_F(Select, AnInterruptLeavesTheOldModel) {
    folder_.Write("model", "precious");
    Process process(folder_,
                    "TERM=xterm exec gembed-gpu select '" + SourcePath("data/karate.tsv") +
                        "' --epochs 1e9 --budget inf -o model",
                    Process::Errors::kToTerminal);
    process.WaitForErrorText("first round");
    process.Signal(SIGINT);
    EXPECT_EQ(process.Finish().status, 128 + SIGINT);
    EXPECT_EQ(ReadFile(folder_.Path("model")), "precious");
}

} // namespace select_test
