//! Links release builds for Linux as static position-independent executables. Loading shared
//! libraries is an eighth of a hook call, and address randomisation stays.
//!
//! `-C target-feature=+crt-static` does the same, but cargo only takes it from the user's own flags
//! with an explicit `--target`, and it fails where the static C library is not installed.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::Result;

/// What rustc asks the linker for, and the archives that stand in for each.
const LIBRARIES: [(&str, &[&str]); 7] = [
    ("gcc_s", &["libgcc_eh.a", "libgcc.a"]),
    ("c", &["libc.a", "libgcc_eh.a", "libgcc.a"]),
    ("m", &["libm.a"]),
    ("dl", &["libdl.a"]),
    ("pthread", &["libpthread.a"]),
    ("rt", &["librt.a"]),
    ("util", &["libutil.a"]),
];

pub fn link_if_possible() -> Result<()> {
    println!("cargo::rerun-if-env-changed=SUBWARDEN_LINK_DYNAMICALLY");
    let target = env::var("TARGET")?;
    let wanted = env::var("PROFILE")? == "release" && env::var_os("SUBWARDEN_LINK_DYNAMICALLY").is_none();
    let native = target.ends_with("-linux-gnu") && target == env::var("HOST")? && env::var_os("RUSTC_LINKER").is_none();
    let needed = LIBRARIES.iter().flat_map(|(_, archives)| *archives).chain(&["rcrt1.o"]);
    if !wanted || !native || !needed.copied().all(is_installed) {
        return Ok(());
    }
    // Linker scripts under the shared libraries' names, found before the real ones.
    let folder = PathBuf::from(env::var("OUT_DIR")?).join("static");
    fs::create_dir_all(&folder)?;
    for (library, archives) in LIBRARIES {
        fs::write(folder.join(format!("lib{library}.so")), format!("GROUP(-l:{})\n", archives.join(" -l:")))?;
    }
    println!("cargo::rustc-link-arg-bins=-L{}", folder.display());
    println!("cargo::rustc-link-arg-bins=-static-pie");
    if reads_packed_relocations() {
        // Every start reads them all, and packed they are a fortieth of the size.
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
    Ok(())
}

/// An older glibc would pass over them, and the program would crash.
fn reads_packed_relocations() -> bool {
    let printed = Command::new("getconf").arg("GNU_LIBC_VERSION").output().map(|output| output.stdout);
    let version = String::from_utf8(printed.unwrap_or_default()).unwrap_or_default();
    let minor = version.trim().strip_prefix("glibc 2.").and_then(|rest| rest.split('.').next()?.parse::<u32>().ok());
    minor >= Some(36)
}

fn is_installed(file: &str) -> bool {
    let found = Command::new("cc").arg(format!("-print-file-name={file}")).output();
    found.is_ok_and(|output| Path::new(String::from_utf8_lossy(&output.stdout).trim()).is_absolute())
}
