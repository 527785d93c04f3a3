//! The library on disk.

use std::{fs, path::Path};

use houdini::{Options, data::NdArray, library::Library};
use tempfile::tempdir;

use crate::support::{assert_mentions, labelled, learn, neural, numbers, open, random, recognising, sketched};

fn learn_sign(library: &Path, name: &str, test: fn(&[f32]) -> bool) {
    learn(
        &mut open(library),
        name,
        labelled(recognising(100, test, 0), "bool"),
        &Options { steps: Some(50), ..sketched("mlp") },
    );
}

#[test]
fn learning_a_name_again_keeps_the_earlier_version() {
    let folder = tempdir().unwrap();
    learn_sign(folder.path(), "sign", |point| point[0] > 0.0);
    let first = open(folder.path()).program("sign").unwrap();
    learn_sign(folder.path(), "sign", |point| point[0] < 0.0);
    let houdini = open(folder.path());
    assert_eq!(houdini.program("sign@1").unwrap().graph, first.graph);
    assert_ne!(houdini.program("sign").unwrap(), first);
}

#[test]
fn a_name_learned_again_is_not_offered_its_old_self_through_another_task() {
    let folder = tempdir().unwrap();
    let mut houdini = open(folder.path());
    let points = labelled(recognising(100, |point| point[0] > 0.0, 0), "bool");
    learn(&mut houdini, "sign", points.clone(), &sketched("mlp"));
    learn(&mut houdini, "copy", points.clone(), &sketched("lib.sign"));
    assert_eq!(learn(&mut houdini, "sign", points.clone(), &neural()).program, "mlp<bool>");
    let (copy, _) = houdini.library().find("copy").unwrap();
    assert_eq!((copy.program.as_str(), &copy.reused[..]), ("lib.sign@1", &["sign@1".to_owned()][..]));
    assert_eq!(learn(&mut houdini, "sign", points, &sketched("lib.sign@1")).reused, ["sign@1"]);
}

#[test]
fn concurrent_learners_all_keep_their_results() {
    let folder = tempdir().unwrap();
    let library = folder.path();
    std::thread::scope(|scope| {
        ["a", "b", "c", "d"]
            .map(|name| scope.spawn(move || learn_sign(library, name, |point| point[0] > 0.0)))
            .map(|thread| thread.join().unwrap())
    });
    assert_eq!(Library::open(library).unwrap().modules().unwrap().len(), 4);
}

#[test]
fn images_of_different_shapes_share_a_library_and_each_has_a_trunk() {
    let folder = tempdir().unwrap();
    let mut houdini = open(folder.path());
    for (name, shape) in [("grey", [20, 1, 16, 16]), ("colour", [20, 3, 8, 12])] {
        let arrays = recognising(20, |point| point[0] > 0.0, 0)
            .with("items", NdArray::new(&shape, numbers(shape.iter().product(), &mut random(0))));
        learn(&mut houdini, name, labelled(arrays, "bool"), &Options { steps: Some(2), ..sketched("cnn") });
    }
    let listed: Vec<String> =
        houdini.library().modules().unwrap().iter().map(|module| format!("{}: {}", module.name, module.ty)).collect();
    let expected = [
        "grey: real[1,16,16] -> bool",
        "grey.trunk: real[1,16,16] -> real[128]",
        "colour: real[3,8,12] -> bool",
        "colour.trunk: real[3,8,12] -> real[128]",
    ];
    assert_eq!(listed, expected);
}

#[test]
fn damage_and_newer_formats_are_refused_by_name() {
    let folder = tempdir().unwrap();
    learn_sign(folder.path(), "sign", |point| point[0] > 0.0);
    let manifest = folder.path().join("library.toml");
    let text = fs::read_to_string(&manifest).unwrap();
    let refusal = |text: &str| {
        fs::write(&manifest, text).unwrap();
        Library::open(folder.path()).and_then(|library| library.modules()).unwrap_err()
    };
    assert_mentions(refusal(&text.replace("format = 2", "format = 9")), &["library.toml", "format 9", "upgrade"]);
    assert_mentions(refusal(&text.replace("object = \"", "object = \"../")), &["objects", "not a hash"]);
    assert_mentions(refusal(&text.replace("real[3]", "real[4]")), &["does not have the type"]);
    let object = folder.path().join("objects").read_dir().unwrap().next().unwrap().unwrap().path();
    fs::write(&object, [fs::read(&object).unwrap(), vec![0]].concat()).unwrap();
    assert_mentions(refusal(&text), &[".safetensors", "`sign` is damaged"]);
}
