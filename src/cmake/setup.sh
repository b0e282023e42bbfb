# shellcheck shell=bash
# Sourced by the run scripts: gets the packages, configures and builds. It prints only to stderr.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=${FUSEVEC_BUILD_DIR:-$root/build}
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}

# What every build needs. The CUDA Toolkit is used if it is there, and never installed.
build_packages=(g++ cmake ninja-build libboost-dev libboost-context-dev libfmt-dev libtbb-dev libhwy-dev
  libxxhash-dev libdlpack-dev libgtest-dev libgmock-dev)

# Installs those of the build's packages and of the named ones that are missing.
require_packages() {
  local packages=("${build_packages[@]}" "$@") missing=() package
  if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    echo "fusevec needs this system's equivalents of these Debian packages: ${packages[*]}" >&2
    return
  fi

  for package in "${packages[@]}"; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  if (($(id -u) != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Packages are missing. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    apt=(sudo "${apt[@]}")
  fi
  echo "Installing missing packages: ${missing[*]}" >&2
  # A source that is out of reach need not be one that these packages come from.
  "${apt[@]}" update >&2 || true
  "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >&2
}

# Takes options for CMake, which the build folder then keeps.
configure() {
  local generator=${CMAKE_GENERATOR:-}
  if [[ -z $generator ]] && command -v ninja >/dev/null; then generator=Ninja; fi
  CMAKE_GENERATOR=${generator:-Unix Makefiles} \
    cmake -S "$root" -B "$build" --log-level=WARNING -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "$@" >&2
}

build_targets() {
  cmake --build "$build" --parallel "$jobs" --target "$@" >&2
}
