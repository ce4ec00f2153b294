# shellcheck shell=bash
# What ./run and its scripts share. They source it from the project's root.

# The processors that may be used. In a container with a CPU quota, nproc counts the whole machine's.
processors() {
  local count quota='' period=''
  count=$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
  [[ ! -r /sys/fs/cgroup/cpu.max ]] || read -r quota period </sys/fs/cgroup/cpu.max
  if [[ $quota =~ ^[0-9]+$ ]] && ((quota < count * period)); then
    count=$(((quota + period - 1) / period))
  fi
  echo "$count"
}

jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(processors)}

say() { echo "./run: $*" >&2; }

has() { command -v "$1" >/dev/null; }

is_mac() { [[ $OSTYPE == darwin* ]]; }

# formula PACKAGE: Homebrew's name for that Debian package, or nothing if macOS has it already.
formula() {
  case $1 in
    cmake | shellcheck | eslint) echo "$1" ;;
    libfmt-dev | libcli11-dev | libutf8proc-dev | libpcre2-dev) echo "${1:3:${#1}-7}" ;;
    doctest-dev | libedit-dev) echo "${1%-dev}" ;;
    nlohmann-json3-dev) echo nlohmann-json ;;
    ninja-build) echo ninja ;;
    pkg-config) echo pkgconf ;;
    clang-format-19 | clang-tidy-19) echo llvm@19 ;;
    nodejs) echo node ;;
    node-typescript) echo typescript ;;
    openmpi-bin) echo open-mpi ;;
  esac
}

need_from_homebrew() {
  local entry name missing=()
  for entry in "$@"; do
    name=$(formula "${entry%%:*}")
    if [[ -z $name ]] || { [[ $entry == *:* ]] && has "${entry##*:}"; }; then continue; fi
    [[ -d $(brew --prefix)/opt/$name ]] || missing+=("$name")
  done
  ((${#missing[@]} > 0)) || return 0
  say "installing with Homebrew: ${missing[*]}"
  brew install "${missing[@]}" >&2
}

# need PACKAGE[:PROGRAM]...: installs those of these Debian packages that are missing. One whose
# PROGRAM is on the PATH counts as there. For another architecture, write PACKAGE:ARCHITECTURE:.
# Without apt or a Mac's Homebrew it does nothing.
need() {
  if is_mac && has brew; then
    need_from_homebrew "$@"
    return
  fi
  has apt-get || return 0
  local entry missing=() as_root=(env)
  for entry in "$@"; do
    if [[ $entry == *:* ]] && has "${entry##*:}"; then continue; fi
    if [[ $(dpkg-query -W -f '${Status}' "${entry%:*}" 2>/dev/null) != *"ok installed"* ]]; then
      missing+=("${entry%:*}")
    fi
  done
  ((${#missing[@]} > 0)) || return 0

  say "installing with apt: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo env)
  local apt=("${as_root[@]}" DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  "${apt[@]}" update >&2 || true # one unreachable source need not stop the install
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2 && return
  say "that failed. As root, run: apt-get install ${missing[*]}"
  return 1
}

# need_from_conda FOLDER [OPTION...] PACKAGE...: makes that environment, unless it is there.
need_from_conda() {
  [[ ! -d $1/conda-meta ]] || return 0
  has micromamba || { say "this needs micromamba, which is missing" && return 1; }
  micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$@" >&2
}

# configure FOLDER CMAKE_OPTION...: prepares a build folder, unless it is ready. HEED_CMAKE_OPTIONS
# may hold more options.
configure() {
  local folder=$1 options more
  shift
  if [[ -f $folder/build.ninja || -f $folder/Makefile ]]; then return; fi
  # Where apt cannot be used, the libraries may still be found elsewhere.
  need g++:c++ cmake:cmake ninja-build:ninja pkg-config:pkg-config libfmt-dev doctest-dev \
    libcli11-dev nlohmann-json3-dev libutf8proc-dev libpcre2-dev libedit-dev zlib1g-dev \
    libexpat1-dev || true

  options=(-S . -B "$folder" --log-level=WARNING)
  if has ninja && [[ ! -f $folder/CMakeCache.txt ]]; then options+=(-G Ninja); fi
  if has ccache; then options+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache); fi
  # Homebrew keeps its libedit out of sight, and macOS's own is unknown to pkg-config.
  if is_mac && has brew; then options+=("-DCMAKE_PREFIX_PATH=$(brew --prefix)/opt/libedit"); fi
  read -ra more <<<"${HEED_CMAKE_OPTIONS:-}"
  cmake "${options[@]}" "$@" ${more[@]+"${more[@]}"} >&2 && return
  say "heed needs GCC 11 or Clang 16 or later, CMake 3.22 or later, and nine libraries.
./run installs them with apt, or on a Mac with Homebrew. Elsewhere, use conda:
  conda install -c conda-forge cxx-compiler cmake ninja pkg-config fmt doctest cli11 \\
    nlohmann_json libutf8proc pcre2 libedit zlib expat libiconv"
  return 1
}

configure_with_mpi() {
  need openmpi-bin:mpirun libopenmpi-dev
  configure build
  cmake build -DHEED_MPI=ON >/dev/null
}

# configure_with_cuda: from now on, build/ has the kernels for NVIDIA's GPUs.
configure_with_cuda() {
  has nvcc || PATH=$PATH:/usr/local/cuda/bin
  if ! has nvcc; then
    say "nvcc, the compiler of NVIDIA's CUDA Toolkit, is missing. Install version 12 or later, as
NVIDIA's \"CUDA Installation Guide for Linux\" describes, and put its bin/ on the PATH."
    return 1
  fi
  configure build
  cmake build -DHEED_CUDA=ON >/dev/null
}

# build TARGET...: builds them in build/. Progress goes to standard error.
build() {
  configure build
  cmake --build build --parallel "$jobs" --target "$@" >&2
}

# kernels_for MARCH: only the kernels depend on the processor, so build/ changes at little cost. It
# is set back when the script ends.
kernels_for() {
  configure build
  trap 'cmake build -DHEED_MARCH=native >/dev/null' EXIT
  cmake build -DHEED_MARCH="$1" >/dev/null
}
