#include "device/timeline.hpp"

#include <algorithm>
#include <utility>

#include "fusevec/errors.hpp"

namespace fusevec::device {

Fence record_fence(Driver& driver, Driver::StreamHandle stream) {
  return {driver.record_event(stream),
          [&driver](Driver::Event event) { ignore_failure([&] { driver.destroy_event(event); }); }};
}

Timeline::Timeline(Driver& driver, Driver::StreamHandle handle, bool ended)
    : driver_(driver), handle_(handle), state_(ended ? State::Ended : State::Open) {}

Fence Timeline::fence() {
  if (!busy_ || has_ended()) return nullptr;
  const std::lock_guard lock(mutex_);
  if (state_ == State::Abandoned) {
    driver_.synchronize_device();
    state_ = State::Ended;
  }
  if (state_ != State::Open) return last_;
  refuse_capture();
  return driver_.is_idle(handle_) ? nullptr : record_fence(driver_, handle_);
}

bool Timeline::is_idle() {
  if (!busy_ || has_ended()) return true;
  const std::lock_guard lock(mutex_);
  return state_ == State::Open && !driver_.is_capturing(handle_) && driver_.is_idle(handle_);
}

// A replay would reuse pooled memory, and a scan would take the totals of the replay before it.
void Timeline::refuse_capture() const {
  if (!driver_.is_capturing(handle_)) return;
  throw ValueError(
      "the stream is being captured into a CUDA graph, and fusevec's work cannot be replayed: "
      "use it before cudaStreamBeginCapture or after cudaStreamEndCapture");
}

bool Timeline::has_ended() {
  if (const State state = state_; state != State::Closed) return state == State::Ended;
  const std::lock_guard lock(mutex_);
  if (last_ && !driver_.has_happened(last_.get())) return false;
  last_.reset();
  state_ = State::Ended;
  return true;
}

void Timeline::follow(Timeline& other) {
  if (&other == this) return;
  if (const Fence event = other.fence()) driver_.wait_event(handle_, event.get());
}

void Timeline::close(Fence last) {
  const std::lock_guard lock(mutex_);
  last_ = std::move(last);
  state_ = last_ ? State::Closed : State::Ended;
}

void Timeline::abandon() {
  const std::lock_guard lock(mutex_);
  state_ = State::Abandoned;
}

void Users::add_reader(const TimelinePtr& reader) {
  if (reader == writer_ || std::find(readers_.begin(), readers_.end(), reader) != readers_.end()) return;
  if (writer_) reader->follow(*writer_);
  // An array can outlive any number of threads that read it.
  const auto ended = [](const TimelinePtr& timeline) { return timeline->has_ended(); };
  readers_.erase(std::partition(readers_.begin(), readers_.end(), std::not_fn(ended)), readers_.end());
  readers_.push_back(reader);
}

void Users::set_writer(const TimelinePtr& writer) {
  for (const TimelinePtr& reader : readers_) writer->follow(*reader);
  if (writer_ != writer) {
    if (writer_) writer->follow(*writer_);
    writer_ = writer;
  }
  readers_.clear();
}

bool Users::suit(const Timeline& stream) const {
  // Handles are compared, because a user may wrap the same one again for each call.
  const auto same = [&](const TimelinePtr& user) { return user->handle() == stream.handle(); };
  if (writer_ && same(writer_)) return true;
  if (std::any_of(readers_.begin(), readers_.end(), same)) return true;
  return readers_.empty() && (!writer_ || writer_->has_ended());
}

bool Users::are_idle() const {
  const auto idle = [](const TimelinePtr& user) { return !user || user->is_idle(); };
  return idle(writer_) && std::all_of(readers_.begin(), readers_.end(), idle);
}

std::vector<Fence> Users::fences() const {
  std::vector<Fence> fences;
  fences.reserve(readers_.size() + 1);
  if (writer_) fences.push_back(writer_->fence());
  for (const TimelinePtr& reader : readers_) fences.push_back(reader->fence());
  return fences;
}

void Users::lend(const TimelinePtr& stream) {
  const bool one_stream = stream && (!lent_ || (lent_on_ && lent_on_->handle() == stream->handle()));
  lent_on_ = one_stream ? stream : nullptr;
  lent_ = true;
}

bool Users::end_loan(const Timeline& stream) {
  const TimelinePtr lent_on = std::exchange(lent_on_, nullptr);
  return std::exchange(lent_, false) && (!lent_on || lent_on->handle() != stream.handle());
}

}  // namespace fusevec::device
