// Fails the first call of a kind, then the second, and so on until a run meets no fault. LeakSanitizer judges
// all of the runs when the program ends.
#include <dlfcn.h>
#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <set>

#include "faults/commands.h"
#include "faults/workspace.h"
#include "support/environment.h"

namespace commands_test {

using testing::AssertionFailure;
using testing::AssertionResult;

bool Mentions(const std::string &text, const std::string &pattern) {
    return testing::Value(text, testing::ContainsRegex(pattern));
}

class Faults : public testing::TestWithParam<Command> {
protected:
    void RunUndisturbed(const std::string &device) {
        line_ = GetParam().line + (GetParam().takes_device ? " --device " + device : "");
        if (Mentions(line_, "--resume")) earlier_["out.checkpoint"] = workspace_.FirstCheckpoint(line_);
        whole_ = Run();
        ASSERT_EQ(whole_.status, 0) << whole_;
        for (const auto &file : whole_.files) earlier_[file.first] = "precious";
    }

    Attempt Run(const Fault &fault = {}) const {
        return workspace_.Run(line_, earlier_, fault);
    }

    AssertionResult IsRightOrRefused(const Attempt &run, const std::string &cause) const {
        const char *wrong = run.status == 0 ? WrongInSuccess(run) : WrongInFailure(run, cause);
        if (run.leaked_descriptors) wrong = "a descriptor was left open";
        if (!wrong) return testing::AssertionSuccess();
        return AssertionFailure() << wrong << "\n" << line_ << "\nstatus " << run.status << ": " << run.err;
    }

    // Returns how many of the runs failed.
    int Sweep(fault_kind kind, const std::string &cause) const {
        for (int n = 1, failures = 0;; n += kind == FAULT_FULL_DISK ? 1 : GetParam().stride) {
            const Attempt run = Run({kind, n});
            const AssertionResult verdict = IsRightOrRefused(run, cause);
            EXPECT_TRUE(verdict) << "call " << n << ": " << run.failed_call;
            if (!verdict || !run.failed_call) return failures;
            failures += run.status != 0;
        }
    }

    Workspace workspace_;
    std::string line_;
    Attempt whole_;
    Files earlier_;

private:
    mutable std::set<std::string> sound_checkpoints_;

    bool LeadsToTheWholeModel(const std::string &checkpoint) const {
        if (!sound_checkpoints_.insert(checkpoint).second) return true;
        Environment environment;
        environment.Set("CUDASIM_FAIL_CALL", "0");
        return workspace_.Run(line_ + " --resume", {{"out.checkpoint", checkpoint}}).files == whole_.files;
    }

    const char *WrongInSuccess(const Attempt &run) const {
        if (run.files != whole_.files) return "the files differ from those of an undisturbed run";
        return run.out == whole_.out && run.err.empty() ? nullptr : "it printed something else";
    }

