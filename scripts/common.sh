# shellcheck shell=sh
# What the scripts share. They read it from the repository's root.

target=${CARGO_TARGET_DIR:-$PWD/target}
tools=$target/tools

# Puts a program on PATH, from conda-forge if it is not installed. A second argument names its package.
need() {
    PATH=$PATH:$tools/${2:-$1}/bin
    if command -v "$1" >/dev/null; then
        return
    elif command -v micromamba >/dev/null; then
        micromamba create --yes --quiet --prefix "$tools/${2:-$1}" --override-channels --channel conda-forge "${2:-$1}"
    else
        echo "This needs $1, or micromamba to install it." >&2
        exit 2
    fi
}

# Prints the target that packages for this machine are built for.
own_package_target() {
    rustc --print host-tuple | sed 's/-linux-gnu$/-linux-musl/'
}

# Installs a target, and sets runner to what runs its programs on this machine.
# shellcheck disable=SC2034 # The callers use runner.
use_package_target() {
    rustup target add wasm32-wasip2 "$1"
    # A static program relocates itself at each start, and reads fewer pages if the list is packed.
    export CARGO_TARGET_X86_64_UNKNOWN_LINUX_MUSL_RUSTFLAGS=-Clink-arg=-Wl,-z,pack-relative-relocs
    case $(own_package_target):$1 in
    x86_64-*-linux-musl:aarch64-*-linux-musl)
        export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_MUSL_LINKER=aarch64-linux-gnu-gcc
        # C code would otherwise be compiled by the linker's compiler, against the headers of glibc.
        export CC_aarch64_unknown_linux_musl=aarch64-linux-musl-gcc
        runner=qemu-aarch64
        ;;
    *-linux-musl:*-windows-gnu) runner=wine ;;
    *) runner= ;;
    esac
}
