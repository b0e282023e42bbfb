// copy_arrays FOLDER: loads each TYPE.NAME.npy there, and each tensor TYPE.NAME of all.safetensors, and saves
// them in FOLDER/npy and FOLDER/safetensors. bfloat16 is saved as float.

#include <fusevec/fusevec.hpp>

namespace {

namespace fv = fusevec;

template <class T>
void copy_all(const std::filesystem::path& folder, const std::string& type) {
  const auto save = [&](const std::filesystem::path& path, const fv::Vector<T>& x) {
    fv::save_npy(folder / path, fv::cast<std::conditional_t<std::is_same_v<T, fv::bfloat16>, float, T>>(x));
  };
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(type + '.')) save("npy/" + name, fv::load_npy<T>(entry.path()));
  }
  const fv::Safetensors tensors(folder / "all.safetensors");
  for (const std::string& name : tensors.names()) {
    if (name.starts_with(type + '.')) save("safetensors/" + name + ".npy", tensors.get<T>(name));
  }
}

}  // namespace

int main(int count, char** words) {
  if (count != 2) return 2;
  copy_all<bool>(words[1], "bool");
  copy_all<std::int8_t>(words[1], "int8");
  copy_all<std::int16_t>(words[1], "int16");
  copy_all<std::int32_t>(words[1], "int32");
  copy_all<std::int64_t>(words[1], "int64");
  copy_all<std::uint8_t>(words[1], "uint8");
  copy_all<std::uint16_t>(words[1], "uint16");
  copy_all<std::uint32_t>(words[1], "uint32");
  copy_all<std::uint64_t>(words[1], "uint64");
  copy_all<fv::half>(words[1], "float16");
  copy_all<fv::bfloat16>(words[1], "bfloat16");
  copy_all<float>(words[1], "float32");
  copy_all<double>(words[1], "float64");
  copy_all<std::complex<float>>(words[1], "complex64");
  copy_all<std::complex<double>>(words[1], "complex128");
}
