// As much of PKWARE's APPNOTE.TXT as NumPy's archives use: stored and deflated members, and the 64-bit
// fields.

#include "io/zip.hpp"

#include "core/error.hpp"
#include "core/threads.hpp"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

namespace spargo::detail {
namespace {

std::uint64_t checksum_in_shares(std::string_view bytes, const SplitPtr& readers) {
  const Share own = readers ? Share{readers->ranks()->rank(), readers->ranks()->count()} : Share{};
  const offset_t first = own.begin(std::ssize(bytes)), size = own.end(std::ssize(bytes)) - first;
  const std::array<std::uint64_t, 2> part = {
      crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data() + first), size),
      static_cast<std::uint64_t>(size)};
  std::uint64_t checksum = 0;
  for (const auto [of_part, length] : from_each_rank(readers, part))
    checksum = crc32_combine(checksum, of_part, static_cast<z_off_t>(length));
  return checksum;
}

}  // namespace

void ZipArchive::refuse() const {
  fail("{}: the zip data is truncated or damaged; fetch or save the file again", path_);
}

std::string_view ZipArchive::span(std::uint64_t at, std::uint64_t size) const {
  if (at > bytes_.size() || size > bytes_.size() - at) refuse();
  return bytes_.substr(at, size);
}

std::uint64_t ZipArchive::number(std::uint64_t at, int size) const {
  std::uint64_t value = 0;
  std::memcpy(&value, span(at, size).data(), size);
  return value;
}

ZipArchive::ZipArchive(const std::string& path, std::string_view bytes, SplitPtr readers)
    : path_(path), bytes_(bytes), readers_(std::move(readers)) {
  constexpr std::uint64_t see_zip64 = 0xffffffff;
  const std::size_t end_record = bytes.rfind("PK\5\6");
  std::uint64_t at = number(std::min(end_record, bytes.size()) + 16, 4);
  if (end_record >= 20 && span(end_record - 20, 4) == "PK\6\7")
    at = number(number(end_record - 12, 8) + 48, 8);
  while (span(at, 4) == "PK\1\2") {
    Member member{.method = number(at + 10, 2),
                  .checksum = number(at + 16, 4),
                  .stored_size = number(at + 20, 4),
                  .size = number(at + 24, 4),
                  .header = number(at + 42, 4)};
    const std::uint64_t name_size = number(at + 28, 2), extras = at + 46 + name_size,
                        extras_end = extras + number(at + 30, 2);
    for (std::uint64_t extra = extras; extra < extras_end; extra += 4 + number(extra + 2, 2)) {
      if (number(extra, 2) != 1) continue;
      std::uint64_t next = extra + 4;
      for (std::uint64_t* field : {&member.size, &member.stored_size, &member.header})
        if (*field == see_zip64) *field = number(std::exchange(next, next + 8), 8);
    }
    members_[std::string(span(at + 46, name_size))] = member;
    at = extras_end + number(at + 32, 2);
  }
  if (members_.size() != number(end_record + 10, 2)) refuse();
}

std::string ZipArchive::inflated(std::string_view stored, std::uint64_t size) const {
  std::string content;
  z_stream stream{};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, inflateEnd);
  // The declared size is not trusted, so the room grows with what really comes.
  constexpr std::size_t step = std::size_t{1} << 20;
  for (int status = Z_OK; status != Z_STREAM_END;) {
    const std::size_t held = content.size(), offered = std::min(stored.size(), step);
    content.resize(held + step);
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(stored.data()));
    stream.avail_in = offered;
    stream.next_out = reinterpret_cast<Bytef*>(&content[held]);
    stream.avail_out = step;
    status = inflate(&stream, Z_NO_FLUSH);
    stored.remove_prefix(offered - stream.avail_in);
    content.resize(held + step - stream.avail_out);
    if ((status != Z_OK && status != Z_STREAM_END) || content.size() > size) refuse();
  }
  return content;
}

std::string_view ZipArchive::extract(const Member& member) {
  if (span(member.header, 4) != "PK\3\4") refuse();
  std::string_view content = span(
      member.header + 30 + number(member.header + 26, 2) + number(member.header + 28, 2), member.stored_size);
  if (member.method == Z_DEFLATED) content = contents_.emplace_back(inflated(content, member.size));
  if (content.size() != member.size || checksum_in_shares(content, readers_) != member.checksum) refuse();
  return content;
}

}  // namespace spargo::detail
