#!/bin/bash
# Makes the virtual environment $1, with this package and a ROS 2: the sourced one, or else one from wheels.
set -euo pipefail
cd "$(dirname "$0")/.."
venv=$(realpath -m "$1")
python=$venv/bin/python

python3 -c 'import sys; sys.exit(sys.version_info < (3, 10) and "This needs Python 3.10; for Foxy, see docs/install.md")'
if [ -n "${ROS_DISTRO:-}" ]; then
    python3 -m venv --system-site-packages "$venv"
    # ROS's compiled modules need the major version of numpy that they were built with.
    if "$python" -c 'import numpy; print(numpy.__version__)' | grep -q '^1'; then
        printf '%s\n' 'numpy<2' 'pin<3' >"$venv/constraints.txt"
        "$python" -m pip config --quiet --site set install.constraint "$venv/constraints.txt"
    fi
    "$python" -m pip install --quiet --prefer-binary -e '.[demo]'
else
    python3 -m venv "$venv"
    "$python" -m pip install --quiet --prefer-binary -e '.[demo]' -r tools/requirements-ros.txt
    # The wheels' CMake files name include folders of the machine that built them.
    includes=$("$python" -c 'import numpy, sysconfig; print(sysconfig.get_path("include"), numpy.get_include(), sep=";")')
    sed -i "s|\"/opt/python/[^\"]*\"|\"$includes\"|" "$venv"/share/*/cmake/*_generator_pyExport.cmake
fi

site=$("$python" -c 'import sys; print("lib/python%d.%d/site-packages" % sys.version_info[:2])')
for package in tf2_msgs unitree_hg; do
    "$python" -c "import $package.msg" 2>/dev/null && continue
    echo "Building $package"
    build=$venv/build/$package
    mkdir -p "$build"
    {
        cmake -S "tools/messages/$package" -B "$build" -DBUILD_TESTING=OFF -DCMAKE_INSTALL_PREFIX="$venv" \
            -DPython3_EXECUTABLE="$python" -DPYTHON_INSTALL_DIR="$site" &&
            cmake --build "$build" --parallel 2 --target install
    } >"$build/log" 2>&1 || {
        tail -20 "$build/log"
        echo "Could not build $package. It needs cmake, make, g++ and Python's headers; see $build/log" >&2
        exit 1
    }
done
