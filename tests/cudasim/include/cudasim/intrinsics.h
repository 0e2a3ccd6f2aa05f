// Device functions. One fiber runs at a time, so the atomics are plain operations.
#ifndef CUDASIM_INTRINSICS_H
#define CUDASIM_INTRINSICS_H

#include "cudasim/core.h"

#include <cmath>
#include <cstring>
#include <type_traits>

// NOLINTBEGIN(clang-diagnostic-reserved-*)

namespace cudasim {

// As a default argument, the place of the call.
struct Site {
    const char *file;
    unsigned line;
    explicit Site(const char *file = __builtin_FILE(), unsigned line = __builtin_LINE())
        : file(file), line(line) {}
};

// Keeps a parameter out of template deduction, so that it converts as it does for CUDA's overloads.
template <class T>
using Same = std::common_type_t<T>;

template <class To, class From>
inline To bits_as(From from) {
    To to{};
    std::memcpy(&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
    return to;
}

template <class T>
__forceinline__ uint64_t exchange(Op op, unsigned mask, T value, unsigned source, Site site) {
    static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "lanes exchange 32- and 64-bit numbers");
    return meet(Meeting(op, mask, site.line), site.file, bits_as<uint64_t>(value), source);
}

template <class T>
__forceinline__ T shuffle(Op op, unsigned mask, T value, unsigned operand, int width, Site site) {
    if (width < 1 || width > 32 || (width & (width - 1)) != 0)
        fail("%s:%u: shuffle width %d is not a power of two up to 32", site.file, site.line, width);
    const int lane = lane_id, step = operand % kWarpSize, first = lane & -width, last = first + width - 1;
    int source = first + (step & (width - 1));
    if (op == Op::ShuffleXor) source = (lane ^ step) <= last ? lane ^ step : lane;
    if (op == Op::ShuffleUp) source = lane - step >= first ? lane - step : lane;
    if (op == Op::ShuffleDown) source = lane + step <= last ? lane + step : lane;
    return bits_as<T>(exchange(op, mask, value, source, site));
}

// Other threads may run before this one goes on, as they do while a device waits for memory.
__forceinline__ void give_way() {
    meet(Meeting(Op::SyncWarp, 1U << lane_id, 0), __FILE__, 0, 0);
}

template <class T>
__forceinline__ T *global(T *address, const char *function) {
    if (!is_device_address(address))
        fail("%s of %p, which is not global device memory", function, static_cast<const void *>(address));
    if (reinterpret_cast<uintptr_t>(address) % alignof(T) != 0)
        fail("%s of misaligned address %p", function, static_cast<const void *>(address));
    return address;
}

} // namespace cudasim

#define CUDASIM_SITE cudasim::Site site = cudasim::Site()
#define CUDASIM_SHUFFLE(name, op)                                                                            \
    template <class T>                                                                                       \
    __forceinline__ auto name(unsigned mask, T value, unsigned operand, int width = 32, CUDASIM_SITE) {      \
        return cudasim::shuffle(cudasim::Op::op, mask, +value, operand, width, site);                        \
    }
CUDASIM_SHUFFLE(__shfl_sync, Shuffle)
CUDASIM_SHUFFLE(__shfl_xor_sync, ShuffleXor)
CUDASIM_SHUFFLE(__shfl_up_sync, ShuffleUp)
CUDASIM_SHUFFLE(__shfl_down_sync, ShuffleDown)

__forceinline__ unsigned __ballot_sync(unsigned mask, int predicate, CUDASIM_SITE) {
    return cudasim::exchange(cudasim::Op::Ballot, mask, predicate, 0, site);
}
__forceinline__ int __any_sync(unsigned mask, int predicate, CUDASIM_SITE) {
    return cudasim::exchange(cudasim::Op::Any, mask, predicate, 0, site);
}
__forceinline__ int __all_sync(unsigned mask, int predicate, CUDASIM_SITE) {
    return cudasim::exchange(cudasim::Op::All, mask, predicate, 0, site);
}
template <class T>
__forceinline__ unsigned __match_any_sync(unsigned mask, T value, CUDASIM_SITE) {
    return cudasim::exchange(cudasim::Op::MatchAny, mask, +value, 0, site);
}
__forceinline__ void __syncwarp(unsigned mask = 0xffffffffU, CUDASIM_SITE) {
    cudasim::exchange(cudasim::Op::SyncWarp, mask, 0, 0, site);
}
__forceinline__ void __syncthreads(CUDASIM_SITE) {
    cudasim::exchange(cudasim::Op::SyncThreads, 0, 0, 0, site);
}
#undef CUDASIM_SHUFFLE
#undef CUDASIM_SITE

