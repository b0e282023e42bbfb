// The result is cut into blocks, and each thread of ours has the BLAS compute some on that thread alone.
// Threads of the BLAS's own would spin while the next kernel needs their cores.

#include "device/cpu/blas.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <complex>
#include <numeric>

#include "device/cpu/threads.hpp"
#include "fusevec/errors.hpp"
#include "support/files.hpp"
#include "support/fork.hpp"
#include "support/parallel.hpp"

namespace fusevec::device::cpu {
namespace {

using graph::ProductLayout;

constexpr int row_major = 101, as_stored = 111, transposed = 112;
// The multiplications that are worth handing to another thread.
constexpr double thread_work = 1 << 18;
// Blocks start where the BLAS's own register tiles do.
constexpr Index block_step = 48;
// OpenBLAS has a fixed table of buffers, and ends the process when more calls at once overflow it.
constexpr int most_calls = 64;

/// `Scale` is the number itself for real types, and its address for complex ones.
template <class Scale>
using Gemm = void(int order, int left_form, int right_form, int rows, int columns, int depth, Scale alpha,
                  const void* left, int left_leading, const void* right, int right_leading, Scale beta,
                  void* result, int result_leading);

class Library {
 public:
  Library() : file_(support::environment("FUSEVEC_BLAS")) {
    if (file_.empty()) file_ = "libopenblas.so.0";
    handle_ = ::dlopen(file_.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ == nullptr) refuse(::dlerror());
    sgemm_ = required<Gemm<float>>("cblas_sgemm"), dgemm_ = required<Gemm<double>>("cblas_dgemm");
    cgemm_ = required<Gemm<const void*>>("cblas_cgemm"), zgemm_ = required<Gemm<const void*>>("cblas_zgemm");
    get_threads_ = find<int()>("openblas_get_num_threads");
    set_threads_ = find<void(int)>("openblas_set_num_threads");
    const auto threading = find<int()>("openblas_get_parallel");
    takes_turns_ = threading != nullptr && threading() == 0;
  }

  /// OpenBLAS's serial build has no locks, so two calls at once would share a buffer.
  bool takes_turns() const { return takes_turns_; }

  /// Between these OpenBLAS uses no thread of its own. Afterwards the application has them back.
  void lock() {
    if (takes_turns_) return mutex_.lock();
    const std::lock_guard guard(mutex_);
    if (users_++ != 0 || get_threads_ == nullptr || set_threads_ == nullptr) return;
    own_threads_ = get_threads_();
    if (own_threads_ > 1) set_threads_(1);
  }
  void unlock() {
    if (takes_turns_) return mutex_.unlock();
    const std::lock_guard guard(mutex_);
    if (--users_ == 0 && own_threads_ > 1) set_threads_(own_threads_);
  }

  /// Calls `use(gemm, one, zero)`.
  template <class Use>
  void with_gemm(graph::Type type, Use use) const {
    static constexpr std::complex<float> one_c(1), zero_c;
    static constexpr std::complex<double> one_z(1), zero_z;
    if (type == graph::Type::F32) use(sgemm_, 1.0F, 0.0F);
    if (type == graph::Type::F64) use(dgemm_, 1.0, 0.0);
    if (type == graph::Type::C64) use(cgemm_, &one_c, &zero_c);
    if (type == graph::Type::C128) use(zgemm_, &one_z, &zero_z);
  }

 private:
  [[noreturn]] static void refuse(std::string_view why) {
    throw DeviceError(fmt::format(
        "matmul: the CPU needs a CBLAS library ({}); install OpenBLAS, which is libopenblas0-pthread on "
        "Debian, or set FUSEVEC_BLAS to the path of another",
        why));
  }
  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(::dlsym(handle_, name));
  }
  template <class Function>
  Function* required(const char* name) const {
    Function* function = find<Function>(name);
    if (function == nullptr) refuse(fmt::format("{} has no {}", file_, name));
    return function;
  }

