// A safetensors file is the length of its header, that header in JSON, and the tensors with no gap between.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "files/elements.hpp"

namespace fusevec {
namespace {

using files::excerpt;
using graph::Type;
using Json = nlohmann::json;

constexpr std::uint64_t most_header_bytes = 16 << 20;
constexpr int most_depth = 3;

constexpr auto known_types = std::to_array<std::pair<std::string_view, Type>>({{"BOOL", Type::Bool},
                                                                               {"I8", Type::I8},
                                                                               {"I16", Type::I16},
                                                                               {"I32", Type::I32},
                                                                               {"I64", Type::I64},
                                                                               {"U8", Type::U8},
                                                                               {"U16", Type::U16},
                                                                               {"U32", Type::U32},
                                                                               {"U64", Type::U64},
                                                                               {"F16", Type::F16},
                                                                               {"BF16", Type::BF16},
                                                                               {"F32", Type::F32},
                                                                               {"F64", Type::F64},
                                                                               {"C64", Type::C64}});

struct Tensor {
  std::string word;
  std::optional<Type> type;  ///< None for those that fusevec lacks, as F8_E4M3.
  graph::Extents extents;
  Index begin = 0, end = 0;  ///< Counted from the end of the header.
};

std::string tensor_title(std::string_view name) { return fmt::format("the tensor \"{}\"", excerpt(name)); }

/// Finds what the parser lets pass: a name that comes twice, and nesting that would only take memory.
class Screen {
 public:
  explicit Screen(const files::InputFile& file) : file_(file) {}

  bool start_object(std::size_t) { return enter(); }
  bool start_array(std::size_t) { return enter(); }
  bool end_object() { return leave(); }
  bool end_array() { return leave(); }
  bool key(const std::string& name) {
    if (depth_ == 1 && !names_.insert(name).second)
      file_.refuse(fmt::format("has a malformed header: it names {} twice", tensor_title(name)));
    return true;
  }
  static bool null() { return true; }
  static bool boolean(bool) { return true; }
  static bool number_integer(std::int64_t) { return true; }
  static bool number_unsigned(std::uint64_t) { return true; }
  static bool number_float(double, const std::string&) { return true; }
  static bool string(const std::string&) { return true; }
  static bool binary(const Json::binary_t&) { return true; }
  static bool parse_error(std::size_t, const std::string&, const Json::exception&) { return false; }

 private:
  bool enter() {
    if (++depth_ > most_depth) file_.refuse("has a malformed header: its JSON is nested too deeply");
    return true;
  }
  bool leave() { return --depth_ >= 0; }

  const files::InputFile& file_;
  int depth_ = 0;
  std::set<std::string> names_;
};

Json parse_header(const files::InputFile& file, const std::string& text) {
  // The parser would take it for the end.
  if (text.find('\0') != std::string::npos)
    file.refuse("has a header that is not valid JSON: it holds a zero byte");
  Screen screen(file);
  Json::sax_parse(text, &screen);
  try {
    Json header = Json::parse(text);
    if (!header.is_object()) file.refuse("has a malformed header: it is not a JSON object");
    return header;
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    file.refuse("has a header that is not valid JSON: " + excerpt(cause.substr(cause.find(']') + 2)));
  }
}

Tensor parse_tensor(const files::InputFile& file, const std::string& name, const Json& entry) {
  const auto refuse = [&](std::string_view cause) {
    file.refuse(fmt::format("has a malformed header: {} {}", tensor_title(name), cause));
  };
  const auto counts = [&](const char* key) {
    const auto is_count = [](const Json& x) {
      return x.is_number_unsigned() && std::in_range<Index>(x.get<std::uint64_t>());
    };
    const auto list = entry.find(key);
    if (list == entry.end() || !list->is_array() || !std::all_of(list->begin(), list->end(), is_count))
      refuse(fmt::format("needs \"{}\", a list of whole numbers from 0 to 2^63", key));
    return list->get<graph::Extents>();
  };
  const auto word = entry.find("dtype");
  if (word == entry.end() || !word->is_string()) refuse("needs \"dtype\", a string");
  const graph::Extents offsets = counts("data_offsets");
  if (offsets.size() != 2 || offsets[0] > offsets[1])
    refuse("needs a begin and then an end in \"data_offsets\"");
  Tensor tensor{word->get<std::string>(), std::nullopt, counts("shape"), offsets[0], offsets[1]};

  const auto* known =
      std::ranges::find(known_types, tensor.word, [](const auto& each) { return each.first; });
  if (known == known_types.end()) return tensor;
  tensor.type = known->second;
  const std::optional<Index> count = graph::element_count(tensor.extents);
  if (!count || *count * graph::size_of(known->second) != tensor.end - tensor.begin) {
    refuse(fmt::format("has {} bytes, which is not the size of {} in the shape {}", tensor.end - tensor.begin,
                       tensor.word, excerpt(graph::text_of(tensor.extents))));
  }
  return tensor;
}

}  // namespace

struct detail::TensorFile {
  explicit TensorFile(const std::filesystem::path& path) : file("Safetensors", path) {
    const std::uint64_t length = file.little_endian(0, 8, "the length of its header");
    if (length > most_header_bytes) {
      file.refuse(fmt::format(
          "is not a safetensors file, or has a header of {} bytes, where the limit is {}: it starts with "
          "\"{}\"",
          length, most_header_bytes, excerpt(file.text(0, std::min<Index>(file.size(), 32), ""))));
    }
    data_offset = 8 + static_cast<Index>(length);
    const Json header = parse_header(file, file.text(8, data_offset - 8, "its header"));
    for (const auto& [name, entry] : header.items()) {
      if (name != "__metadata__") tensors[name] = parse_tensor(file, name, entry);
    }
    require_no_gap();
  }

