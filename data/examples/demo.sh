#!/bin/sh
# Usage: demo.sh OUT
# Both jobs, in small: ports and runs the CUDA example beside this file, and tunes a few shapes.
set -eu

examples=$(dirname "$0")
out=${1:?usage: demo.sh OUT}
mkdir -p "$out"

echo '== Porting a small CUDA project to HIP, and running it on a simulated AMD GPU'
gpuport-port --check --test ./heat "$examples/heat" "$out/heat"
cat "$out/heat/.gpuport/check/test-gfx90a.log"

printf '\n== Tuning four shapes, and training trees on the results\n'
gpuport-tune --budget "${BUDGET:-60}" "$examples/shapes.csv" "$out/tuned"

printf "\n== Running the trees' pick for a shape that was not tuned\n"
mlgo-query "$out/tuned/heuristics.mlgo" m=320 n=448 k=384 >"$out/pick.csv"
kbench "$out/pick.csv"

cat <<END

The ported project:  $out/heat
Its report:          $out/heat/.gpuport/report.html
The trees:           $out/tuned/heuristics.mlgo
Their report:        $out/tuned/report.html
Next:                man -l $(dirname "$out")/share/man/man7/gpuport.7
END
