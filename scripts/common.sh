# shellcheck shell=sh
# What the scripts share. They read it from the repository's root.

target=${CARGO_TARGET_DIR:-$PWD/target}
tools=$target/tools

# Puts a program on PATH, from conda-forge if it is not installed.
need() {
    PATH=$PATH:$tools/$1/bin
    if command -v "$1" >/dev/null; then
        return
    elif command -v micromamba >/dev/null; then
        micromamba create --yes --quiet --prefix "$tools/$1" --override-channels --channel conda-forge "$1"
    else
        echo "This needs $1, or micromamba to install it." >&2
        exit 2
    fi
}

# Sets package_target to what packages for this machine are built for, and installs that target.
use_package_target() {
    package_target=$(rustc --print host-tuple | sed 's/-linux-gnu$/-linux-musl/')
    rustup target add wasm32-wasip2 "$package_target"
    # A static program relocates itself at each start, and reads fewer pages if the list is packed.
    export CARGO_TARGET_X86_64_UNKNOWN_LINUX_MUSL_RUSTFLAGS=-Clink-arg=-Wl,-z,pack-relative-relocs
}
