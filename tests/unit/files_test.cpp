// Files that are missing, cut short or malformed, and saves that fail.

#include "support/files.hpp"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>
#include <fstream>
#include <random>

#include "fusevec/fusevec.hpp"
#include "support/errors.hpp"

namespace {

namespace fv = fusevec;
namespace fs = std::filesystem;

std::string little_endian(std::uint64_t value, int bytes) {
  std::string text;
  for (; bytes > 0; --bytes, value >>= 8) text += static_cast<char>(value & 0xFF);
  return text;
}

const std::string six_bytes = "\1\2\3\4\5\6";

std::string npy(const std::string& header) {
  return std::string("\x93NUMPY\1\0", 8) + little_endian(header.size(), 2) + header + six_bytes;
}
std::string npy_of(const std::string& type, const std::string& shape) {
  return npy("{'descr': " + type + ", 'fortran_order': False, 'shape': " + shape + ", }\n");
}
std::string safetensors(const std::string& header) {
  return little_endian(header.size(), 8) + header + six_bytes;
}
std::string tensor(const std::string& name, const std::string& type, const std::string& shape,
                   const std::string& offsets) {
  return '"' + name + R"(":{"dtype":")" + type + R"(","shape":)" + shape + R"(,"data_offsets":)" + offsets +
         "}";
}

const std::string good_npy = npy_of("'|u1'", "(2, 3)");
const std::string good_safetensors =
    safetensors(R"({"__metadata__":{"k":"v"},)" + tensor("b", "U8", "[2,2]", "[2,6]") + "," +
                tensor("a", "F8_E4M3", "[2]", "[0,2]") + "}");

class BadFiles : public testing::Test {
 protected:
  const fs::path& holding(const std::string& bytes) const {
    fs::remove(path);
    std::ofstream(path, std::ios::binary) << bytes;
    return path;
  }
  auto load(const std::string& bytes) const { return fv::load_npy<std::uint8_t>(holding(bytes)).to_host(); }
  fv::Safetensors open(const std::string& bytes) const { return fv::Safetensors(holding(bytes)); }

