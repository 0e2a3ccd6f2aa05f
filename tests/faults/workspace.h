// Runs the command line's own main() in this process, which is cheap enough to do thousands of times.
#ifndef GEMBED_TESTS_FAULTS_WORKSPACE_H
#define GEMBED_TESTS_FAULTS_WORKSPACE_H

#include <sys/resource.h>

#include "support/process.h"

extern "C" {
#include "faults/inject.h"
}

using Files = std::map<std::string, std::string>; // names and contents

struct Fault {
    fault_kind kind = FAULT_NONE;
    int n = 0;
    int standard_output = -1; // a descriptor to use in place of a file
    rlim_t max_file_bytes = RLIM_INFINITY;
};

struct Attempt : Outcome {
    const char *failed_call = nullptr;
    int leaked_descriptors = 0;
    Files files; // all that the working folder holds afterwards
};

// A working folder for outputs. Its inputs are in ../, and are made once for all tests.
class Workspace {
public:
    Workspace();
    ~Workspace();
    Workspace(const Workspace &) = delete;
    Workspace &operator=(const Workspace &) = delete;

    // Runs a command, whose words have spaces between them, in a folder that holds just `files`.
    Attempt Run(const std::string &command, const Files &files = {}, const Fault &fault = {}) const;

    // The first checkpoint of a command whose output is "out", which a fault then stops.
    std::string FirstCheckpoint(const std::string &command) const;

private:
    std::string earlier_folder_;
};

#endif
