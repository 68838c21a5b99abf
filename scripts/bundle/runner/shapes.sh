# Times a whole program with OpenMP against its native build and a hand-written kernel.
# shellcheck shell=bash disable=SC2154  # `run` and the stage set the rest.

# usage: in_hundredths NUMERATOR DENOMINATOR
in_hundredths() {
  local ratio=$((100 * $1 / ($2 > 0 ? $2 : 1)))
  printf '%d.%02d' $((ratio / 100)) $((ratio % 100))
}

# usage: check_shape SHAPE SIZE SMALL_SIZE
# It fails only if a build does not run or the results differ, never for a time.
check_shape() {
  local size=$2 rounds=5 kind
  local -A nanoseconds
  if [[ ! -e $bundle/bin/shape.$1.device ]]; then
    record SKIP "$name" "the bundle was built without OpenMP"
    return
  fi
  if ((is_quick)) || [[ $bundle_archs == cpu ]]; then size=$3; fi
  if ((is_quick)); then rounds=1; fi
  for kind in native cuda device; do
    if ! succeeds env -u OMP_NUM_THREADS "$bundle/bin/shape.$1.$kind" "$size" "$rounds"; then
      record FAIL "$name" "the $kind build: $(how_it_ended)"
      quote "standard error" "$scratch/stderr"
      return
    fi
    nanoseconds[$kind]=$(tail -n 1 "$scratch/stderr")
    [[ $kind != native ]] || cp "$scratch/stdout" "$scratch/native"
    if ! same_bytes "$scratch/native" "$scratch/stdout"; then
      record FAIL "$name" "the $kind build's results are not the native build's"
      quote_first_difference "$scratch/native" "$scratch/stdout"
      return
    fi
  done
  record PASS "$name" "size $size, median of $rounds"
  say "    whole program: $(in_hundredths "${nanoseconds[device]}" 1000000) ms"
  for kind in "cuda:hand-written CUDA" "native:native, on $(nproc) cores"; do
    local baseline=${nanoseconds[${kind%%:*}]}
    say "    ${kind#*:}: $(in_hundredths "$baseline" 1000000) ms; the whole program takes $(
      in_hundredths "${nanoseconds[device]}" "$baseline") times that"
  done
}
