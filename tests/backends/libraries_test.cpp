// The real CUDA module against the toolkit's real libraries, which load without a driver.
#include <dlfcn.h>
#include <filesystem>

#include "backends/harness.h"
#include "support/files.h"

namespace libraries_test {

bool IsLoaded(const std::string &library) {
    return ReadFile("/proc/self/maps").find("/" + library + ".so") != std::string::npos;
}

TEST(CudaLibraries, LoadOneAtATimeWithEveryFunction) {
    const std::string path = BuildPath("gembed/libgembed_cuda.so");
    if (!std::filesystem::exists(path)) GTEST_SKIP() << "this build is CPU-only";
    const bool fresh = !IsLoaded("libcublas"); // with a GPU, an earlier test may have used them
    void *module = dlopen(path.c_str(), RTLD_NOW);
    ASSERT_TRUE(module) << dlerror();
    const auto *cuda = static_cast<const backend *>(dlsym(module, BACKEND_MODULE_SYMBOL));
    gembed_error err;
    EXPECT_FALSE(fresh && IsLoaded("libcublas"));
    Require(cuda->load_library(GPU_LIBRARY_BLAS, &err), err);
    EXPECT_TRUE(IsLoaded("libcublas"));
    EXPECT_FALSE(fresh && IsLoaded("libcusolver"));
    Require(cuda->load_library(GPU_LIBRARY_SOLVER, &err), err);

    gpu_versions versions;
    Require(cuda->read_versions(&versions, &err), err);
    EXPECT_TRUE(IsLoaded("libcusolver"));
    EXPECT_GE(versions.blas[0], 12);
    EXPECT_GE(versions.solver[0], 11);
}

} // namespace libraries_test
