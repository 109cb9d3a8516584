# shellcheck shell=bash
# What .ci/run and the scripts of this folder share. Source it from the top of the tree.

# Prints the packages in the named groups of build-aux/packages.txt.
packages_of () {
  local group
  for group in "$@"; do
    awk -v group="$group" '$1 == group { for (i = 2; i <= NF; i++) print $i }' build-aux/packages.txt
  done
}

install_packages () {
  local package missing=() as_root=()
  if ! command -v apt-get > /dev/null; then
    echo "This is not Debian or Ubuntu. Going on as if the counterparts of these were installed:"
    packages_of "$@" | xargs
    return
  fi
  for package in $(packages_of "$@"); do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2> /dev/null | grep -qx installed || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0

  echo "Installing what is missing: ${missing[*]}"
  if [ "$(id -u)" != 0 ]; then
    if ! command -v sudo > /dev/null; then
      echo "That needs root, and there is no sudo here. Have this run as root, then try again:" >&2
      echo "  apt-get update && apt-get install --no-install-recommends ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  # One broken third-party source fails the update, though Debian's own lists have arrived.
  "${as_root[@]}" apt-get -q update || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -q -y -o DPkg::Lock::Timeout=300 install --no-install-recommends "${missing[@]}"
}

find_nvcc () {
  command -v nvcc || command -v /usr/local/cuda/bin/nvcc
}

# By the bus, so that a card is seen before its driver is installed; WSL shows it only through the driver.
have_nvidia_card () {
  local device
  for device in /sys/bus/pci/devices/*; do
    if grep -qsx 0x10de "$device/vendor" && grep -qs '^0x03' "$device/class"; then return 0; fi
  done
  nvidia-smi -L 2> /dev/null | grep -q '^GPU'
}

# The folder of NVIDIA's package repository for this system.
cuda_repository () (
  # shellcheck source=/dev/null
  . /etc/os-release
  local system=$ID${VERSION_ID:-} machine
  machine=$(uname -m)
  # Derivatives and interim releases use the repository of a long-term Ubuntu.
  if [ -n "${UBUNTU_CODENAME:-}" ]; then system=ubuntu2404; fi
  if [ -n "${WSL_DISTRO_NAME:-}" ]; then system=wsl-ubuntu; fi
  echo "https://developer.download.nvidia.com/compute/cuda/repos/${system//./}/${machine/aarch64/sbsa}"
)

advise_on_cuda () {
  if find_nvcc > /dev/null; then return; fi
  if ! have_nvidia_card; then
    echo "There is no CUDA toolkit (nvcc) here, so the CUDA module is not built. Conifer computes through OpenCL or on the CPU."
    return
  fi
  cat << EOF

There is an NVIDIA card here but no CUDA toolkit, so Conifer computes through OpenCL or on the CPU, which is slower.
To use the card, install the toolkit (it needs driver 580 or later) and run this script again:

  sudo apt-get install wget && wget $(cuda_repository)/cuda-keyring_1.1-1_all.deb &&
    sudo dpkg -i cuda-keyring_1.1-1_all.deb && sudo apt-get update && sudo apt-get install cuda-toolkit-13

EOF
}

# Usage: configure_in FOLDER [MESON OPTION...]
# Configures again each time, so that a toolkit or a library installed since the last time is found.
configure_in () {
  local again=()
  if [ -f "$1/build.ninja" ]; then again=(--reconfigure); fi
  mkdir -p "$1"
  meson setup "${again[@]}" "$@" > "$1/setup.log" || { cat "$1/setup.log" >&2; return 1; }
}

build_in () {
  configure_in "$@" && ninja -C "$1" || return
  # Such as why a module was left out; last, where it is seen.
  sed -n 's/^.*WARNING: //p' "$1/setup.log"
}
