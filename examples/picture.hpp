#pragma once

#include <cerrno>
#include <fstream>
#include <system_error>

#include "example.hpp"

namespace example {

using Colour = std::tuple<std::uint8_t, std::uint8_t, std::uint8_t>;

/// A PPM file, written from the top down.
class Picture {
 public:
  Picture(std::string path, fv::Index height, fv::Index width) : path_(std::move(path)) {
    if (!path_.ends_with(".ppm")) throw UsageError("the image is a PPM, so '" + path_ + "' must end in .ppm");
    file_.open(path_, std::ios::binary);
    write("P6\n" + std::to_string(width) + ' ' + std::to_string(height) + "\n255\n");
  }

  void add_rows(const fv::Expr<Colour>& rows) {
    std::string bytes;
    for (const auto& [red, green, blue] : rows.to_host()) bytes += {char(red), char(green), char(blue)};
    write(bytes);
  }

 private:
  void write(const std::string& bytes) {
    if (!(file_ << bytes).flush())
      throw std::system_error(errno, std::generic_category(), "cannot write '" + path_ + "'");
  }

  std::string path_;
  std::ofstream file_;
};

}  // namespace example
