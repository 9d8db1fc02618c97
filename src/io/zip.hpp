#pragma once

#include <map>
#include <string>
#include <string_view>

namespace spargo::detail {

/// The members of a zip archive that lies in memory.
class ZipArchive {
 public:
  ZipArchive(const std::string& path, std::string_view bytes);

  struct Member {
    std::uint64_t method, checksum, stored_size, size, header;
  };
  const std::map<std::string, Member>& members() const { return members_; }
  std::string extract(const Member& member) const;

 private:
  [[noreturn]] void refuse() const;
  std::string_view span(std::uint64_t at, std::uint64_t size) const;
  std::uint64_t number(std::uint64_t at, int size) const;

  const std::string& path_;
  std::string_view bytes_;
  std::map<std::string, Member> members_;
};

}  // namespace spargo::detail
