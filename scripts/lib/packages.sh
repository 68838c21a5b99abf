# The Debian packages that the project uses, and their installation.
# shellcheck shell=bash disable=SC2034  # The lists are for scripts/setup.

build_packages=(
  cmake ninja-build g++ python3 libffi-dev libfmt-dev
  clang-22 clang-tools-22 lld-22 llvm-22-dev libclang-22-dev libclang-cpp22-dev
  libboost-dev libboost-context-dev libomp-22-dev liboffload-22-dev
)
test_packages=(
  libgtest-dev libgmock-dev libbenchmark-dev llvm-22-tools libclang-rt-22-dev patchelf zlib1g-dev
  spin clang-format-22 clang-tidy-22 shellcheck flake8 mypy git make pkg-config dpkg-dev file
  python3-matplotlib libsqlite3-dev libhdf5-dev libmpich-dev libspdlog-dev
)

is_installed() {
  [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) =~ ^installed ]]
}

install_missing_packages() {
  if ! command -v dpkg-query >/dev/null; then
    command -v clang++-22 >/dev/null && return
    die "this system has no apt. Install its equivalents of these Debian packages:" "  $*"
  fi

  local package missing=() as_root=()
  for package; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  local by_hand="  apt-get update && apt-get install ${missing[*]}"
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "packages are missing. As root, run:" "$by_hand"
    as_root=(sudo)
  fi

  step "Installing ${missing[*]}"
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive
    apt-get -qq -o DPkg::Lock::Timeout=120)
  # One unreachable third-party source fails the update, though ours may all be there.
  "${apt[@]}" update || echo "apt-get update failed; trying with the package lists at hand." >&2
  "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >/dev/null ||
    die "the packages could not be installed. As root, run:" "$by_hand" \
      "On Debian 12 the LLVM 22 packages are in the bookworm-security suite."
}
