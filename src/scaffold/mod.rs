//! Starting a plugin crate.

use std::{
    env::consts::{DLL_PREFIX, DLL_SUFFIX},
    fs,
    path::{Path, PathBuf},
};

use crate::{
    Error,
    data::DataError,
    lang::{Adt, Registry},
};

/// What stands for the plugin's name in the templates.
const NAME: &str = "plugin_name";

/// The four kinds of plugin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum PluginKind {
    /// A data structure
    Adt,
    /// A way to make a program from other programs
    Combinator,
    /// A family of neural modules
    Module,
    /// A fixed function
    Primitive,
}

/// Writes a crate into a new `folder`, with one plugin of that folder's name. Returns where its library will be built.
pub fn new_plugin(folder: &Path, kind: PluginKind) -> Result<PathBuf, Error> {
    let name = folder.file_name().unwrap_or_default().to_string_lossy().replace('-', "_");
    // A name that would be refused when it is loaded is better refused now.
    Registry::linked()?.add(Adt::new(&name, "").into())?;
    let source = match kind {
        PluginKind::Adt => include_str!("adt.rs"),
        PluginKind::Combinator => include_str!("combinator.rs"),
        PluginKind::Module => include_str!("module.rs"),
        PluginKind::Primitive => include_str!("primitive.rs"),
    };
    let lang = serde_json::to_string(&language_crate().to_string_lossy()).expect("a string is plain data");
    let files = [
        ("Cargo.toml", include_str!("manifest.toml").replace(NAME, &name).replace("\"LANG\"", &lang)),
        ("src/lib.rs", source.replace(NAME, &name)),
        (".gitignore", "/target\n".into()),
    ];
    let write = || {
        fs::create_dir_all(folder.parent().unwrap_or(folder))?;
        // Unlike `create_dir_all`, this refuses a folder that is there.
        fs::create_dir(folder)?;
        fs::create_dir(folder.join("src"))?;
        files.iter().try_for_each(|(file, text)| fs::write(folder.join(file), text))
    };
    write().map_err(|error| DataError::at(folder, error))?;
    Ok(folder.join(format!("target/release/{DLL_PREFIX}houdini_{name}{DLL_SUFFIX}")))
}

/// A plugin must be built with the language crate that this houdini was. An archive has a copy.
fn language_crate() -> PathBuf {
    let bundled = || Some(std::env::current_exe().ok()?.parent()?.with_file_name("share/houdini-lang"));
    bundled().filter(|path| path.exists()).unwrap_or_else(|| concat!(env!("CARGO_MANIFEST_DIR"), "/core/lang").into())
}
