#!/usr/bin/env bash
# usage: launch-driver.sh compile|link DRIVER COUNT WORD... ARGUMENT...
#
# The launcher that hostrpc_enable gives a target. The COUNT words are the project's own launcher
# and compiler. DRIVER takes their place for a link, and for a source that stands for a kernel file.
set -eu
action=$1 driver=$2 count=$3
shift 3

if [[ $action == compile && ${!#} != *.hostrpc.c?(pp) ]]; then
  exec "$@"
fi
arguments=("${@:count+1}")

if [[ $action == compile ]]; then
  IFS='"' read -r _ 'arguments[-1]' _ <"${!#}"
else
  for i in "${!arguments[@]}"; do
    case ${arguments[i]} in
      # The linker would list the driver's temporary files, so the target would never be up to date.
      -Wl,--dependency-file*) unset 'arguments[i]' ;;
      --dependency-file=*) unset 'arguments[i]' 'arguments[i-1]' ;;
    esac
  done
fi

# The project's flags may be meant for GCC.
exec "$driver" -Wno-unknown-warning-option -Wno-ignored-optimization-argument "${arguments[@]}"
