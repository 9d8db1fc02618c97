#pragma once

// How a program on ranks gets its task and leaves its result: files of plain numbers in one folder.

#include <cstdint>
#include <fstream>
#include <string>
#include <vector>

namespace bench {

template <class T>
std::vector<T> load(const std::string& path, std::int64_t first, std::int64_t end) {
  std::vector<T> values(end - first);
  std::ifstream(path, std::ios::binary)
      .seekg(first * std::int64_t{sizeof(T)})
      .read(reinterpret_cast<char*>(values.data()), (end - first) * std::int64_t{sizeof(T)});
  return values;
}

inline void save_result(const std::string& folder, std::int64_t first, const std::vector<double>& result) {
  std::fstream(folder + "result", std::ios::binary | std::ios::in | std::ios::out)
      .seekp(first * std::int64_t{sizeof(double)})
      .write(reinterpret_cast<const char*>(result.data()), std::ssize(result) * std::int64_t{sizeof(double)});
}

}  // namespace bench