template <class T>
__forceinline__ T __ldg(const T *address) {
    return *cudasim::global(address, "__ldg");
}
template <class T>
__forceinline__ T __ldcg(const T *address) {
    cudasim::give_way();
    return *cudasim::global(address, "__ldcg");
}
template <class T>
__forceinline__ void __stcg(T *address, cudasim::Same<T> value) {
    cudasim::give_way();
    *cudasim::global(address, "__stcg") = value;
}
template <class T>
inline T atomicCAS(T *address, cudasim::Same<T> expected, cudasim::Same<T> value) {
    const T old = *address;
    if (old == expected) *address = value;
    return old;
}

template <typename T>
inline T atomicMax(T *address, cudasim::Same<T> value) {
    const T old = *address;
    if (old < value) *address = value;
    return old;
}

template <typename T>
inline T atomicAdd(T *address, cudasim::Same<T> value) {
    const T old = *address;
    *address = old + value;
    return old;
}

inline int __ffs(int x) {
    return __builtin_ffs(x);
}
inline int __popc(unsigned x) {
    return __builtin_popcount(x);
}
inline int __clz(int x) {
    return x == 0 ? 32 : __builtin_clz(x);
}
inline unsigned __fns(unsigned mask, unsigned base, int offset) {
    if (base > 31) cudasim::fail("__fns from bit %u, which is past 31", base);
    if (offset == 0) return mask >> base & 1 ? base : ~0U;
    const int step = offset > 0 ? 1 : -1;
    for (unsigned bit = base; bit < 32; bit += step)
        if (mask >> bit & 1 && (offset -= step) == 0) return bit;
    return ~0U;
}
inline unsigned __umulhi(unsigned a, unsigned b) {
    return static_cast<uint64_t>(a) * b >> 32;
}
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return static_cast<__uint128_t>(a) * b >> 64;
}

inline unsigned __float_as_uint(float x) {
    return cudasim::bits_as<unsigned>(x);
}
inline int __float_as_int(float x) {
    return cudasim::bits_as<int>(x);
}
inline float __uint_as_float(unsigned x) {
    return cudasim::bits_as<float>(x);
}
inline float __int_as_float(int x) {
    return cudasim::bits_as<float>(x);
}
inline long long __double_as_longlong(double x) {
    return cudasim::bits_as<long long>(x);
}
inline double __longlong_as_double(long long x) {
    return cudasim::bits_as<double>(x);
}

// .cu files are compiled with -ffp-contract=off, so these round once each.
inline double __dadd_rn(double a, double b) {
    return a + b;
}
inline double __dsub_rn(double a, double b) {
    return a - b;
}
inline double __dmul_rn(double a, double b) {
    return a * b;
}
inline double __ddiv_rn(double a, double b) {
    return a / b;
}
// The reciprocal of a huge divisor is flushed to zero, as on the device.
inline float __fdividef(float a, float b) {
    return std::fabs(b) > 0x1p126F ? a * std::copysign(0.0F, b) : a / b;
}
// Macros, because glibc declares these names too.
#define __expf(x) expf(x)
#define __logf(x) logf(x)
#define rsqrtf(x) (1.0F / sqrtf(x))

template <class A, class B, class T = decltype(A{} + B{})>
inline T min(A a, B b) {
    if constexpr (std::is_floating_point_v<T>) return std::fmin(a, b);
    return static_cast<T>(a) < static_cast<T>(b) ? a : b;
}
template <class A, class B, class T = decltype(A{} + B{})>
inline T max(A a, B b) {
    if constexpr (std::is_floating_point_v<T>) return std::fmax(a, b);
    return static_cast<T>(a) > static_cast<T>(b) ? a : b;
}

// NOLINTEND(clang-diagnostic-reserved-*)

#endif
