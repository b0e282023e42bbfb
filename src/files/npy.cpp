#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "files/npy_header.hpp"
#include "files/replacement.hpp"

namespace fusevec::detail {
namespace {

constexpr bool is_big_endian = std::endian::native == std::endian::big;

/// As `f4`; empty for bfloat16, which NumPy lacks.
std::string numpy_code(Type type) {
  if (type == Type::BF16) return "";
  const char kind = type == Type::Bool        ? 'b'
                    : graph::is_signed(type)  ? 'i'
                    : graph::is_integer(type) ? 'u'
                    : graph::is_float(type)   ? 'f'
                                              : 'c';
  return fmt::format("{}{}", kind, graph::size_of(type));
}

[[noreturn]] void refuse_type(const files::InputFile& file, std::string_view written, std::string_view code,
                              Type wanted) {
  const auto* found = std::ranges::find_if(graph::type_table, [&](const graph::TypeInfo& each) {
    return !code.empty() && numpy_code(each.type) == code;
  });
  if (found == graph::type_table.end()) {
    throw ValueError(fmt::format("{} holds the type '{}', not {}, and fusevec has no such type", file.title(),
                                 files::excerpt(written), graph::info(wanted).name));
  }
  throw ValueError(fmt::format("{} holds {} ('{}'), not {}; load it as that, and then cast it", file.title(),
                               found->name, written, graph::info(wanted).name));
}

}  // namespace

Ref load_npy(const std::filesystem::path& path, Type type, const std::optional<Device>& device) {
  const files::InputFile file("load_npy", path);
  const files::NpyHeader header = files::read_npy_header(file);
  const std::string_view written = header.type;
  const std::string_view code = written.substr(written.find_first_of("<>|=") == 0 ? 1 : 0);
  if (code.empty() || code != numpy_code(type)) refuse_type(file, written, code, type);
  const bool big_endian = written.starts_with('>') || (is_big_endian && !written.starts_with('<'));
  return files::load_elements(
      file, {type, header.extents, header.data_offset, big_endian, header.column_major}, "its array", device);
}

void save_npy(const std::filesystem::path& path, Ref x) {
  const Type type = graph::type_of(x);
  if (type == Type::BF16)
    throw ValueError("save_npy: NumPy has no bfloat16; cast it to float, which holds it exactly");
  evaluate({&x, 1});
  const Shape shape = graph::is_array(x) ? shape_of(x) : Shape{};
  const char order = graph::size_of(type) == 1 ? '|' : is_big_endian ? '>' : '<';
  files::Replacement file("save_npy", path);
  file.write(files::npy_header_bytes(order + numpy_code(type), {shape.begin(), shape.end()}));
  files::for_each_piece(x, [&](std::string_view bytes) { file.write(bytes); });
  file.commit();
}

}  // namespace fusevec::detail
