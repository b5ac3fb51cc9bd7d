#!/bin/sh
# Builds the programs of this folder into FOLDER, for record.sh.
set -eu

out=${1:?usage: build.sh FOLDER}
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$out"
out=$(cd "$out" && pwd)
cd "$here"
cp record.sh ./*_item.py "$out"
for source in *.cu; do
    nvcc -std=c++17 -O1 -g -arch="${CUDA_ARCH:-sm_90}" -o "$out/${source%.cu}" "$source" \
        -Xcompiler "-ffile-prefix-map=$here=/tmp/gapscope/tests/faults"
done
