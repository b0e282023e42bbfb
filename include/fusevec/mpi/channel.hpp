#pragma once

// The collectives. Each runs local work first, and carries whether that failed along with its result, so
// that an error costs no collective of its own until it happens.

#include <mpi.h>
#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

#include <algorithm>
#include <limits>
#include <optional>
#include <vector>

#include "fusevec/fusevec.hpp"
#include "fusevec/mpi/failure.hpp"

namespace fusevec::mpi {

struct TeamOptions {
  /// Larger pieces go as several messages. The least of all ranks' counts.
  int message_bytes = 1 << 30;
  /// Whether MPI takes the addresses of a GPU, or of the simulator. Without it, MPI is asked.
  std::optional<bool> device_memory = std::nullopt;
};

namespace detail {

inline bool mpi_takes_cuda_memory() {
#if defined(MPIX_CUDA_AWARE_SUPPORT) || defined(MPIX_GPU_SUPPORT_CUDA)
  return MPIX_Query_cuda_support() == 1;
#else
  return false;
#endif
}

inline bool mpi_is_running() {
  int begun = 0, ended = 0;
  MPI_Initialized(&begun);
  MPI_Finalized(&ended);
  return begun != 0 && ended == 0;
}

/// One rank's part of a collective.
template <class T>
struct Report {
  static_assert(std::is_trivially_destructible_v<T>,
                "fusevec: a record that goes between ranks may hold nothing but its described members");

  T value{};
  bool failed = false;
};

class Channel {
 public:
  Channel(MPI_Comm given, const TeamOptions& options) : options_(options) {
    if (!mpi_is_running()) throw ValueError("Team: MPI is not running; call MPI_Init first");
    int between_groups = 0;
    if (given != MPI_COMM_NULL) MPI_Comm_test_inter(given, &between_groups);
    if (given == MPI_COMM_NULL || between_groups != 0)
      throw ValueError("Team: the communicator is null or joins two groups; pass one such as MPI_COMM_WORLD");
    MPI_Allreduce(MPI_IN_PLACE, &options_.message_bytes, 1, MPI_INT, MPI_MIN, given);
    if (options_.message_bytes < 1) throw ValueError("Team: message_bytes must be positive");

    // A copy, so that no message meets one of the user's. Nothing can be agreed once MPI itself has failed.
    MPI_Comm_dup(given, &communicator_);
    MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(communicator_, &rank_);
    MPI_Comm_size(communicator_, &size_);
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(communicator_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank_on_node_);
    MPI_Comm_free(&node);
  }
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel() {
    if (mpi_is_running()) MPI_Comm_free(&communicator_);
  }

  MPI_Comm communicator() const { return communicator_; }
  int rank() const { return rank_; }
  int size() const { return size_; }
  int rank_on_node() const { return rank_on_node_; }
  int message_bytes() const { return options_.message_bytes; }

  bool reaches(const Device& device) const {
    if (device == Device::cpu()) return true;
    return options_.device_memory.value_or(device.name().starts_with("cuda") && mpi_takes_cuda_memory());
  }

  /// Gives what `work` gives here.
  template <class Work>
  auto together(Work&& work) {
    using Result = std::decay_t<std::invoke_result_t<Work&>>;
    if constexpr (std::is_void_v<Result>) {
      const std::exception_ptr thrown = attempt(work);
      int first = thrown ? rank_ : size_;
      MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, communicator_);
      if (first != size_) raise_everywhere(first, thrown);
    } else {
      std::optional<Result> result;
      together([&] { result.emplace(work()); });
      return std::move(result).value();  // NOLINT(bugprone-unchecked-optional-access)
    }
  }

  /// Gives what `work` gives on each rank.
  template <class Work>
  auto from_all(const Work& work) {
    using T = std::invoke_result_t<Work>;
    Report<T> own;
    const std::exception_ptr thrown = attempt([&] { own.value = work(); });
    own.failed = thrown != nullptr;
    std::vector<Report<T>> all(size_);
    MPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, communicator_);
    return values_of(all, thrown);
  }

  /// `work` gives a number for each rank. This gives each rank's number for this one.
  template <class Work>
  std::vector<Index> swap_counts(const Work& work) {
    std::vector<Index> counts;
    const std::exception_ptr thrown = attempt([&] { counts = work(); });
    std::vector<Report<Index>> own(size_, {0, true}), theirs(size_);
    for (int peer = 0; peer < size_ && !thrown; ++peer) own[peer] = {counts[peer], false};
    constexpr int bytes = sizeof(Report<Index>);
    MPI_Alltoall(own.data(), bytes, MPI_BYTE, theirs.data(), bytes, MPI_BYTE, communicator_);
    return values_of(theirs, thrown);
  }

 private:
  /// The wait finds any fault, and ends all work on memory that MPI is about to use.
  template <class Work>
  std::exception_ptr attempt(Work&& work) {
    if (!mpi_is_running()) throw ValueError("Team: MPI has been finalized");
    if (working_) throw ValueError("Team: a collective call is inside together or a callable; move it out");
    std::exception_ptr thrown;
    working_ = true;
    const auto guard = [&](auto&& step) {
      try {
        step();
      } catch (...) {
        if (!thrown) thrown = std::current_exception();
      }
    };
    guard(work);
    guard(fusevec::synchronize);
    working_ = false;
    return thrown;
  }

  template <class T>
  std::vector<T> values_of(const std::vector<Report<T>>& all, const std::exception_ptr& thrown) const {
    std::vector<T> values;
    values.reserve(size_);
    for (int peer = 0; peer < size_; ++peer) {
      if (all[peer].failed) raise_everywhere(peer, thrown);
      values.push_back(all[peer].value);
    }
    return values;
  }

  [[noreturn]] void raise_everywhere(int origin, const std::exception_ptr& thrown) const {
    Failure failure = origin == rank_ ? Failures::describe(thrown) : Failure{};
    const std::size_t letters =
        std::min<std::size_t>(failure.message.size(), std::numeric_limits<int>::max());
    std::array<int, 2> heading{failure.kind, static_cast<int>(letters)};
    MPI_Bcast(heading.data(), heading.size(), MPI_INT, origin, communicator_);
    failure.kind = heading[0];
    failure.message.resize(heading[1]);
    MPI_Bcast(failure.message.data(), heading[1], MPI_CHAR, origin, communicator_);
    if (origin == rank_) std::rethrow_exception(thrown);
    Failures::raise(failure);
  }

  TeamOptions options_;
  MPI_Comm communicator_ = MPI_COMM_NULL;
  int rank_ = 0, size_ = 0, rank_on_node_ = 0;
  bool working_ = false;
};

}  // namespace detail
}  // namespace fusevec::mpi
