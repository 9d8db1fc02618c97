#pragma once

#include "device/split.hpp"

#include <list>
#include <map>
#include <string>
#include <string_view>

namespace spargo::detail {

/// The members of a zip archive that lies in memory.
class ZipArchive {
 public:
  /// `readers` is null, or the ranks that all extract the same members. They share the checking of stored
  /// ones.
  ZipArchive(const std::string& path, std::string_view bytes, SplitPtr readers);

  struct Member {
    std::uint64_t method, checksum, stored_size, size, header;
  };
  const std::map<std::string, Member>& members() const { return members_; }
  /// It lasts as long as the archive does.
  std::string_view extract(const Member& member);

 private:
  [[noreturn]] void refuse() const;
  std::string_view span(std::uint64_t at, std::uint64_t size) const;
  std::uint64_t number(std::uint64_t at, int size) const;

  std::string inflated(std::string_view stored, std::uint64_t size) const;

  const std::string& path_;
  std::string_view bytes_;
  SplitPtr readers_;
  std::map<std::string, Member> members_;
  std::list<std::string> contents_;
};

}  // namespace spargo::detail
