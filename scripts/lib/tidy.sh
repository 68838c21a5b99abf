# Runs clang-tidy on each kind of source with the flags that it needs.
# shellcheck shell=bash disable=SC2154  # common.sh sets the rest.

cached() { sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"; }

# usage: with_cuda_flags COMMAND...
# --hipstdpar lets kernels call host functions, as our plugin does; clang-tidy cannot load it.
with_cuda_flags() {
  "$@" -std=c++20 -x cuda --cuda-host-only -nocudalib "--cuda-path=$cuda_path" \
    -isystem "$cuda_path/include/cccl" -Wno-unknown-cuda-version -Xclang --hipstdpar
}

run_tidy() {
  local tidy=(clang-tidy-22 --quiet "$1") ours=("-I$root" "-I$root/include")
  # usage: for_device TRIPLE INTRINSICS [FLAG]...
  for_device() {
    "${tidy[@]}" -- "${ours[@]}" -std=c++20 -ffreestanding -nogpulib "--target=$1" \
      "-DHOSTRPC_INTRINSICS=\"device-rt/$2\"" "${@:3}"
  }
  case $1 in
    # What that project's own CMakeLists.txt says.
    test/packaging/consumer/*) ours+=(-Itest/packaging/consumer/settings '-DREPORT=""' -DFACTOR=1) ;;
    samples/hdf5/*) ours+=(-isystem /usr/include/hdf5/serial) ;;
    samples/mpi/*) ours+=(-isystem "$(pkg-config --variable=includedir mpich)") ;;
  esac
  case $1 in
    *.cu) with_cuda_flags "${tidy[@]}" -- "${ours[@]}" -include-pch "$cuda_headers" ;;
    *.hip) "${tidy[@]}" -- "${ours[@]}" -std=c++20 -x hip --cuda-host-only -nogpulib \
      "--rocm-path=$rocm_path" -D__AMDGCN_WAVEFRONT_SIZE=64 -Xclang --hipstdpar ;;
    # The only source that includes each kind of device's intrinsics.
    device-rt/call.cpp) for_device nvptx64-nvidia-cuda nvptx.h -march=sm_70 &&
      for_device amdgcn-amd-amdhsa amdgpu.h && for_device x86_64-linux-gnu openmp/x86_64.h ;;
    # Compiled for the host's processor and against its C library, as a whole program's files are.
    device-rt/program/*) "${tidy[@]}" -- "${ours[@]}" -std=c++20 ;;
    device-rt/*) for_device nvptx64-nvidia-cuda nvptx.h -march=sm_70 ;;
    */Unity/*) "${tidy[@]}" -p "$build" "--config-file=$root/.clang-tidy" \
      --checks=-bugprone-suspicious-include ;;
    *.c) "${tidy[@]}" -- "${ours[@]}" -fopenmp -isystem "$cuda_path/include" ;;
    *) if grep -qF "\"file\": \"$root/$1\"" "$build/compile_commands.json"; then
      "${tidy[@]}" -p "$build"
    else
      "${tidy[@]}" -- "${ours[@]}" -std=c++20 -fopenmp -isystem "$cuda_path/include"
    fi ;;
  esac
}

# Collects the output, so that the findings of parallel runs do not mix.
tidy_one() {
  local output
  output=$(run_tidy "$1" 2>&1) || { echo "$output" && return 1; }
}

# Prints each file, or the unity source that the build compiles in its place. Those come first, as
# they take longest.
translation_units() {
  local file unity alone=() unities
  mapfile -t unities < <(grep -o '"file": ".*/Unity/[^"]*' "$build/compile_commands.json" |
    cut -d '"' -f 4)
  for file; do
    unity=$(grep -lF "\"$root/$file\"" /dev/null "${unities[@]}" | head -n 1) || true
    if [[ -n $unity ]]; then echo "$unity"; else alone+=("$file"); fi
  done > >(sort -u)
  wait $!
  ((${#alone[@]} == 0)) || printf '%s\n' "${alone[@]}"
}

tidy() {
  cuda_path=$(cached HOSTRPC_CUDA_PATH) rocm_path=$(cached HOSTRPC_ROCM_PATH)
  # What clang includes in every CUDA file takes longer to read than most of ours take to check.
  cuda_headers=$build/lint-cuda.pch
  if [[ "$* " == *'.cu '* ]]; then
    : >"$build/lint-cuda.cu"
    with_cuda_flags clang++-22 -S -Xclang -emit-pch "$build/lint-cuda.cu" -o "$cuda_headers" \
      -Wno-unused-command-line-argument || return
  fi
  export -f tidy_one run_tidy with_cuda_flags
  export root build cuda_path rocm_path cuda_headers
  translation_units "$@" | tr '\n' '\0' | xargs -0 -n 1 -P "$cores" bash -c 'tidy_one "$@"' tidy_one
}
