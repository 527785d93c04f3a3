//! `doctor`: a real search, export and run, in miniature.

use std::collections::BTreeMap;

use anyhow::ensure;
use houdini::{
    Device, Houdini, Options, Settings,
    data::{Arrays, Dataset, Examples, Expected, NdArray, Task},
    run::{Model, Runtime, ort_library},
    torch::{LIBTORCH, Torch},
};
use serde_json::json;

use super::{Global, print::table};

/// Trains a tiny recurrent program, and checks a runtime's answers against libtorch's.
fn round_trip(runtime: Option<Runtime>) -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let mut houdini = Houdini::open(folder.path(), Settings::default())?;
    let arrays = Arrays::default()
        .with("items", NdArray::vector(vec![0.5f32, 1.0, 2.0, 3.0]))
        .with("offsets", NdArray::vector(vec![0i64, 1, 2, 4]))
        .with("target", NdArray::vector(vec![0.5f32, 1.0, 5.0]));
    let lists = Examples::from(Dataset::from_arrays("probe", arrays, Expected::LABELLED, houdini.registry())?);
    let options = Options { sketch: Some("fold(mlp, zeros(1))".parse()?), steps: Some(5), ..Options::default() };
    let fitted = houdini.fit(&Task::new("probe", lists.clone(), None, None)?, &options, &|_| ())?;
    houdini.keep(fitted)?;
    let expected = houdini.predict(&houdini.program("probe")?, &lists)?;
    if let Some(runtime) = runtime {
        let found = Model::from_bytes("probe", &houdini.unchecked_onnx("probe", false)?, runtime)?.predict(&lists)?;
        if let Some(difference) = found.disagreement(&expected) {
            anyhow::bail!("it differs from libtorch: {difference}");
        }
    }
    Ok(())
}

fn library(global: &Global) -> anyhow::Result<String> {
    let houdini = global.open()?;
    let library = houdini.library();
    library.check_writable()?;
    let folder = library.directory().display();
    if library.history().is_empty() {
        return Ok(format!("{folder}: empty, and can be written"));
    }
    let audit = library.verify()?;
    ensure!(audit.damage.is_empty(), "{}", audit.damage.join("; "));
    Ok(format!("{folder}: {} task(s), {} module(s), all intact", audit.tasks, audit.modules))
}

pub fn run(global: &Global) -> anyhow::Result<()> {
    let settings = Settings::default();
    let cuda = if Torch::new(Settings { device: Device::Cuda, ..settings }).is_ok() { "CUDA" } else { "no CUDA" };
    let checks = [
        (
            "machine",
            Ok(format!("{} core(s), {}, {cuda}", settings.jobs, if settings.bf16 { "bf16" } else { "no bf16" })),
        ),
        ("libtorch", round_trip(None).map(|()| format!("trains; built against {LIBTORCH}"))),
        (
            "ort",
            round_trip(Some(Runtime::Ort))
                .and_then(|()| Ok(format!("agrees with libtorch; from {}", ort_library()?.display()))),
        ),
        ("tract", round_trip(Some(Runtime::Tract)).map(|()| "agrees with libtorch; built in".into())),
        ("library", library(global)),
    ];
    let detail =
        |result: &anyhow::Result<String>| result.as_ref().map_or_else(|error| format!("{error:#}"), String::clone);
    let report: BTreeMap<_, _> =
        checks.iter().map(|(name, result)| (name, json!({"ok": result.is_ok(), "detail": detail(result)}))).collect();
    let rows = checks
        .iter()
        .map(|(name, result)| [name.to_string(), if result.is_ok() { "ok" } else { "FAILED" }.into(), detail(result)]);
    global.print(&report, || table(["check", "", ""], rows))?;
    let failed: Vec<&str> = checks.iter().filter(|(_, result)| result.is_err()).map(|(name, _)| *name).collect();
    ensure!(failed.is_empty(), "not working: {}", failed.join(", "));
    Ok(())
}
