// write_kernels FOLDER: writes the source of every kernel that the cost check reads, as NAME.NUMBER.cu.
// They are planned for the mock driver's sm_90, and the scoreboard's at the length that it has on a GPU.

#include <filesystem>
#include <fstream>
#include <iostream>

#include "probes.hpp"
#include "workloads.hpp"

int main(int argc, char** argv) {
  namespace fv = fusevec;
  if (argc != 2) {
    std::cerr << "usage: write_kernels FOLDER\n";
    return 2;
  }
  const std::filesystem::path folder = argv[1];
  std::filesystem::create_directories(folder);
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == ".cu") std::filesystem::remove(entry.path());
  }

  const fv::Scope scope({.device = fv::Device::cuda()});
  constexpr auto blank = bench::Data::Contents::Unspecified;
  std::vector<cost::Probe> probes = cost::probes(bench::Data(fv::Index{1} << 20, blank));
  const bench::Data data(fv::Index{1} << 27, blank);
  for (const bench::Workload& workload : bench::workloads(data.n)) {
    probes.push_back({workload.name, workload.plan(data)});
  }
  for (const auto& [name, plan] : probes) {
    const std::vector<std::string> sources = bench::sources_of(plan);
    for (std::size_t i = 0; i < sources.size(); ++i) {
      // A radix sort or a matrix product counts as a kernel, but has no generated source.
      if (sources[i].find("__global__") != std::string::npos) {
        std::ofstream(folder / (name + '.' + std::to_string(i) + ".cu")) << sources[i];
      }
    }
  }
}
