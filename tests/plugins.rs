//! Plugins in crates of their own, built with cargo and loaded at run time.

use std::{
    env::consts::{DLL_PREFIX, DLL_SUFFIX},
    f32::consts::TAU,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use assert_cmd::assert::OutputAssertExt;
use houdini::{
    data::{Arrays, NdArray},
    lang::{Choices, Registry},
};
use rand::RngExt;

use crate::support::{Project, assert_close, assert_mentions, counting, lowered, random, short_lengths, ty};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Every crate shares one target folder, so that the language crate is built once.
fn cargo(action: &str, folder: &Path) -> PathBuf {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("plugins");
    let arguments = [action, "--release", "--offline", "--target-dir"];
    Command::new(env!("CARGO")).args(arguments).arg(&target).current_dir(folder).assert().success();
    target.join("release")
}

/// Builds a crate, and copies its library into the project as `NAME.so`.
fn install(project: &Project, folder: &Path, name: &str) {
    let library = cargo("build", folder).join(format!("{DLL_PREFIX}{name}{DLL_SUFFIX}"));
    fs::copy(library, project.path(&format!("{name}.so"))).unwrap();
}

/// Regular polygons about the origin, with the textbook's area.
fn polygons(sizes: impl Iterator<Item = usize>) -> Arrays {
    let (mut random, mut corners, mut offsets, mut areas) = (random(0), Vec::new(), vec![0i64], Vec::new());
    for size in sizes {
        let (radius, start, turn) =
            (random.random_range(0.5..2.0f32), random.random_range(0.0..TAU), TAU / size as f32);
        let turn = if random.random_bool(0.5) { turn } else { -turn };
        let angles = (0..size).map(|corner| start + turn * corner as f32);
        corners.extend(angles.flat_map(|angle| [radius * angle.cos(), radius * angle.sin()]));
        offsets.push(corners.len() as i64 / 2);
        areas.push(size as f32 * radius * radius * turn.sin() / 2.0);
    }
    Arrays::default()
        .with("items", NdArray::new(&[corners.len() / 2, 2], corners))
        .with("offsets", NdArray::vector(offsets))
        .with("target", NdArray::vector(areas))
}

#[test]
fn the_example_is_searched_stored_and_exported_and_its_program_outlives_its_operators() {
    let project = Project::new();
    install(&project, &Path::new(ROOT).join("examples/polygons"), "polygons");
    polygons((0..400).map(|at| 3 + at % 4)).write(&project.path("train.npz")).unwrap();
    polygons([3, 40].into_iter()).write(&project.path("test.npz")).unwrap();
    let task = "name = 'area'\ninput = 'ring<real[2]>'\ntrain = 'train.npz'\ntest = 'test.npz'\n";
    project.write("area.toml", format!("{task}plugins = ['polygons.so']\nsettings.bilinear.rank = 3"));
    project.assert_refuses("learn area.toml", &["area.toml", "polygons.so", "--trust-plugins"]);
    let exact = &project.json("learn area.toml --trust-plugins --no-baseline --library exact")["tasks"][0];
    assert!(
        exact["program"].as_str().unwrap().contains("sides(") && exact["test"]["rmse"].as_f64() < Some(1e-4),
        "{exact}"
    );
    let learned = &project.json("learn area.toml --trust-plugins --no-formulas")["tasks"][0];
    assert_eq!(learned["program"], "sides(bilinear<real>) |> fold(add, zeros(1))");
    assert!(learned["test"]["rmse"].as_f64() < Some(0.1), "{learned}");
    let weights = &project.json("library show area")["module"][1]["weights"];
    assert!((2 * 3 * 3 + 4..2 * 4 * 3 + 5 + 8).contains(&weights.as_u64().unwrap()), "the rank was not 3: {weights}");
    assert_mentions(project.text("plugins --plugin polygons.so"), &["adt ring, from", "polygons.so", "rank = 4"]);
    project.text("plugins check polygons.so");
    project.text("export area --out area.onnx --plugin polygons.so");
    project.assert_refuses("predict area test.npz", &["`ring`", "--plugin"]);

    let ring = fs::read_to_string(Path::new(ROOT).join("examples/polygons/src/ring.rs")).unwrap();
    project.text("plugins new only_ring --kind adt");
    project.write("only_ring/src/lib.rs", ring);
    install(&project, &project.path("only_ring"), "houdini_only_ring");
    let answers = |line: &str| serde_json::from_value::<Vec<f32>>(project.json(line)["values"].clone()).unwrap();
    let expected = answers("predict area test.npz --plugin polygons.so");
    for program in ["area", "area.onnx --runtime ort", "area.onnx --runtime tract"] {
        assert_close(
            &answers(&format!("predict {program} test.npz --plugin houdini_only_ring.so")),
            &expected,
            program,
        );
    }
    let twice = "plugins --plugin polygons.so --plugin houdini_only_ring.so";
    project.assert_refuses(twice, &["two plugins are named `ring`", "polygons.so", "houdini_only_ring.so"]);
}

#[test]
fn the_guide_shows_the_examples_code_as_it_is() {
    let read = |file: &str| fs::read_to_string(Path::new(ROOT).join(file)).unwrap();
    let guide = read("docs/plugins.md");
    let blocks: Vec<&str> = guide.split("```rust\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    assert_eq!(blocks, ["ring", "sides", "bilinear"].map(|name| read(&format!("examples/polygons/src/{name}.rs"))));
}

#[test]
fn each_kind_of_new_crate_passes_its_tests_and_the_check() {
    let project = Project::new();
    for kind in ["adt", "combinator", "module", "primitive"] {
        project.text(&format!("plugins new my-{kind} --kind {kind}"));
        let folder = project.path(&format!("my-{kind}"));
        cargo("test", &folder);
        install(&project, &folder, &format!("houdini_my_{kind}"));
        assert_mentions(project.text(&format!("plugins check houdini_my_{kind}.so")), &[&format!("my_{kind}"), "ok"]);
    }
    project.assert_refuses("plugins new my-adt --kind adt", &["my-adt", "exists"]);
    project.assert_refuses("plugins new map --kind combinator", &["two plugins are named `map`"]);
}

#[test]
fn a_file_that_is_no_plugin_or_has_another_version_is_refused_by_name() {
    let project = Project::new();
    project.write("notes.so", "not a library");
    for (name, source) in
        [("other", "int other() { return 0; }"), ("future", "unsigned houdini_plugin_abi() { return 99; }")]
    {
        project.write("source.c", source);
        let arguments = ["-shared", "-fPIC", "source.c", "-o", &format!("{name}.so")];
        Command::new("cc").args(arguments).current_dir(project.path("")).assert().success();
    }
    project.assert_refuses("plugins --plugin absent.so", &["absent.so", "No such file"]);
    project.assert_refuses("plugins --plugin notes.so", &["notes.so", "not a plugin"]);
    project.assert_refuses("plugins check other.so", &["other.so", "not a houdini plugin"]);
    project.assert_refuses("plugins --plugin future.so", &["future.so", "ABI version 99"]);
}

#[test]
fn each_fault_in_a_plugin_is_found_and_put_down_to_it() {
    let project = Project::new();
    install(&project, &Path::new(ROOT).join("tests/faulty"), "faulty");
    let output = project.command("plugins check faulty.so --json").assert().code(1).get_output().clone();
    let verdicts: Vec<serde_json::Value> = serde_json::from_slice(&output.stdout).unwrap();
    for (plugin, cause) in [
        ("panics", "on purpose"),
        ("misshapen", "Add"),
        ("narrow", "returns Float[batch, 1]"),
        ("steep", "a gradient is not finite"),
        ("leaky", "one example at a time"),
        ("last", "renumbered"),
        ("miscalls(..)", "to an argument of type real[3] -> real"),
        ("undecided", "index out of bounds"),
        ("overrun", "bad `order` view"),
        ("crashes", "on purpose"),
    ] {
        assert_mentions(&verdicts.iter().find(|verdict| verdict["plugin"] == plugin).unwrap()["failure"], &[cause]);
    }
    counting(short_lengths(20), |_| true, 0).write(&project.path("lists.npz")).unwrap();
    project.write("t.toml", "name = 't'\noutput = 'real'\ntrain = 'lists.npz'");
    let learn = &mut project.command("learn t.toml --plugin faulty.so --sketch map(panics)|>lstm");
    project.assert_fails(learn, &["plugin `panics`", "faulty.so", "src/lib.rs:", "on purpose"]);
}

#[test]
fn every_built_in_passes_the_check_also_through_the_wire_format() {
    let verdicts = Project::new().json("plugins check");
    assert_eq!(verdicts.as_array().unwrap().len(), Registry::linked().unwrap().plugins().count());
}

#[test]
fn settings_are_typed_and_switches_take_plugins_out() {
    let configured =
        |json: &str| Registry::linked().unwrap().configured(&serde_json::from_str::<Choices>(json).unwrap());
    let registry = configured(r#"{"MLP": {"hidden": 7}, "lstm": false, "window": {"radius": 5}}"#).unwrap();
    assert_eq!(lowered("mlp", &ty("real[2] -> real"), &registry).graph.trained_weights(), 3 * 7 + 8);
    let programs =
        houdini::enumerate(houdini::lang::Scope::new(&registry, &[]), &ty("list<real> -> list<real>"), 2).unwrap();
    let texts: Vec<String> = programs.iter().flat_map(|level| &level.programs).map(ToString::to_string).collect();
    assert!(texts.contains(&"window(5, add)".into()) && !texts.concat().contains("lstm"), "{texts:?}");
    let refusal = |json| configured(json).err().unwrap();
    assert_mentions(
        refusal(r#"{"mlp": {"hidden": 1.5}}"#),
        &["`mlp`", "`hidden`", "whole number from 1 to 4096", "1.5"],
    );
    assert_mentions(refusal(r#"{"mlp": {"width": 3}}"#), &["no setting `width`", "hidden = 50"]);
    assert_mentions(refusal(r#"{"mpl": false}"#), &["`mpl`", "mlp"]);
}
