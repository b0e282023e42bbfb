#pragma once

// A plan is a flat list of steps over numbered slots. It holds no graph, and runs for any graph of its
// signature.

#include <string>

#include "plan/kernel.hpp"
#include "plan/target.hpp"

namespace fusevec::plan {

/// An array or a single value in memory.
struct Slot {
  Type type = Type::Bool;
  int domain = none;
  int input = none;    ///< The entry of the Buffer that it is.
  int storage = none;  ///< Inputs with one number share memory.
  bool aligned = true;
  bool donated = false;
  bool output = false;
  Kind producer = Kind::Buffer;
  std::string name;
  std::string formula;
};

struct Step {
  enum class Action : std::uint8_t {
    Launch,
    RadixSort,
    MergeSort,  ///< Launches its kernel round by round, between the results and as many spare slots.
    Wait,       ///< Reads the length of `domain` from its one slot.
  };

  enum class Start : std::uint8_t {
    Fresh,
    Zeroed,
    Copied,     ///< From slot `from`.
    TakenOver,  ///< The memory of slot `from`, which nothing reads afterwards.
  };

  struct Write {
    int slot = none;
    Start start = Start::Fresh;
    int from = none;
  };

  Action action = Action::Launch;
  int kernel = none;
  int domain = none;
  std::vector<int> reads;
  std::vector<Write> writes;
  std::vector<int> releases;  ///< The temporaries that no later step reads.
  bool cut = false;           ///< See Group::cut.
  std::string name;
};

struct Plan {
  struct Output {
    int slot = none;
    int length = none;  ///< The slot of a length that depends on data.
  };

  std::vector<Domain> domains;
  std::vector<Slot> slots;
  std::vector<Kernel> kernels;
  std::vector<Step> steps;
  std::vector<Output> outputs;
  std::vector<std::shared_ptr<const graph::TextFunction>> functions;
  /// The first step that overwrites an input, before which everything must be allocated.
  int first_overwrite = none;
  Target target;
  bool fused = true;
};

Plan make_plan(const graph::Signature& signature, const Target& target, bool fuse);

}  // namespace fusevec::plan
