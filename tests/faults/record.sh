#!/bin/sh
# Records the programs that build.sh put beside this script, and their twins, into FOLDER.
# It needs a GPU, and gapscope on PATH. Without names it records them all.
set -eu

out=${1:?usage: record.sh FOLDER [PROGRAM...]}
shift
mkdir -p "$out"
out=$(cd "$out" && pwd)
cd "$(dirname "$0")"
[ $# -gt 0 ] || set -- *
for program; do
    name=${program%.py}
    case $program in
    record.sh) continue ;;
    *.py) set -- --range=nvtx:warm -- python3 "$program" ;;
    *) set -- -- "./$program" ;;
    esac
    gapscope record -o "$out/$name.gaps" "$@"
    case $name in
    healthy_* | host_callback) ;;
    *) gapscope record -o "$out/$name.fixed.gaps" "$@" fixed ;;
    esac
done
