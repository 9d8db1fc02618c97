#include "kernels/sort.hpp"

#include "device/array.hpp"
#include "kernels/scan.hpp"
#include "support.hpp"

#include <algorithm>
#include <numeric>

namespace spargo::test {
namespace {

using detail::Buffer, detail::index_t, detail::offset_t;

ON_EVERY_DEVICE(Primitives);

TEST_P(Primitives, ScanMatchesTheStandardLibrary) {
  std::mt19937_64 random(1);
  for (const int count : {0, 1, 511, 512, 513, 2049, 70'001, 4'200'000}) {
    std::vector<offset_t> numbers(count), wanted(count);
    for (offset_t& number : numbers) number = static_cast<offset_t>(random() >> 28);
    std::exclusive_scan(numbers.begin(), numbers.end(), wanted.begin(), offset_t{0});
    const auto buffer = Buffer<offset_t>::from_host(detail::Access::queue(device()), numbers);
    detail::exclusive_scan(buffer);
    EXPECT_TRUE(buffer.to_host() == wanted) << count;
  }
}

TEST_P(Primitives, SortIsStableOnOneKeyAndTwo) {
  std::mt19937 random(2);
  const auto& queue = detail::Access::queue(device());
  for (const int count : {0, 1, 100, 2048, 2049, 50'000}) {
    for (const int limit : {1, 16, 17, 100'000}) {
      std::vector<index_t> major(count), minor(count);
      for (index_t& key : major) key = static_cast<index_t>(random() % limit);
      for (index_t& key : minor) key = static_cast<index_t>(random() % 8 << 28);
      const detail::Keys by_major{Buffer<index_t>::from_host(queue, major), limit};
      const detail::Keys by_minor{Buffer<index_t>::from_host(queue, minor), detail::largest_index};

      std::vector<offset_t> wanted(count);
      std::iota(wanted.begin(), wanted.end(), 0);
      std::stable_sort(wanted.begin(), wanted.end(),
                       [&](offset_t a, offset_t b) { return major[a] < major[b]; });
      EXPECT_TRUE(sorted_order(by_major).to_host() == wanted) << count << " below " << limit;
      std::stable_sort(wanted.begin(), wanted.end(), [&](offset_t a, offset_t b) {
        return std::pair(major[a], minor[a]) < std::pair(major[b], minor[b]);
      });
      EXPECT_TRUE(sorted_order(by_major, by_minor).to_host() == wanted) << count << " below " << limit;
    }
  }
}

}  // namespace
}  // namespace spargo::test
