#!/usr/bin/env bash
# Train the short runs behind the table of ablations: benchmarks/studies.sh TRAIN_DATA OUT [NAME...]
# Score the files with benchmarks/accuracy.py. A run that is finished is skipped, and one that was interrupted resumes.
set -euo pipefail
data=${1:?the folder of training suites} out=${2:?the folder for the weights}
shift 2
export OMP_NUM_THREADS=1

all=("$data"/{mot17,mot17-frcnn,dancetrack,dancetrack,kitti,mot17-video})

study() {
  local file=$out/$1.safetensors
  [[ -e $file && ! -e $out/$1.checkpoint ]] && return
  case ${1%-*} in
    whole) options=("${all[@]}") ;;
    no-spatial) options=("${all[@]}" --model spatial=false) ;;
    no-temporal) options=("${all[@]}" --model temporal=false) ;;
    no-rivals) options=("${all[@]}" --model rival_rounds=0) ;;
    papers-inputs) options=("${all[@]}" --model relative_inputs=false --model visual_nodes=true) ;;
    paper) options=("${all[@]}" --preset paper --model width=64 --rounds 16) ;;
    *) echo "no study is named $1" >&2; exit 2 ;;
  esac
  python -m transmot_ros train --rounds 4 "${options[@]}" --seed "${1##*-}" --out "$file"
}

# A name ends in its seed.
(($#)) || set -- whole-{0,1} {no-{spatial,temporal,rivals},papers-inputs,paper}-0
for name; do study "$name"; done
