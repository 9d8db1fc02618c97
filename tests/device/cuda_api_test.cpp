#include "device/cuda/api.hpp"

#include <gtest/gtest.h>

#if __has_include(<cuda.h>) && __has_include(<nvrtc.h>)
#include <cuda.h>
#include <nvrtc.h>
#endif

#if CUDA_VERSION >= 12030

namespace spargo::detail::cuda {
namespace {

/// A type with each enumeration in it as an int.
template <class T>
struct Plain {
  static_assert(!std::is_enum_v<T> || sizeof(std::conditional_t<std::is_enum_v<T>, T, int>) == sizeof(int));
  using Type = std::conditional_t<std::is_enum_v<T>, int, T>;
};

template <>
struct Plain<const CUlaunchConfig*> {
  using Type = const LaunchConfig*;
};

template <>
struct Plain<const CUDA_KERNEL_NODE_PARAMS*> {
  using Type = const KernelNode*;
};

template <>
struct Plain<const CUgraphEdgeData*> {
  using Type = const GraphEdge*;
};

template <>
struct Plain<CUpointer_attribute*> {
  using Type = int*;
};

template <class Result, class... Parameters>
struct Plain<Result (*)(Parameters...)> {
  using Type = typename Plain<Result>::Type (*)(typename Plain<Parameters>::Type...);
};

#define SPARGO_EXPANDED_TEXT(name) #name
// The header's macros turn a plain name into the versioned one.
#define SPARGO_CHECK(name, symbol, parameters)       \
  EXPECT_STREQ(SPARGO_EXPANDED_TEXT(name), #symbol); \
  EXPECT_TRUE((std::is_same_v<Plain<decltype(&::name)>::Type, int(*) parameters>)) << #name;  // NOLINT
#define SPARGO_CHECK_CONSTANT(name, header_name, value) EXPECT_EQ(name, static_cast<int>(header_name));

TEST(CudaApi, MatchesTheRealHeaders) {
  SPARGO_CUDA_DRIVER(SPARGO_CHECK)
#if CUDA_VERSION >= 13000  // Earlier headers give these names to older functions.
  SPARGO_CUDA_DRIVER_12_3(SPARGO_CHECK)
#endif
  SPARGO_NVRTC(SPARGO_CHECK)
  SPARGO_CUDA_CONSTANTS(SPARGO_CHECK_CONSTANT)
  EXPECT_EQ(sizeof(LaunchAttribute), sizeof(CUlaunchAttribute));
  EXPECT_EQ(offsetof(LaunchAttribute, value),
            offsetof(CUlaunchAttribute, value.programmaticStreamSerializationAllowed));
  EXPECT_EQ(sizeof(LaunchConfig), sizeof(CUlaunchConfig));
  EXPECT_EQ(offsetof(LaunchConfig, block), offsetof(CUlaunchConfig, blockDimX));
  EXPECT_EQ(offsetof(LaunchConfig, shared_bytes), offsetof(CUlaunchConfig, sharedMemBytes));
  EXPECT_EQ(offsetof(LaunchConfig, stream), offsetof(CUlaunchConfig, hStream));
  EXPECT_EQ(offsetof(LaunchConfig, attributes), offsetof(CUlaunchConfig, attrs));
  EXPECT_EQ(offsetof(LaunchConfig, attribute_count), offsetof(CUlaunchConfig, numAttrs));
  EXPECT_EQ(sizeof(KernelNode), sizeof(CUDA_KERNEL_NODE_PARAMS));
  EXPECT_EQ(offsetof(KernelNode, block), offsetof(CUDA_KERNEL_NODE_PARAMS, blockDimX));
  EXPECT_EQ(offsetof(KernelNode, arguments), offsetof(CUDA_KERNEL_NODE_PARAMS, kernelParams));
  EXPECT_EQ(sizeof(GraphEdge), sizeof(CUgraphEdgeData));
  EXPECT_EQ(offsetof(GraphEdge, type), offsetof(CUgraphEdgeData, type));
  EXPECT_EQ(per_thread_stream, reinterpret_cast<Pointer>(CU_STREAM_PER_THREAD));
}

}  // namespace
}  // namespace spargo::detail::cuda
#else
TEST(CudaApi, MatchesTheRealHeaders) {
  GTEST_SKIP() << "the headers of CUDA 12.3 or later are not installed";
}
#endif
