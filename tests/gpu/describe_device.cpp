// Prints the default device's name and then its description, or fails and says why there is none.

#include <fusevec/fusevec.hpp>
#include <iostream>

int main() {
  try {
    const fusevec::Device device = fusevec::default_device();
    std::cout << device.name() << ' ' << device.description() << '\n';
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
