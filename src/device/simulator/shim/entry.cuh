// Follows the kernel's source, and shows it to the library.

namespace fusevec_simulator {

template <class Arguments>
Arguments arguments_of(void (*)(Arguments));
using KernelArguments = decltype(arguments_of(::fusevec_kernel));

FUSEVEC_UNCHECKED static void run_thread(const void* arguments) {
  ::fusevec_kernel(*(const KernelArguments*)arguments);
}

FUSEVEC_UNCHECKED static Builtins builtins() {
  return {&threadIdx, &blockIdx, &blockDim, &gridDim, &dynamic_shared};
}

extern "C" __attribute__((visibility("default")))
const Module fusevec_module{run_thread, builtins, &serve, sizeof(KernelArguments)};

}  // namespace fusevec_simulator
