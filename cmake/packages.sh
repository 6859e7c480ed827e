# Installs what the project's scripts need, and says so. Sourced from the project's root.
# The C++ compiler and CMake are those on PATH: Debian's are too old, so they are never installed.
# shellcheck shell=bash disable=SC2034

job_count=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}

# Installs missing Debian packages. Elsewhere CMake fetches the libraries at pinned versions.
require_packages() {
  command -v apt-get >/dev/null || return 0
  local package missing=() as_root=()
  for package in "$@"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing with apt: ${missing[*]}"
  [ "$(id -u)" -eq 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Installs the packages $2... (by default $1) unless the command $1 is on PATH.
require_command() {
  command -v "$1" >/dev/null || require_packages "${@:$(($# > 1 ? 2 : 1))}"
}

# Stops unless CMake is on PATH. CMake itself then checks its version and the compiler's.
require_build_tools() {
  if ! command -v cmake >/dev/null; then
    echo "ganglion requires CMake 4.4 and GCC 16 or Clang 22 on PATH, but there is no cmake." >&2
    return 1
  fi
  require_command make
}

# Creates a conda-forge environment in the directory $1, unless it has the same packages already.
require_conda_environment() {
  [ "$(cat "$1/.packages" 2>/dev/null)" != "${*:2}" ] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "This needs micromamba, to install from conda-forge: ${*:2}" >&2
    return 1
  fi
  echo "Installing from conda-forge into $1: ${*:2}"
  rm -rf "$1"
  micromamba create --yes --quiet --prefix "$PWD/$1" --channel conda-forge "${@:2}"
  echo "${*:2}" >"$1/.packages"
}

# The latest releases of the libraries, in build/latest. conda-forge lacks protozero, so Debian's serves.
require_latest_libraries() {
  require_conda_environment build/latest 'eigen>=5' 'catch2>=3' nlohmann_json fast_float libutf8proc cli11
  ln -sfn /usr/include/protozero build/latest/include/protozero
}

# Unpacks Debian's source of the package $1 into the directory $2, without changing the system's list of sources.
require_debian_source() {
  [ ! -d "$2" ] || return 0
  local download=$PWD/$2.download
  local options=(-qq -o "Dir::Etc::SourceList=$download/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$download/lists" -o "Dir::Cache=$download")
  echo "Downloading Debian's source of $1 into $2"
  mkdir -p "$download/lists/partial" "$download/source"
  # shellcheck disable=SC2016  # apt expands these variables.
  apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' | sort -u >"$download/sources.list"
  apt-get "${options[@]}" update
  env -C "$download" apt-get "${options[@]}" source --download-only "$1"
  tar -xf "$download"/*.orig.tar.* -C "$download/source" --strip-components=1
  mv "$download/source" "$2"
  rm -r "$download"
}
