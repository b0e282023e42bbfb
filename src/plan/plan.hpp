#pragma once

// A plan is a flat list of steps over numbered slots. It holds no graph, and runs any of its signature.

#include <string>
#include <variant>

#include "plan/program.hpp"
#include "plan/reasons.hpp"

namespace fusevec::plan {

/// An array or a single value in memory.
struct Slot {
  Type type = Type::Bool;
  DomainId domain;
  EntryId input;              ///< The Buffer that it is.
  std::uint64_t storage = 0;  ///< Inputs with one number share memory.
  bool aligned = true;
  bool donated = false;
  bool output = false;
  std::string name;
  std::string formula;
  std::optional<std::string> shape;  ///< As `2, 3`, if it is known and not of rank 1.
};

struct Write {
  enum class Start : std::uint8_t {
    Fresh,
    Zeroed,
    Copied,     ///< From slot `from`.
    TakenOver,  ///< The memory of slot `from`, which nothing reads afterwards.
  };

  SlotId slot;
  Start start = Start::Fresh;
  SlotId from;
};

/// One field of a sort.
struct Sorted {
  SlotId input;  ///< None for the values of a radix sort that are the keys' positions.
  SlotId result;
  SlotId spare;  ///< Of a merge sort, whose rounds go back and forth between this and the result.
};

struct Launch {
  Kernel kernel;
};
struct MergeRounds {
  Kernel kernel;
  std::vector<Sorted> fields;
};
/// A call of the device's own sort: of keys, and maybe one array of values.
struct RadixSort {
  std::vector<Sorted> fields;
  bool of_records = false;  ///< Its keys are one of the words that their fields were packed into.
};
/// A call of the device's BLAS.
struct Matmul {
  SlotId left, right, result;
  std::vector<EntryId> layout;  ///< The numbers of a graph::ProductLayout.
};
/// The host reads the length of the step's domain.
struct Wait {
  SlotId length;
  WaitReason reason;
};

struct Step {
  std::variant<Launch, MergeRounds, RadixSort, Matmul, Wait> action;
  DomainId domain;
  std::vector<SlotId> reads;
  std::vector<Write> writes;
  std::vector<SlotId> releases;  ///< The temporaries that no later step reads.
  EndReason ends = EndReason::Complete;
  std::string awaited;  ///< What a later step waits for, if that is why it ends.
  std::string name;

  template <class Action>
  bool is() const {
    return std::holds_alternative<Action>(action);
  }
  /// Null if it runs no generated kernel.
  const Kernel* kernel() const {
    if (const auto* launch = std::get_if<Launch>(&action)) return &launch->kernel;
    const auto* rounds = std::get_if<MergeRounds>(&action);
    return rounds != nullptr ? &rounds->kernel : nullptr;
  }
};

struct Plan {
  struct Output {
    SlotId slot;
    SlotId length;    ///< If that depends on data.
    SlotId replaces;  ///< The donated input that it may overwrite.
  };

  Domains domains;
  Table<SlotId, Slot> slots;
  std::vector<Step> steps;
  std::vector<Output> outputs;
  std::vector<std::shared_ptr<const graph::TextFunction>> functions;
  /// The first step that overwrites an input, before which everything must be allocated.
  std::optional<std::size_t> first_overwrite;
  Target target;
};

/// Runs every pass, and verifies what each gives. With `printout`, appends all of that as text.
/// `notes` is empty, or has the node of each entry, whose names, numbers and shapes the plan then shows.
Plan make_plan(const graph::Signature& signature, const Target& target, Mode mode,
               std::string* printout = nullptr, std::span<const graph::Node* const> notes = {});

}  // namespace fusevec::plan
