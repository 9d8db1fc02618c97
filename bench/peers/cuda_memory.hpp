#pragma once

#include "core/error.hpp"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <memory>
#include <vector>

namespace bench {

template <class Status>
void check(Status status) {
  if (status != Status{})
    spargo::detail::fail("a CUDA library call failed with status {}", static_cast<int>(status));
}

template <class T>
using DeviceArray = std::shared_ptr<T>;

template <class T>
DeviceArray<T> allocate(std::size_t count) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, std::max<std::size_t>(count, 1) * sizeof(T)));
  return {static_cast<T*>(memory), cudaFree};
}

template <class T>
DeviceArray<T> upload(const std::vector<T>& values) {
  DeviceArray<T> array = allocate<T>(values.size());
  check(cudaMemcpy(array.get(), values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return array;
}

template <class T>
std::vector<T> download(const DeviceArray<T>& array, std::size_t count) {
  std::vector<T> values(count);
  check(cudaMemcpy(values.data(), array.get(), count * sizeof(T), cudaMemcpyDeviceToHost));
  return values;
}

}  // namespace bench
