# Gets from conda-forge those of CUDA's tools that the machine lacks.
# shellcheck shell=bash

# Programs built with 13.0 run on every driver of the CUDA 13 series.
conda_cuda_version=cuda-version=13.0
conda_cuda_packages=(
  "$conda_cuda_version" cuda-nvcc-tools cuda-nvvm-impl cuda-cudart-dev cuda-cudart-static cuda-cccl
  libcurand-dev cuda-nvcc-impl cuda-nvrtc-dev cuda-driver-dev
)

# Makes the folder $1 a CUDA toolkit, unless an earlier run did.
fetch_conda_cuda() {
  local toolkit=$1 platform=linux-64
  local environment=${toolkit%/*}/conda
  [[ -x $toolkit/bin/ptxas ]] && return

  conda_client >/dev/null ||
    die "there is no CUDA toolkit, and no conda client to get one with. Either" \
      "  - install NVIDIA's CUDA toolkit, 12 or later, in /usr/local/cuda or at \$CUDA_PATH, or" \
      "  - put micromamba, mamba or conda on the PATH," \
      "and run this again. Neither needs a GPU or its driver."

  step "Getting CUDA's compile tools from conda-forge"
  [[ $(uname -m) == aarch64 ]] && platform=linux-aarch64
  rm -rf "$toolkit"
  create_conda_environment "$environment" "${conda_cuda_packages[@]}" "cuda-crt-dev_$platform" ||
    die "${conda_cuda_packages[*]} could not be installed from conda-forge."

  # conda keeps headers and libraries under targets/; clang wants them beside bin/, and CMake in
  # both places. The link to bin/ comes last, as it marks the toolkit complete.
  local target=("$environment"/targets/*-linux)
  mkdir -p "$toolkit"
  ln -sr "${target[0]}/include" "$environment/nvvm" "$environment/targets" "$toolkit"
  ln -sr "${target[0]}/lib" "$toolkit/lib64"
  ln -sr "$environment/bin" "$toolkit"
}

# usage: fetch_disassembler TOOLKIT FOLDER
# Puts nvdisasm and cuobjdump in FOLDER/bin, unless they are there, in the toolkit or on the PATH.
fetch_disassembler() {
  local folder=$2
  PATH=$1/bin:$folder/bin:$PATH type -P nvdisasm cuobjdump >/dev/null && return

  if conda_client >/dev/null; then
    step "Getting CUDA's disassembler from conda-forge"
    create_conda_environment "$folder" "$conda_cuda_version" cuda-nvdisasm cuda-cuobjdump && return
    rm -rf "$folder"
  fi
  echo "There is no nvdisasm. The tests of NVIDIA's machine code will be skipped." >&2
}
