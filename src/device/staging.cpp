#include "device/staging.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "device/cpu/threads.hpp"
#include "fusevec/errors.hpp"

namespace fusevec::device {

/// A buffer that no queued work uses, until the loan ends.
class Staging::Loan {
 public:
  Loan(Staging& staging, Shelf& shelf) : staging_(staging), shelf_(shelf) {
    if (take_oldest(false)) return;
    buffer_.address = staging_.driver_.allocate_pinned(shelf_.bytes);
    if (buffer_.address != nullptr || take_oldest(true)) return;
    throw OutOfMemory(fmt::format(
        "out of pinned host memory: a transfer needs {} bytes of it; free some host memory", shelf_.bytes));
  }
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() {
    const std::lock_guard lock(staging_.mutex_);
    const auto place = buffer_.in_use_until ? shelf_.buffers.end() : shelf_.buffers.begin();
    shelf_.buffers.insert(place, std::move(buffer_));
  }

  std::byte* address() const { return buffer_.address; }
  /// The work now queued on `stream` uses the buffer.
  void mark_in_use(Driver::StreamHandle stream) {
    buffer_.in_use_until = record_fence(staging_.driver_, stream);
  }
  void wait() {
    if (buffer_.in_use_until) staging_.driver_.synchronize_event(buffer_.in_use_until.get());
    buffer_.in_use_until.reset();
  }

 private:
  bool take_oldest(bool even_if_busy) {
    {
      const std::lock_guard lock(staging_.mutex_);
      if (shelf_.buffers.empty()) return false;
      const Fence& fence = shelf_.buffers.front().in_use_until;
      const bool must = even_if_busy || shelf_.buffers.size() >= shelf_.most_in_flight;
      if (!must && fence && !staging_.driver_.has_happened(fence.get())) return false;
      buffer_ = std::move(shelf_.buffers.front());
      shelf_.buffers.pop_front();
    }
    wait();
    return true;
  }

  Staging& staging_;
  Shelf& shelf_;
  Buffer buffer_;
};

Staging::Staging(Driver& driver) : driver_(driver), small_{64 << 10, 64}, large_{8 << 20, 4} {}

void Staging::upload(Driver::StreamHandle stream, std::byte* to, const std::byte* from, std::size_t bytes) {
  Shelf& shelf = shelf_for(bytes);
  for (std::size_t done = 0; done < bytes; done += shelf.bytes) {
    const std::size_t piece = std::min(shelf.bytes, bytes - done);
    Loan buffer(*this, shelf);
    cpu::copy_bytes(buffer.address(), from + done, piece);
    driver_.copy(stream, to + done, buffer.address(), piece);
    buffer.mark_in_use(stream);
  }
}

void Staging::download(Driver::StreamHandle stream, std::byte* to, const std::byte* from, std::size_t bytes) {
  Shelf& shelf = shelf_for(bytes);
  Loan first(*this, shelf);
  if (bytes <= shelf.bytes) {
    driver_.copy(stream, first.address(), from, bytes);
    driver_.synchronize(stream);
    return cpu::copy_bytes(to, first.address(), bytes);
  }

  // The device fills one buffer while the host empties the other.
  Loan second(*this, shelf);
  const auto buffer_at = [&](std::size_t offset) -> Loan& {
    return offset / shelf.bytes % 2 == 0 ? first : second;
  };
  const auto piece_at = [&](std::size_t offset) { return std::min(shelf.bytes, bytes - offset); };
  const auto request = [&](std::size_t offset) {
    if (offset >= bytes) return;
    driver_.copy(stream, buffer_at(offset).address(), from + offset, piece_at(offset));
    buffer_at(offset).mark_in_use(stream);
  };
  request(0);
  for (std::size_t done = 0; done < bytes; done += shelf.bytes) {
    request(done + shelf.bytes);
    buffer_at(done).wait();
    cpu::copy_bytes(to + done, buffer_at(done).address(), piece_at(done));
  }
  driver_.synchronize(stream);
}

}  // namespace fusevec::device