  std::string file_;
  void* handle_ = nullptr;
  Gemm<float>* sgemm_ = nullptr;
  Gemm<double>* dgemm_ = nullptr;
  Gemm<const void*>*cgemm_ = nullptr, *zgemm_ = nullptr;
  int (*get_threads_)() = nullptr;
  void (*set_threads_)(int) = nullptr;
  bool takes_turns_ = false;
  support::Mutex mutex_;
  int users_ = 0, own_threads_ = 1;
};

// Never destroyed, since static destructors may still evaluate.
Library& library() {
  static auto* const loaded = new Library;
  return *loaded;
}

Index divide_up(Index a, Index b) { return (a + b - 1) / b; }

struct Block {
  Index rows, columns;
};

/// At most `parts` blocks of one product. The BLAS packs both factors of each, so they are close to square.
Block block_of(const ProductLayout& layout, Index parts) {
  const auto share = [](Index extent, Index count) {
    return std::min(extent, divide_up(extent, count * block_step) * block_step);
  };
  const auto cost = [](Block block) { return (block.rows + block_step) * (block.columns + block_step); };
  Block best{layout.rows, layout.columns};
  for (Index down = 1; down <= parts; ++down) {
    const Block own{share(layout.rows, down), share(layout.columns, parts / down)};
    if (cost(own) < cost(best)) best = own;
  }
  return best;
}

void multiply_block(const Library& blas, const ProductRequest& request, Index product, Index top, Index first,
                    Block block) {
  const ProductLayout& layout = request.layout;
  const ProductLayout::Factor &left = layout.left, &right = layout.right;
  const Index group = product / layout.batch, number = product % layout.batch,
              bytes = graph::size_of(request.type);
  const Index left_start = left.start(group, number) + top * (left.transposed != 0 ? 1 : left.leading);
  const Index right_start = right.start(group, number) + first * (right.transposed != 0 ? right.leading : 1);
  const auto narrow = [](Index value) { return static_cast<int>(value); };
  blas.with_gemm(request.type, [&](auto* gemm, auto one, auto zero) {
    gemm(row_major, left.transposed != 0 ? transposed : as_stored,
         right.transposed != 0 ? transposed : as_stored, narrow(std::min(block.rows, layout.rows - top)),
         narrow(std::min(block.columns, layout.columns - first)), narrow(layout.depth), one,
         request.left + left_start * bytes, narrow(left.leading), request.right + right_start * bytes,
         narrow(right.leading), zero,
         request.result + ((product * layout.rows + top) * layout.columns + first) * bytes,
         narrow(layout.columns));
  });
}

}  // namespace

void multiply_by_blas(const ProductRequest& request) {
  const ProductLayout& layout = request.layout;
  const Index products = layout.groups * layout.batch;
  const double work =
      static_cast<double>(products * layout.rows * layout.columns) * static_cast<double>(layout.depth);
  Library& blas = library();
  const int most = blas.takes_turns() ? 1 : std::min(support::thread_count(), most_calls);
  const auto threads = static_cast<Index>(std::clamp<double>(work / thread_work, 1, most));
  // A few products are each cut up, so that no thread waits for the last.
  const Block block = block_of(layout, products >= 4 * threads ? 1 : threads / std::gcd(threads, products));
  const Index across = divide_up(layout.columns, block.columns),
              blocks = divide_up(layout.rows, block.rows) * across, all = products * blocks;
  const Index tasks = std::min(all, threads);

  const std::lock_guard alone(blas);
  for_each_index(tasks, [&](std::size_t task) {
    const auto own = static_cast<Index>(task);
    for (Index k = all * own / tasks; k < all * (own + 1) / tasks; ++k) {
      multiply_block(blas, request, k / blocks, k % blocks / across * block.rows, k % across * block.columns,
                     block);
    }
  });
}

}  // namespace fusevec::device::cpu