  /// Changes `good` in a few places, again and again. Each file must give its elements or a clear error.
  void fuzz(const std::string& good, const std::function<void(const std::string&)>& read) const {
    constexpr std::array<std::string_view, 12> words{
        "(", ")", "[", "{", ",", "'", "\"", "-1", "99999999999999999999", "0", "True", "\xff"};
    std::mt19937 random(1);
    int read_whole = 0, refused = 0;
    for (int round = 0; round < 4'000; ++round) {
      std::string bytes = good;
      for (auto changes = 1 + random() % 3; changes > 0; --changes) {
        const std::size_t place = random() % bytes.size();
        const std::string_view word = words[random() % words.size()];
        random() % 2 == 0 ? void(bytes[place] = static_cast<char>(random()))
                          : void(bytes.replace(place, word.size(), word));
      }
      if (random() % 8 == 0) bytes.resize(random() % bytes.size());
      try {
        read(bytes);
        ++read_whole;
      } catch (const fv::Error& error) {
        ASSERT_TRUE(typeid(error) == typeid(fv::FileError) || typeid(error) == typeid(fv::ValueError))
            << error.what();
        ASSERT_THAT(error.what(), testing::HasSubstr(path.string()));
        ++refused;
      }
    }
    EXPECT_GT(read_whole, 10);
    EXPECT_GT(refused, 1'000);
  }

  const fv::Scope scope{{.device = fv::Device::cpu()}};
  const fusevec::support::TemporaryFolder folder;
  const fs::path path = folder.path() / "sample";
};

TEST_F(BadFiles, NpyNamesTheFileAndTheCause) {
  EXPECT_THAT(load(good_npy), testing::ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_EQ(load(npy("{\"shape\":(6L,),\r\n\"fortran_order\":True,\"descr\":\"u1\"}")), load(good_npy));
  for (std::size_t size = 0; size < good_npy.size(); ++size)
    EXPECT_ERROR(fv::FileError, load(good_npy.substr(0, size)), "sample", "cut short");
  EXPECT_ERROR(fv::FileError, fv::load_npy<float>(folder.path() / "absent"), "absent", "No such file");
  EXPECT_ERROR(fv::FileError, fv::load_npy<float>(folder.path()), "folder");
  EXPECT_ERROR(fv::FileError, load("1,2,3\n4,5,6\n"), "not a .npy file");
  EXPECT_ERROR(fv::FileError, load("PK\3\4......"), ".npz");
  EXPECT_ERROR(fv::FileError, load(std::string("\x93NUMPY\4\0....", 12)), "version 4.0");
  EXPECT_ERROR(fv::FileError, load(std::string("\x93NUMPY\2\0", 8) + little_endian(1U << 31, 4)),
               "limit is 65535");
  EXPECT_ERROR(fv::FileError, load(npy_of("'|u1'", "(1000000000000,)")), "cut short", "1000000000000");
  EXPECT_ERROR(fv::FileError, load(npy_of("'|u1'", "(4294967296, 4294967296)")), "2^48");
  EXPECT_ERROR(fv::FileError, load(npy_of("'|u1'", "(-2, -3)")), "extent");
  EXPECT_ERROR(fv::FileError, load(npy_of("'|u1'", "(1,1,1,1,1,1,1,1,1)")), "9 axes");
  EXPECT_ERROR(fv::FileError, load(npy("{'descr': '|u1', 'shape': (6,)}")), "fortran_order");
  EXPECT_ERROR(fv::ValueError, load(npy_of("'<i2'", "(3,)")), "int16", "uint8");
  EXPECT_ERROR(fv::ValueError, load(npy_of("[('a]', '|u1'), ('b', [('c', '<f4')])]", "(1,)")),
               "('a]', '|u1')", "uint8");
}

TEST_F(BadFiles, ABoolIsAnyByteButZero) {
  EXPECT_EQ(fv::count(fv::load_npy<bool>(holding(npy_of("'|b1'", "(6,)")))).get(), 6);
}

TEST_F(BadFiles, SafetensorsNamesTheFileAndTheCause) {
  const fv::Safetensors file = open(good_safetensors);
  EXPECT_THAT(file.names(), testing::ElementsAre("a", "b"));
  EXPECT_EQ(file.type("a"), "F8_E4M3");
  EXPECT_EQ(file.shape("b"), fv::Shape({2, 2}));
  EXPECT_THAT(file.get<std::uint8_t>("b").to_host(), testing::ElementsAre(3, 4, 5, 6));
  EXPECT_ERROR(fv::ValueError, file.get<float>("b"), "\"b\"", "U8", "float");
  EXPECT_ERROR(fv::ValueError, file.get<std::uint8_t>("a"), "F8_E4M3", "uint8");
  EXPECT_ERROR(fv::ValueError, file.shape("c"), "sample", "\"c\"");
  fs::resize_file(path, good_safetensors.size() - 1);
  EXPECT_ERROR(fv::FileError, file.get<std::uint8_t>("b"), "cut short");

  for (std::size_t size = 0; size < good_safetensors.size(); ++size)
    EXPECT_ERROR(fv::FileError, open(good_safetensors.substr(0, size)), "sample", "cut short");
  const auto of_one = [&](const std::string& shape, const std::string& offsets) {
    return open(safetensors("{" + tensor("x", "U16", shape, offsets) + "}"));
  };
  EXPECT_ERROR(fv::FileError, of_one("[4]", "[0,6]"), "\"x\"", "6 bytes", "(4)");
  EXPECT_ERROR(fv::FileError, of_one("[2]", "[2,6]"), "begins at 2");
  EXPECT_ERROR(fv::FileError, of_one("[2]", "[0,4]"), "2 bytes after");
  EXPECT_ERROR(fv::FileError, of_one("[-3]", "[0,6]"), "shape");
  EXPECT_ERROR(fv::FileError, of_one("[3]", "[6,0]"), "data_offsets");
  EXPECT_ERROR(fv::FileError, of_one("[500000000000]", "[0,1000000000000]"), "cut short");
  EXPECT_ERROR(fv::FileError, open(safetensors("{\"x\":")), "JSON");
  EXPECT_ERROR(fv::FileError, open(safetensors(std::string(100'000, '[') + std::string(100'000, ']'))),
               "JSON");
  EXPECT_ERROR(fv::FileError, open(safetensors(R"({"x":1,"x":2})")), "\"x\" twice");
  EXPECT_ERROR(fv::FileError, open(safetensors(R"({"__metadata__":[[[]]]})")), "nested");
  EXPECT_ERROR(fv::FileError, open(safetensors(std::string("{}\0junk", 7))), "zero byte");
  EXPECT_ERROR(fv::FileError, open("version https://git-lfs"), "limit is 16777216", "version https");
}

TEST_F(BadFiles, FuzzedNpyHeaders) {
  fuzz(good_npy, [&](const std::string& bytes) { EXPECT_LE(load(bytes).size(), bytes.size()); });
}

TEST_F(BadFiles, FuzzedSafetensorsHeaders) {
  fuzz(good_safetensors, [&](const std::string& bytes) {
    const fv::Safetensors file = open(bytes);
    for (const std::string& name : file.names()) {
      if (file.type(name) != "U8") continue;
      EXPECT_EQ(file.get<std::uint8_t>(name).shape(), file.shape(name));
    }
  });
}

TEST_F(BadFiles, AFullDiskLeavesTheOldFileWholeAndNoOther) {
  const fv::Vector<int> large(std::vector<int>(100'000));
  holding(good_npy);
  rlimit limit{};
  ::getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit small{1'000, limit.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ::setrlimit(RLIMIT_FSIZE, &small);
  const auto refused =
      fv::test::throws(typeid(fv::FileError), [&] { fv::save_npy(path, large); }, {"sample", "too large"});
  ::setrlimit(RLIMIT_FSIZE, &limit);
  std::signal(SIGXFSZ, handler);
  EXPECT_TRUE(refused);
  EXPECT_EQ(fusevec::support::read_file(path), good_npy);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

TEST_F(BadFiles, ASaveKeepsLinksAndPermissions) {
  const fv::Vector<int> x{1, 2};
  const fs::path link = folder.path() / "link";
  fs::permissions(holding(good_npy), fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("sample", link);
  fv::save_npy(link, x);
  EXPECT_TRUE(fs::is_symlink(link));
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(fv::load_npy<int>(path).to_host(), x.to_host());
  EXPECT_ERROR(fv::FileError, fv::save_npy(folder.path(), x), "folder");
  EXPECT_ERROR(fv::FileError, fv::save_npy(folder.path() / "absent" / "x.npy", x), "absent/x.npy",
               "No such file");
  EXPECT_ERROR(fv::ValueError, fv::save_npy(path, fv::cast<fv::bfloat16>(x)), "bfloat16");
}

}  // namespace