    const char *WrongInFailure(const Attempt &run, const std::string &cause) const {
        if (run.status != 1) return "the status is not 1";
        if (run.err.rfind("gembed-gpu: ", 0) != 0 || run.err.find('\n') != run.err.size() - 1)
            return "the error is not one line";
        if (!Mentions(run.err, cause)) return "the error does not name the cause";
        // The files are in place by the time that the result is printed.
        const bool at_the_end = Mentions(run.err, "the result|standard output");
        Files files = run.files;
        if (files.count("out.checkpoint")) {
            if (!LeadsToTheWholeModel(files["out.checkpoint"])) return "the checkpoint is unsound";
            files.erase("out.checkpoint");
            if (earlier_.count("out.checkpoint")) files["out.checkpoint"] = earlier_.at("out.checkpoint");
        }
        if (files == earlier_ || (at_the_end && run.files == whole_.files)) return nullptr;
        return "a file was changed, lost or left behind";
    }
};

class OnTheCpu : public Faults {
protected:
    void SetUp() override {
        RunUndisturbed("cpu");
    }
};

TEST_P(OnTheCpu, EachAllocationFails) {
    const int failures = Sweep(FAULT_ALLOCATION, "memory");
    EXPECT_GT(failures + Sweep(FAULT_JSON_ALLOCATION, "memory"), 0);
}

TEST_P(OnTheCpu, EachFileCallFails) {
    EXPECT_GT(Sweep(FAULT_FILE_CALL, "Input/output error"), 0);
    EXPECT_GT(Sweep(FAULT_FULL_DISK, "No space left on device"), 0);
    EXPECT_EQ(Sweep(FAULT_SHORT_WRITE, "write"), 0);
}

TEST_P(OnTheCpu, TheSystemRefusesTheOutput) {
    int ends[2];
    ASSERT_EQ(pipe(ends), 0);
    close(ends[0]);
    const int full = open("/dev/full", O_WRONLY);
    for (const auto &[descriptor, cause] : {std::pair(ends[1], "Broken pipe"), {full, "No space left"}}) {
        const Attempt run = Run({FAULT_NONE, 0, descriptor});
        EXPECT_EQ(run.status, whole_.out.empty() ? 0 : 1);
        EXPECT_TRUE(IsRightOrRefused(run, std::string("cannot write standard output: ") + cause));
        close(descriptor);
    }

    const Attempt run = Run({FAULT_NONE, 0, -1, 16});
    EXPECT_EQ(run.status, 1);
    EXPECT_TRUE(IsRightOrRefused(run, "File too large"));
}

// Parsing is the same code for every command.
class WhileParsing : public OnTheCpu {};

TEST_P(WhileParsing, EachAllocationOfJanssonFails) {
    EXPECT_GT(Sweep(FAULT_JSON_PARSING, "memory"), 0);
}

class OnTheSimulator : public Faults {
protected:
    void SetUp() override {
        const std::string path = BuildPath("libgembed_cudasim_faults.so");
        if (access(path.c_str(), F_OK) != 0) GTEST_SKIP() << "no CUDA toolkit";
        module_ = dlopen(path.c_str(), RTLD_NOW);
        ASSERT_TRUE(module_) << dlerror();
        environment_.Set("GEMBED_CUDA_MODULE", path);
        environment_.Set("CUDASIM_AUDIT", "1");
        environment_.Set("CUDASIM_MULTIPROCESSORS", "1");
        RunUndisturbed("cuda");
    }

    template <typename Result>
    Result Ask(const char *function) const {
        return reinterpret_cast<Result (*)()>(dlsym(module_, function))();
    }

    void *module_ = nullptr;
    Environment environment_;
};

TEST_P(OnTheSimulator, EachAllocationFails) {
    EXPECT_GT(Sweep(FAULT_ALLOCATION, "memory"), 0);
    EXPECT_EQ(Ask<size_t>("cudasim_live_bytes"), 0U);
}

TEST_P(OnTheSimulator, EachCudaCallFails) {
    size_t failures = 0;
    for (size_t n = 1;; n++) {
        environment_.Set("CUDASIM_FAIL_CALL", std::to_string(n));
        const Attempt run = Run();
        const size_t calls = Ask<size_t>("cudasim_call_count");
        ASSERT_EQ(Ask<size_t>("cudasim_live_bytes"), 0U) << "call " << n;
        ASSERT_TRUE(IsRightOrRefused(run, "GPU|cuBLAS|cuSOLVER")) << "call " << n;
        failures += run.status != 0;
        if (calls < n) break;
    }
    EXPECT_GT(failures, 10U);
}

std::vector<Command> CommandsWithADevice() {
    std::vector<Command> chosen;
    for (const Command &command : kCommands)
        if (command.takes_device) chosen.push_back(command);
    return chosen;
}

std::string NameOf(const testing::TestParamInfo<Command> &info) {
    return info.param.name;
}

INSTANTIATE_TEST_SUITE_P(, OnTheCpu, testing::ValuesIn(kCommands), NameOf);
INSTANTIATE_TEST_SUITE_P(, WhileParsing,
                         testing::Values(Command{"AModel", "info ../encoder"},
                                         Command{"Benchmarks",
                                                 "bench --compare ../bench.json ../bench.json"}),
                         NameOf);
INSTANTIATE_TEST_SUITE_P(, OnTheSimulator, testing::ValuesIn(CommandsWithADevice()), NameOf);

} // namespace commands_test
