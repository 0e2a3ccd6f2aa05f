#include "cudasim/cudasim.h"
#include "harness.h"
#include "support/environment.h"
#include "support/files.h"

#include <dlfcn.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <string>
#include <thread>

namespace {

class Simulator : public testing::Test {
protected:
    void SetUp() override {
        cudasim_reset();
    }
    void TearDown() override {
        for (const char *name : names_) unsetenv(name);
        EXPECT_EQ(cudasim_live_bytes(), 0U);
    }
    void set(const char *name, uint64_t value) {
        setenv(name, std::to_string(value).c_str(), 1);
        names_.push_back(name);
    }

private:
    std::vector<const char *> names_;
};

template <class Row>
class Table : public Simulator, public testing::WithParamInterface<Row> {};
using CorrectKernel = Table<Example>;
using FaultDeathTest = Table<Fault>;
using SpoiltResult = Table<Race>;

const auto row_name = [](const auto &info) { return std::string(info.param.name); };
INSTANTIATE_TEST_SUITE_P(, CorrectKernel, testing::ValuesIn(examples()), row_name);
INSTANTIATE_TEST_SUITE_P(, FaultDeathTest, testing::ValuesIn(faults()), row_name);
INSTANTIATE_TEST_SUITE_P(, SpoiltResult, testing::ValuesIn(races()), row_name);

TEST_P(CorrectKernel, GivesTheDocumentedValues) {
    for (int seed = 1; seed <= 3; ++seed) {
        set("CUDASIM_SEED", seed);
        const std::vector<double> values = GetParam().run();
        for (unsigned thread = 0; thread < values.size(); ++thread)
            ASSERT_EQ(values[thread], GetParam().expected(thread))
                << "thread " << thread << ", seed " << seed;
    }
}

TEST_P(FaultDeathTest, IsCaught) {
    if (GetParam().needs_sanitizer && !IsSanitized()) GTEST_SKIP() << "needs -DGEMBED_SANITIZE=ON";
    EXPECT_DEATH(GetParam().run(), GetParam().message);
}

TEST_P(SpoiltResult, ShowsUntilRepaired) {
    for (int seed = 1; seed <= 10; ++seed) {
        set("CUDASIM_SEED", seed);
        EXPECT_FALSE(GetParam().is_right(false)) << "seed " << seed;
        EXPECT_TRUE(GetParam().is_right(true)) << "seed " << seed;
    }
}

TEST_F(Simulator, TheSeedFixesTheOrder) {
    const std::vector<unsigned> first = arrival_order(1, 32);
    EXPECT_EQ(arrival_order(1, 32), first);
    set("CUDASIM_SEED", 2);
    EXPECT_NE(arrival_order(1, 32), first);
}

TEST_F(Simulator, HoldsAsManyBlocksAsOccupancySays) {
    int blocks = 0;
    check(occupancy(&blocks, 32, 0));
    EXPECT_EQ(blocks, 32);
    check(occupancy(&blocks, 32, 48 << 10));
    EXPECT_EQ(blocks, 4);
    check(occupancy(&blocks, 500, 0));
    EXPECT_EQ(blocks, 4);
    set("CUDASIM_MULTIPROCESSORS", 3);
    EXPECT_EQ(most_blocks_at_once(30, 500), 12U);
}

TEST_F(Simulator, RefusesLaunchesPastTheLimits) {
    EXPECT_EQ(launch_empty(1, 1024, 48 << 10), cudaSuccess);
    EXPECT_EQ(launch_empty(1, 1, (48 << 10) + 1), cudaErrorInvalidConfiguration);
    const dim3 shapes[][2] = {{0, 1},          {1, 0},          {1, 1025},    {1, {33, 32}},
                              {1, {1, 1, 65}}, {{1, 65536}, 1}, {1U << 31, 1}};
    for (const auto &[blocks, threads] : shapes)
        EXPECT_EQ(launch_empty(blocks, threads, 0), cudaErrorInvalidConfiguration);
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidConfiguration);
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST_F(Simulator, CopiesRowsAndFillsInOrder) {
    DeviceArray<char> padded(8), copy(8);
    check(cudaMemset(padded.data, '.', 8));
    check(cudaMemcpy2D(padded.data, 4, "abcdef", 3, 3, 2, cudaMemcpyHostToDevice));
    check(launch_store(padded.data, 0, 'A'));
    check(cudaMemcpy(copy.data, padded.data, 8, cudaMemcpyDefault));
    EXPECT_EQ(std::string(copy.read().data(), 8), "Abc.def.");
}

TEST_F(Simulator, ReturnsCudasCodesForMisuse) {
    char host[16] = {};
    DeviceArray<char> device(8);
    EXPECT_EQ(cudaMemcpy(host, device.data + 1, 8, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
    EXPECT_EQ(cudaMemcpy2D(device.data, 6, host, 3, 3, 2, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
    EXPECT_EQ(cudaMemcpy2D(device.data, 2, host, 3, 3, 2, cudaMemcpyHostToDevice),
              cudaErrorInvalidPitchValue);
    EXPECT_EQ(cudaMemset(device.data, 0, 9), cudaErrorInvalidValue);
    EXPECT_EQ(cudaMemset(host, 0, 1), cudaErrorInvalidValue);
    EXPECT_EQ(cudaSetDevice(1), cudaErrorInvalidDevice);
    EXPECT_EQ(cudaFree(device.data + 1), cudaErrorInvalidValue);
    EXPECT_EQ(cudaFree(nullptr), cudaSuccess);
    EXPECT_EQ(cudaFree(device.data), cudaSuccess);
    EXPECT_EQ(cudaFree(device.data), cudaErrorInvalidValue);
    EXPECT_EQ(cudaMemcpy(device.data, host, 1, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
}

TEST_F(Simulator, CountsMemoryForEachDevice) {
    set("CUDASIM_DEVICES", 2);
    set("CUDASIM_MEMORY_BYTES", 1000);
    DeviceArray<char> first(600);
    void *refused = nullptr;
    EXPECT_EQ(cudaMalloc(&refused, 401), cudaErrorMemoryAllocation);
    size_t free = 0, total = 0;
    check(cudaMemGetInfo(&free, &total));
    EXPECT_EQ(free, 400U);
    EXPECT_EQ(total, 1000U);
    check(cudaSetDevice(1));
    { DeviceArray<char> second(700); }
    EXPECT_EQ(cudasim_live_bytes(), 600U);
    EXPECT_EQ(cudasim_peak_bytes(), 1300U);
}

TEST_F(Simulator, ReachesPastFourGibibytes) {
    const size_t offset = size_t{8} << 30;
    DeviceArray<char> huge(size_t{9} << 30);
    check(launch_store(huge.data, offset, 'x'));
    char value = 0;
    check(cudaMemcpy(&value, huge.data + offset, 1, cudaMemcpyDeviceToHost));
    EXPECT_EQ(value, 'x');
}

TEST_F(Simulator, DescribesItselfAsSimulated) {
    set("CUDASIM_MULTIPROCESSORS", 7);
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, 0));
    EXPECT_STREQ(properties.name, "Simulated GPU 0 (cudasim)");
    int count = 0;
    check(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0));
    EXPECT_EQ(count, 7);
}

TEST_F(Simulator, ActsOutAMissingDeviceOrDriver) {
    int count = -1, version = -1;
    set("CUDASIM_DEVICES", 0);
    EXPECT_EQ(cudaGetDeviceCount(&count), cudaErrorNoDevice);
    for (const int driver : {0, 11080}) {
        set("CUDASIM_DRIVER_VERSION", driver);
        EXPECT_EQ(cudaGetDeviceCount(&count), 35);
        EXPECT_EQ(count, -1);
        check(cudaDriverGetVersion(&version));
        EXPECT_EQ(version, driver);
    }
}

TEST_F(Simulator, AKernelFaultIsLateAndSticky) {
    set("CUDASIM_LAUNCH_ERROR", cudaErrorNoKernelImageForDevice);
    EXPECT_STREQ(cudaGetErrorName(launch_empty(1, 1, 0)), "cudaErrorNoKernelImageForDevice");
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);

    DeviceArray<char> device(1);
    set("CUDASIM_LAUNCH_ERROR", cudaErrorIllegalAddress);
    EXPECT_EQ(launch_empty(1, 1, 0), cudaSuccess);
    EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
    EXPECT_EQ(cudaGetLastError(), cudaErrorIllegalAddress);
    EXPECT_EQ(cudaGetLastError(), cudaErrorIllegalAddress);
    EXPECT_EQ(cudaMemset(device.data, 0, 1), cudaErrorIllegalAddress);
}

TEST_F(Simulator, FailsEachCallInTurn) {
    arrival_order(1, 1);
    ASSERT_EQ(cudasim_call_count(), 5U); // allocate, fill, launch, copy, free
    for (int call = 1; call <= 4; ++call) {
        set("CUDASIM_FAIL_CALL", call);
        EXPECT_THROW(arrival_order(1, 1), std::runtime_error) << call;
    }
    set("CUDASIM_FAIL_CALL", 5);
    set("CUDASIM_FAIL_ERROR", cudaErrorInvalidValue);
    arrival_order(1, 1);
    EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidValue);
}

TEST_F(Simulator, WorksAsAModuleLoadedTwiceAndCalledFromTwoThreads) {
    set("CUDASIM_AUDIT", 1);
    for (int load = 0; load < 2; ++load) {
        void *module = dlopen(BuildPath("tests/libcudasim_test_module.so").c_str(), RTLD_NOW);
        ASSERT_NE(module, nullptr) << dlerror();
        const auto sum = reinterpret_cast<unsigned (*)(unsigned)>(dlsym(module, "twice_the_sum_below"));
        std::thread other([&] { EXPECT_EQ(sum(100), 9900U); });
        EXPECT_EQ(sum(10), 90U);
        other.join();
        EXPECT_GT(reinterpret_cast<size_t (*)()>(dlsym(module, "cudasim_peak_bytes"))(), 0U);
        dlclose(module);
    }
    EXPECT_EQ(cudasim_peak_bytes(), 0U); // the module has a simulator of its own
}

} // namespace
