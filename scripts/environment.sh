# Sourced by the scripts beside it: makes and enters a Python environment with ROS 2 and this package built.
# TRANSMOT_VENV names the virtual environment to make or to use. Every step is skipped once it has been done.
# Without a sourced distro ROS comes from wheels: Jazzy's, or Kilted's with TRANSMOT_WHEELS=kilted.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
distro=${ROS_DISTRO:-}
[[ -n ${AMENT_PREFIX_PATH:-} ]] || distro=  # named, but not sourced
[[ -z $distro || -z ${TRANSMOT_WHEELS:-} ]] || { echo "TRANSMOT_WHEELS needs a shell in which no ROS is sourced." >&2; exit 1; }
wheels=$root/scripts/requirements/ros-${TRANSMOT_WHEELS:-jazzy}.txt
[[ -f $wheels ]] || { echo "TRANSMOT_WHEELS must be jazzy or kilted." >&2; exit 1; }
venv=${TRANSMOT_VENV:-$root/.venv/${distro:-wheels}}${TRANSMOT_WHEELS:+-$TRANSMOT_WHEELS}
workspace=$root/build/${distro:-wheels}${TRANSMOT_WHEELS:+-$TRANSMOT_WHEELS}

# once MARKER KEY COMMAND...: run COMMAND unless it has succeeded for the same KEY.
once() {
  local marker=$1 key
  key=$(sha256sum <<<"$2")
  shift 2
  mkdir -p "$(dirname "$marker")"
  (
    flock 9
    [[ $(cat "$marker" 2>/dev/null) == "$key" ]] && exit
    "$@" >&2 </dev/null
    echo "$key" >"$marker"
  ) 9>"$marker.lock"
}

install_system_packages() {
  local missing=() python=/usr/bin/python3
  $python -c 'import ensurepip' 2>/dev/null || missing+=(python3-venv)
  [[ -n $(compgen -G '/usr/include/python3*/Python.h') ]] || missing+=(python3-dev)
  $python -c 'import cv2' 2>/dev/null || missing+=(python3-opencv)
  $python -c 'import em' 2>/dev/null || missing+=(python3-empy)  # ROS's message generators use it
  $python -c 'import coverage' 2>/dev/null || missing+=(python3-coverage)  # colcon's, as old as a distro has it
  command -v cmake >/dev/null || missing+=(cmake)
  command -v g++ >/dev/null || missing+=(g++)
  command -v ninja >/dev/null || missing+=(ninja-build)
  ((${#missing[@]})) || return 0
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
  echo "Installing with apt: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# The system's OpenCV works only with the major version of NumPy that it was built for.
# The conflicts that pip would warn of are TrackEval's, below.
pip_install() {
  local major
  major=$(/usr/bin/python3 -I -c 'import numpy; print(numpy.__version__.split(".")[0])')
  echo "Installing with pip into $venv: $*"
  "$venv/bin/python" -m pip install --quiet --no-warn-conflicts "numpy==$major.*" "numpy>=1.23" "$@"
}

make_environment() {
  (flock 8; install_system_packages) 8<"$root/scripts/environment.sh"  # Two environments may be made at once.
  [[ -x $venv/bin/pip ]] || /usr/bin/python3 -m venv --system-site-packages "$venv"
  local lists=(-r "$root/scripts/requirements/run.txt" -r "$root/scripts/requirements/build.txt")
  if [[ -z $distro ]]; then
    [[ $(uname -m) == x86_64 ]] || { echo "Source a ROS 2 distro first: its wheels exist only for x86-64."; exit 1; }
    lists+=(-r "$wheels")
  fi
  # TrackEval asks for NumPy 2 and a second OpenCV, and needs neither: it gets only what it imports.
  pip_install "${lists[@]}" pillow tabulate
  "$venv/bin/python" -m pip install --quiet --no-deps trackeval
  # The wheels name an include folder of the machine that built them.
  [[ -n $distro ]] ||
    sed -i -E 's#(INTERFACE_INCLUDE_DIRECTORIES) "/opt/python[^"]*"#\1 ""#' "$venv"/share/*/cmake/*generator_pyExport.cmake
}

build_package() {
  local stand_in paths=("$workspace/src")
  for stand_in in vision_msgs yolo_msgs tf2_msgs; do
    python -c "import $stand_in.msg" 2>/dev/null || paths+=("$root/scripts/$stand_in")
  done
  echo "Building with colcon in $workspace"
  rm -rf "$workspace"/{src,build,install,log}
  # From a copy, because CMake refuses NumPy's headers if they lie inside the source folder, as .venv does.
  mkdir "$workspace/src"
  cp -r "$root"/{CMakeLists.txt,package.xml,config,launch,msg,resource,srv,transmot_ros} "$workspace/src"
  cd "$workspace"
  colcon build --paths "${paths[@]}" --cmake-args -GNinja -DBUILD_TESTING=OFF >colcon.log 2>&1 ||
    { cat colcon.log; exit 1; }
}

if [[ ${TRANSMOT_ENTERED:-} != "$root" ]]; then
  once "$venv/.done/run" "$(cat "$root"/scripts/requirements/{run,build}.txt "$wheels")" make_environment
  export VIRTUAL_ENV=$venv PATH=$venv/bin:$PATH
  [[ -n $distro ]] || export AMENT_PREFIX_PATH=$venv CMAKE_PREFIX_PATH=$venv
  inputs=("$root"/{CMakeLists.txt,package.xml,{msg,srv,launch,config,resource,transmot_ros/stream/vision_msgs,scripts/*_msgs/msg}/*})
  once "$workspace/done" "$venv $root $(cat "${inputs[@]}" 2>/dev/null || true)" build_package
  set +u
  source "$workspace/install/local_setup.bash"
  set -u
  # The checkout comes before colcon's copy of it, so that an edit needs no build.
  export PYTHONPATH=$root:$PYTHONPATH TRANSMOT_ENTERED=$root
  export ROS_AUTOMATIC_DISCOVERY_RANGE=${ROS_AUTOMATIC_DISCOVERY_RANGE:-LOCALHOST}
fi
