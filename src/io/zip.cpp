// As much of PKWARE's APPNOTE.TXT as NumPy's archives use: stored and deflated members, and the 64-bit
// fields.

#include "io/zip.hpp"

#include "core/error.hpp"

#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <memory>

namespace spargo::detail {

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

ZipArchive::ZipArchive(const std::string& path, std::string_view bytes) : path_(path), bytes_(bytes) {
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

std::string ZipArchive::extract(const Member& member) const {
  if (span(member.header, 4) != "PK\3\4") refuse();
  std::string_view stored = span(
      member.header + 30 + number(member.header + 26, 2) + number(member.header + 28, 2), member.stored_size);
  std::string content;
  if (member.method == Z_DEFLATED) {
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
      if ((status != Z_OK && status != Z_STREAM_END) || content.size() > member.size) refuse();
    }
  } else {
    content = stored;
  }
  if (content.size() != member.size ||
      crc32_z(0, reinterpret_cast<const Bytef*>(content.data()), content.size()) != member.checksum)
    refuse();
  return content;
}

}  // namespace spargo::detail
