// Launches users' For and Kernel text.

#include "fusevec/detail/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <list>

#include "codegen/text_launch.hpp"
#include "device/deleters.hpp"
#include "device/simulator/executor.hpp"
#include "ops/text.hpp"
#include "runtime/context.hpp"
#include "runtime/text_arguments.hpp"
#include "support/shelter.hpp"

namespace fusevec::detail {

using codegen::LaunchParameter;
using Language = kernel::Target::Language;

class LaunchText {
 public:
  /// All that one compiled kernel depends on, beside the text.
  struct Variant {
    device::Device* device;
    std::vector<LaunchParameter> parameters;
    int max_threads;
    bool fast_math;

    bool operator==(const Variant&) const = default;
  };

  explicit LaunchText(codegen::LaunchText text)
      : text(std::move(text)),
        name(fmt::format("{}({})", this->text.owner(), fmt::join(this->text.names, ", "))) {}

  device::ExecutablePtr kernel(Variant variant) {
    {
      const std::lock_guard lock(mutex_);
      for (const auto& [known, kernel] : kernels_) {
        if (known == variant) return kernel;
      }
    }
    device::ExecutablePtr kernel = compile(variant);
    const std::lock_guard lock(mutex_);
    if (kernels_.size() == max_variants) kernels_.pop_back();
    kernels_.emplace_front(std::move(variant), kernel);
    return kernel;
  }

  const codegen::LaunchText text;
  const std::string name;

 private:
  static constexpr std::size_t max_variants = 64;

  device::ExecutablePtr compile(const Variant& variant) const {
    const device::Source source{codegen::launch_source(text, variant.parameters, variant.max_threads),
                                variant.max_threads == 0 ? Language::Cpu : Language::Cuda, variant.fast_math,
                                name, true};
    try {
      return variant.device->load(source);
    } catch (const CompileError& error) {
      codegen::rethrow_with_user_lines(error, text);
    }
  }

  support::Mutex mutex_;
  std::deque<std::pair<Variant, device::ExecutablePtr>> kernels_;
};

namespace {

/// Keeps the texts that were made last, with their kernels, so that a local For or Kernel loads only once.
class RecentTexts {
 public:
  std::shared_ptr<LaunchText> share(codegen::LaunchText text) {
    Order evicted;  // unloading kernels can wait for a device, so it happens outside the lock
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find_if(order_, [&](const auto& known) { return known->text == text; });
    if (found != order_.end()) {
      order_.splice(order_.begin(), order_, found);
    } else {
      order_.push_front(std::make_shared<LaunchText>(std::move(text)));
      if (order_.size() > most_texts) evicted.splice(evicted.end(), order_, std::prev(order_.end()));
    }
    return order_.front();
  }

 private:
  using Order = std::list<std::shared_ptr<LaunchText>>;
  static constexpr std::size_t most_texts = 256;

