//! Hands libFuzzer's inputs to the parser that `PARSER` names. Any error is fine, and any panic is a finding.
#![no_main]

use std::{env, fs, path::PathBuf, sync::LazyLock};

use houdini_data::{Dataset, Expected, NdArray};
use houdini_lang::{Program, Registry, Scope, Signature, Type, check, ir::Graph, lower};
use houdini_library::Library;
use houdini_read::{Trust, draft_task, read_tasks};
use {houdini_adts as _, houdini_plugins as _};

static PARSER: LazyLock<String> = LazyLock::new(|| env::var("PARSER").expect("PARSER names a parser"));
static REGISTRY: LazyLock<Registry> = LazyLock::new(|| Registry::linked().expect("the built-in plugins load"));
static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| env::var_os("SCRATCH").expect("SCRATCH names a folder").into());

/// What parts an input that stands for several files.
const NEXT_FILE: u8 = b'\x0c';

libfuzzer_sys::fuzz_target!(|input: &[u8]| match PARSER.as_str() {
    "program" => program(&String::from_utf8_lossy(input)),
    "table" => data("data.csv", &["data.csv"], input),
    "brackets" => data("data.trees", &["data.trees"], input),
    "series" => data("data.ts", &["data.ts"], input),
    "json_lines" => data("data.jsonl", &["data.jsonl"], input),
    "graphs" => {
        let files = ["A", "graph_indicator", "graph_labels", "node_labels", "edge_attributes"];
        data("G", &files.map(|kind| format!("G/G_{kind}.txt")), input);
    }
    "arrays" => arrays(input),
    "library" => library(input),
    other => panic!("there is no parser {other}"),
});

/// A program, and on a second line its type. What parses must print as text that parses to the same.
fn program(text: &str) {
    let (text, ty) = text.split_once('\n').unwrap_or((text, ""));
    let _ = ty.parse::<Signature>().map_err(|error| error.to_string());
    let goal = ty.parse::<Type>().ok();
    let Ok(program) = text.parse::<Program>().map_err(|error| error.to_string()) else { return };
    let printed = program.to_string();
    match printed.parse::<Program>() {
        // The negation of a number is read back as a negative number.
        Ok(again) => assert!(again.to_string() == printed || printed.contains('-'), "{printed} became {again}"),
        Err(error) => assert!(error.message.contains("too large"), "{error}"),
    }
    let scope = Scope::new(&REGISTRY, &[]);
    let term = check(&program, goal.as_ref(), &scope).map_err(|error| error.to_string());
    // Lowering makes constants as large as the types say, which is no fault but is slow.
    if let Ok(term) = term
        && term.nodes().iter().all(|node| node.ty.output().width() < 1_000)
    {
        let _ = lower(&term, &scope);
    }
}

/// Files, and then a task file for them. Without one, they are read as `houdini init` drafts it.
fn data(source: &str, names: &[impl AsRef<str>], input: &[u8]) {
    let mut parts = input.split(|&byte| byte == NEXT_FILE);
    for path in names.iter().map(|name| FOLDER.join(name.as_ref())) {
        fs::create_dir_all(path.with_file_name("")).expect("the scratch folder can be written");
        fs::write(path, parts.next().unwrap_or_default()).expect("the scratch folder can be written");
    }
    let task = FOLDER.join("task.toml");
    let stated = |rest: &[u8]| format!("name = 't'\ntrain = '{source}'\n{}", String::from_utf8_lossy(rest));
    let Some(text) = parts.next().map(stated).or_else(|| draft_task(&FOLDER.join(source), "t", &FOLDER).ok()) else {
        return;
    };
    fs::write(&task, text).expect("the scratch folder can be written");
    for task in read_tasks(&task, &mut REGISTRY.clone(), Trust::LoadedPlugins).unwrap_or_default() {
        let _ = task.checked_split(0);
    }
}

/// `.npy` files, each after a line with its name, as the arrays of one data set.
fn arrays(input: &[u8]) {
    let mut arrays = houdini_data::Arrays::default();
    for part in input.split(|&byte| byte == NEXT_FILE) {
        let (name, file) = part.split_at(part.iter().position(|&byte| byte == 0x93).unwrap_or(0));
        if let Ok(array) = NdArray::read_npy(file, file.len() as u64) {
            arrays = arrays.with(String::from_utf8_lossy(name).trim(), array);
        }
    }
    let _ = Dataset::from_arrays("fuzz", arrays, Expected::LABELLED, &REGISTRY);
}

/// A module's IR, or else a manifest.
fn library(input: &[u8]) {
    if input.starts_with(b"{") {
        let _ = serde_json::from_slice::<Graph>(input).map(|graph| graph.frozen_prefixes());
        return;
    }
    fs::write(FOLDER.join("library.toml"), input).expect("the scratch folder can be written");
    let Ok(library) = Library::open(&*FOLDER) else { return };
    let _ = library.verify();
    for task in library.history() {
        let _ = (library.find(&library.name_of(task)), library.tasks_apart_from(&task.name).count());
    }
}
