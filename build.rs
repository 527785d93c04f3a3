//! Records where libtorch is in the binaries, so that they start with no environment variable set.

fn main() {
    let libtorch = std::env::var("DEP_HOUDINI_TORCH_LIB").expect("houdini-torch says where libtorch is");
    // An archive has its own libraries in the first place.
    println!("cargo::rustc-link-arg=-Wl,-rpath,$ORIGIN/../lib/houdini");
    println!("cargo::rustc-link-arg=-Wl,-rpath,{libtorch}");
    println!("cargo::rerun-if-changed=build.rs");
}
