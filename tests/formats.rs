//! What was stored in each version of each format still opens, and gives the same answers.
//!
//! The fixtures are never rewritten. A new format version adds a folder.

use std::path::Path;

use houdini::{
    Houdini,
    data::NdArray,
    run::{Model, Runtime},
};

use crate::support::{assert_close, open};

#[test]
fn format_1_libraries_and_models_give_their_recorded_answers() {
    assert_recorded("format1", 5, &["total.npz", "distance.npz"]);
}

/// These have named columns and classes, a tree, formulas, a distribution and an imported encoder.
#[test]
fn format_2_libraries_and_models_give_their_recorded_answers() {
    let houdini = assert_recorded("format2", 10, &["kind.csv", "height.npz", "count.npz", "adapted.npz"]);
    assert_eq!(houdini.schema("kind").unwrap().unwrap().classes, ["calm", "wild"]);
    assert_eq!(houdini.elements("count").unwrap().ty.to_string(), "list<real[3]> -> list<bool>");
}

fn assert_recorded(fixture: &str, modules: usize, inputs: &[&str]) -> Houdini {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(fixture);
    let mut houdini = open(&folder.join("library"));
    assert_eq!(houdini.library().modules().unwrap().len(), modules);
    for input in inputs {
        let (name, _) = input.split_once('.').unwrap();
        let file = |extension| folder.join(name).with_extension(extension);
        let recorded = NdArray::read(&file("npy")).unwrap().floats(name).unwrap();
        let program = houdini.program(name).unwrap();
        let examples = houdini.read_data(name, folder.join(input), false).unwrap();
        assert_close(&houdini.predict(&program, &examples).unwrap().values, &recorded, name);
        for runtime in [Runtime::Ort, Runtime::Tract] {
            assert_close(
                &Model::open(file("onnx"), runtime).unwrap().predict(&examples).unwrap().values,
                &recorded,
                name,
            );
        }
    }
    houdini
}