  void require_no_gap() const {
    std::vector<std::tuple<Index, Index, std::string_view>> spans;
    for (const auto& [name, tensor] : tensors) spans.emplace_back(tensor.begin, tensor.end, name);
    std::ranges::sort(spans);
    Index reached = 0;
    for (const auto& [begin, end, name] : spans) {
      if (begin != reached) {
        file.refuse(fmt::format("has a malformed header: {} begins at {}, but those before it end at {}",
                                tensor_title(name), begin, reached));
      }
      file.require(data_offset + begin, end - begin, tensor_title(name));
      reached = end;
    }
    if (const Index spare = file.size() - data_offset - reached; spare != 0)
      file.refuse(fmt::format("has {} bytes after its last tensor", spare));
  }

  const Tensor& find(std::string_view name) const {
    const auto found = tensors.find(name);
    if (found != tensors.end()) return found->second;
    throw ValueError(fmt::format("{} has no tensor \"{}\"; names() lists the {} that it has", file.title(),
                                 excerpt(name), tensors.size()));
  }

  files::InputFile file;
  Index data_offset = 0;
  std::map<std::string, Tensor, std::less<>> tensors;
};

Safetensors::Safetensors(const std::filesystem::path& path)
    : file_(std::make_shared<const detail::TensorFile>(path)) {}

std::vector<std::string> Safetensors::names() const {
  std::vector<std::string> all;
  for (const auto& [name, tensor] : file_->tensors) all.push_back(name);
  return all;
}

bool Safetensors::contains(std::string_view name) const { return file_->tensors.contains(name); }

std::string Safetensors::type(std::string_view name) const { return file_->find(name).word; }

Shape Safetensors::shape(std::string_view name) const {
  return files::checked_shape(file_->file, file_->find(name).extents, tensor_title(name));
}

detail::Ref Safetensors::load(std::string_view name, Type type, const std::optional<Device>& device) const {
  const Tensor& tensor = file_->find(name);
  if (tensor.type != type) {
    const std::string start = fmt::format("{}: {} holds", file_->file.title(), tensor_title(name));
    throw ValueError(tensor.type
                         ? fmt::format("{} {} ({}), not {}; get it as that, and then cast it", start,
                                       graph::info(*tensor.type).name, tensor.word, graph::info(type).name)
                         : fmt::format("{} {}, not {}, and fusevec has no such type", start,
                                       excerpt(tensor.word), graph::info(type).name));
  }
  return files::load_elements(file_->file, {type, tensor.extents, file_->data_offset + tensor.begin},
                              tensor_title(name), device);
}

}  // namespace fusevec
