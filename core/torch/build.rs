//! Lets whatever links this crate find libtorch with no environment variable set.

use std::{env, path::PathBuf};

fn main() -> std::io::Result<()> {
    let libtorch = env::var("DEP_TCH_LIBTORCH_LIB").expect("torch-sys says where libtorch is");
    // Cargo puts link search paths under the target folder on the loader's path for tests and doctests.
    let link = PathBuf::from(env::var("OUT_DIR").expect("cargo sets OUT_DIR")).join("libtorch");
    if link.is_symlink() {
        std::fs::remove_file(&link)?;
    }
    std::os::unix::fs::symlink(&libtorch, &link)?;
    println!("cargo::rustc-link-search=native={}", link.display());
    // Binaries read this as DEP_HOUDINI_TORCH_LIB, for their rpath.
    println!("cargo::metadata=lib={libtorch}");
    println!("cargo::rustc-env=HOUDINI_LIBTORCH={libtorch}");
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}
