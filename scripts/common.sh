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