  support::Mutex mutex_;
  Order order_;  // most recently made first
};

// Never destroyed: the driver may be gone by then, and static destructors may still launch.
RecentTexts& recent_texts() {
  static auto* const instance = new RecentTexts;
  return *instance;
}

constexpr Index max_grid_x = (Index{1} << 31) - 1;

runtime::Context context_for(const LaunchText& launch, std::span<TextArgument> arguments) {
  if (arguments.size() != launch.text.names.size()) {
    throw ValueError(
        fmt::format("{}: it has {} parameters, but was launched with {} arguments; pass one for each",
                    launch.name, launch.text.names.size(), arguments.size()));
  }
  return runtime::current_context(runtime::common_place(launch.name, arguments));
}

void queue(LaunchText& text, const runtime::Context& context, device::Launch launch, int max_threads,
           Index count, std::span<TextArgument> arguments) {
  std::vector<LaunchParameter> parameters;
  for (TextArgument& argument : arguments)
    parameters.push_back({argument.type, runtime::choose_passing(argument)});
  const device::ExecutablePtr kernel =
      text.kernel({&context.device, parameters, max_threads, context.fast_math});
  runtime::prepare_arguments(arguments, context.device);

  const std::lock_guard lock(context.stream.mutex());
  runtime::ArgumentPacker packer(context.stream);
  const device::FaultChannel channel = context.stream.fault_channel();
  packer.add(&channel, sizeof channel);
  packer.add(&count, sizeof count);
  for (std::size_t i = 0; i < arguments.size(); ++i) packer.add_argument(arguments[i], parameters[i].passing);
  launch.arguments = packer.bytes();
  launch.name = text.name.c_str();
  context.stream.launch(*kernel, launch);
}

void run(LaunchText& text, const runtime::Context& context, const device::Launch& launch, int max_threads,
         Index count, std::span<TextArgument> arguments) {
  device::retry_after_deleters(
      [&] { support::sheltered([&] { queue(text, context, launch, max_threads, count, arguments); }); });
}

std::uint32_t checked_size(const LaunchText& text, std::string_view what, Index value, Index low,
                           Index high) {
  if (value < 0)
    throw ShapeError(
        fmt::format("{}: {} is {}, which is negative; pass {} or more", text.name, what, value, low));
  if (value >= low && value <= high) return static_cast<std::uint32_t>(value);
  throw ValueError(fmt::format("{}: {} is {}, past the device's limit; pass from {} to {}", text.name, what,
                               value, low, high));
}

}  // namespace

std::shared_ptr<LaunchText> make_for(std::vector<std::string> names, std::string index, std::string body,
                                     std::string preamble) {
  names.push_back(index);
  ops::check_parameter_names("For", names);
  names.pop_back();
  return recent_texts().share({std::move(names), std::move(index), std::move(body), std::move(preamble)});
}

std::shared_ptr<LaunchText> make_kernel(std::vector<std::string> names, std::string body,
                                        std::string preamble) {
  ops::check_parameter_names("Kernel", names);
  return recent_texts().share({std::move(names), "", std::move(body), std::move(preamble)});
}

void launch_for(LaunchText& text, Index n, std::span<TextArgument> arguments) {
  const runtime::Context context = context_for(text, arguments);
  if (n < 0) throw ShapeError(fmt::format("{}: the count {} is negative; pass zero or more", text.name, n));
  if (n > graph::max_length)
    throw ValueError(
        fmt::format("{}: the count {} is past the limit of 2^48; launch it in parts", text.name, n));
  if (n == 0) return;
  if (context.device.target().language == Language::Cpu) return run(text, context, {}, 0, n, arguments);
  constexpr int threads = codegen::for_block_size;
  const auto blocks = static_cast<std::uint32_t>(std::min((n + threads - 1) / threads, max_grid_x));
  run(text, context, {.grid = {blocks, 1, 1}, .block = {threads, 1, 1}}, threads, n, arguments);
}

void launch_kernel(LaunchText& text, const TextShape& shape, std::span<TextArgument> arguments) {
  const runtime::Context context = context_for(text, arguments);
  const kernel::Target& target = context.device.target();
  const int shared_limit =
      target.language == Language::Cuda ? target.shared_bytes : device::simulator::shared_limit;
  const device::Launch launch{
      .grid = {checked_size(text, "grid.x", shape.grid[0], 0, max_grid_x),
               checked_size(text, "grid.y", shape.grid[1], 0, 65535),
               checked_size(text, "grid.z", shape.grid[2], 0, 65535)},
      .block = {checked_size(text, "block.x", shape.block[0], 1, 1024),
                checked_size(text, "block.y", shape.block[1], 1, 1024),
                checked_size(text, "block.z", shape.block[2], 1, 64)},
      .shared_bytes = checked_size(text, "shared_bytes", shape.shared_bytes, 0, shared_limit)};
  const auto threads = checked_size(text, "the number of threads in a block",
                                    shape.block[0] * shape.block[1] * shape.block[2], 1, 1024);
  if (std::count(launch.grid.begin(), launch.grid.end(), 0U) > 0) return;
  // Up to 256 threads may each have all the registers that a GPU allows; more must be compiled to use fewer.
  const int max_threads = target.architecture && threads <= 256 ? 256 : 1024;
  run(text, context, launch, max_threads, 0, arguments);
}

}  // namespace fusevec::detail
