//! What was stored in each version of each format still opens, and gives the same answers.
//!
//! The fixtures are never rewritten. A new format version adds a folder.

use std::path::Path;

use houdini::{
    data::NdArray,
    run::{Model, Runtime},
};

use crate::support::{assert_close, open};

#[test]
fn format_1_libraries_and_models_give_their_recorded_answers() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format1");
    let mut houdini = open(&folder.join("library"));
    assert_eq!(houdini.library().modules().unwrap().len(), 5);
    for name in ["total", "distance"] {
        let file = |extension| folder.join(name).with_extension(extension);
        let recorded = NdArray::read_npy(std::fs::File::open(file("npy")).unwrap()).unwrap().floats(name).unwrap();
        let program = houdini.program(name).unwrap();
        let examples = houdini.read_data(name, file("npz"), false).unwrap();
        assert_close(&houdini.predict(&program, &examples).unwrap().values, &recorded, name);
        for runtime in [Runtime::Ort, Runtime::Tract] {
            assert_close(
                &Model::open(file("onnx"), runtime).unwrap().predict(&examples).unwrap().values,
                &recorded,
                name,
            );
        }
    }
}
