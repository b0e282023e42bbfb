# shellcheck shell=bash
# Sourced by the run scripts: gets the packages, configures and builds. It prints only to stderr.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=${FUSEVEC_BUILD_DIR:-$root/build}
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}

# What every build needs. The CUDA Toolkit is used if it is there, and never installed.
build_packages=(g++ cmake ninja-build libboost-dev libboost-context-dev libfmt-dev libtbb-dev libhwy-dev
  libxxhash-dev libdlpack-dev nlohmann-json3-dev libopenblas-dev libpcre2-dev libgtest-dev libgmock-dev)

mpi_packages=(libopenmpi-dev openmpi-bin)

# The packages that could not be had. The build leaves out what needs them, and says so.
unavailable=()

go_on_without() {
  unavailable+=("${@:2}")
  echo "Going on without ${*:2}: $1" >&2
}

# Installs those of the build's packages and of the named ones that are missing.
require_packages() {
  local packages=("${build_packages[@]}" "$@") missing=() package
  if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    echo "fusevec needs this system's equivalents of these Debian packages: ${packages[*]}" >&2
    return
  fi

  for package in "${packages[@]}"; do
    [[ " ${unavailable[*]} " != *" $package "* ]] || continue
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o Acquire::Retries=1)
  if (($(id -u) != 0)); then
    if ! command -v sudo >/dev/null; then
      go_on_without "only root can install them, with apt-get install" "${missing[@]}"
      return
    fi
    apt=(sudo "${apt[@]}")
  fi
  echo "Installing missing packages: ${missing[*]}" >&2
  # A source that is out of reach need not be one that these packages come from.
  "${apt[@]}" update >&2 || true
  "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >&2 ||
    go_on_without "apt-get could not install them" "${missing[@]}"
}

# Installs each missing NAME==VERSION from PyPI under $build/python, with its tools in $build/python/bin.
require_python_packages() {
  local folder=$build/python spec tool
  for spec in "$@"; do
    [[ ! -e $folder/installed/$spec ]] || continue
    python3 -m pip --version &>/dev/null || require_packages python3 python3-pip
    echo "Installing $spec under $folder" >&2
    # pip cannot add to a folder that it has filled before.
    rm -rf "$folder/incoming"
    if ! PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --disable-pip-version-check --retries 1 \
      --only-binary :all: --target "$folder/incoming" "$spec" >&2; then
      go_on_without "pip could not install it" "$spec"
      continue
    fi
    mkdir -p "$folder/bin" "$folder/installed"
    cp -a "$folder/incoming/." "$folder"
    rm -rf "$folder/incoming"
    # NVIDIA's packages keep their tools in folders of their own.
    for tool in "$folder"/nvidia/*/bin/*; do
      if [[ -f $tool ]]; then ln -sfr "$tool" "$folder/bin"; fi
    done
    touch "$folder/installed/$spec"
  done
}

has_cuda_toolkit() {
  command -v nvcc >/dev/null || [[ -x ${CUDAToolkit_ROOT:-${CUDA_PATH:-/usr/local/cuda}}/bin/nvcc ]]
}

require_numpy() {
  require_python_packages numpy==2.2.6 safetensors==0.7.0
}

# What the tests need beyond the build, and the named Debian packages.
require_test_packages() {
  require_packages clang git libeigen3-dev python3 "${mpi_packages[@]}" "$@"
  require_numpy
  if has_cuda_toolkit; then require_python_packages nvidia-cuda-nvdisasm==13.2.86; fi
}

# Takes options for CMake, which the build folder then keeps.
configure() {
  local generator=${CMAKE_GENERATOR:-}
  if [[ -z $generator ]] && command -v ninja >/dev/null; then generator=Ninja; fi
  CMAKE_GENERATOR=${generator:-Unix Makefiles} \
    cmake -S "$root" -B "$build" --log-level=NOTICE -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "$@" >&2
}

build_targets() {
  cmake --build "$build" --parallel "$jobs" --target "$@" >&2
}
