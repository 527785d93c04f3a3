//! Verifying, pruning and merging libraries, and libraries that someone else made.

use std::{fs, os::unix::fs::symlink, path::Path};

use houdini::{Houdini, Options, data::Task, library::Library};
use tempfile::tempdir;

use crate::support::{Project, assert_mentions, labelled, learn, open, recognising, sketched};

fn task(name: &str) -> Task {
    Task::new(name, labelled(recognising(60, |point| point[0] > 0.0, 0), "bool"), None, None).unwrap()
}

fn add(houdini: &mut Houdini, name: &str, sketch: &str, seed: u64) {
    let points = labelled(recognising(60, |point| point[0] > 0.0, 0), "bool");
    learn(houdini, name, points, &Options { steps: Some(10), seed, ..sketched(sketch) });
}

/// Each version of each task, with its program as it is stored.
fn listing(folder: &Path) -> Vec<String> {
    let library = Library::open(folder).unwrap();
    assert_eq!(library.verify().unwrap().damage, [""; 0]);
    library.history().iter().map(|task| format!("{} = {}", library.name_of(task), task.frozen)).collect()
}

fn object(folder: &Path, name: &str) -> std::path::PathBuf {
    folder.join(format!("objects/{}.safetensors", Library::open(folder).unwrap().find(name).unwrap().1.object))
}

#[test]
fn verifying_names_every_damaged_version_and_a_merge_repairs_them() {
    let project = Project::new();
    let (folder, copy) = (project.path("houdini-library"), project.path("copy"));
    project.assert_refuses("library verify", &["no library here"]);
    (0..3).for_each(|seed| add(&mut open(&folder), "sign", "mlp", seed));
    Library::open(&copy).unwrap().merge(&Library::open(&folder).unwrap()).unwrap();
    assert_mentions(project.text("library verify"), &["3 task(s)", "all intact"]);

    let mut bytes = fs::read(object(&folder, "sign@1")).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    fs::write(object(&folder, "sign@1"), bytes).unwrap();
    fs::remove_file(object(&folder, "sign@2")).unwrap();
    project.assert_refuses("library verify", &["sign@1: ", "hash has changed", "sign@2: ", "cannot be read"]);
    project.assert_refuses("library merge nowhere", &["nowhere", "no library here"]);
    assert_mentions(project.command("--library new library merge houdini-library").assert().failure(), &["damaged"]);
    assert!(!project.path("new").exists());
    project.text("library merge copy");
    assert_eq!(listing(&folder), listing(&copy));
}

#[test]
fn a_lost_manifest_is_damage_and_its_files_are_never_cleaned_away() {
    let folder = tempdir().unwrap();
    add(&mut open(folder.path()), "sign", "mlp", 0);
    let file = object(folder.path(), "sign");
    fs::remove_file(folder.path().join("library.toml")).unwrap();
    let mut houdini = open(folder.path());
    let fitted = houdini.fit(&task("other"), &sketched("mlp"), &|_| ()).unwrap();
    assert_mentions(houdini.keep(fitted).unwrap_err(), &["library.toml: it is missing"]);
    assert_mentions(houdini.library().verify().unwrap_err(), &["library.toml: it is missing"]);
    assert!(houdini.library_mut().clean().is_err() && file.exists());
}

#[test]
fn a_folder_of_the_users_that_happens_to_be_called_searches_is_left_alone() {
    let project = Project::new();
    project.write("searches/sign/notes.txt", "mine");
    project.assert_refuses("--library . library clean", &["no library here"]);
    let mut houdini = open(&project.path(""));
    houdini.learn(&task("sign"), &sketched("mlp"), &|_| ()).unwrap();
    houdini.library_mut().clean().unwrap();
    assert!(project.path("searches/sign/notes.txt").exists());
}

#[test]
fn merging_back_and_forth_settles_and_brings_back_a_removed_version() {
    let folders = [(); 2].map(|()| tempdir().unwrap());
    let [ours, theirs] = folders.each_ref().map(|folder| folder.path());
    for (folder, seed) in [(ours, 0), (ours, 1), (theirs, 2)] {
        add(&mut open(folder), "a", "mlp", seed);
    }
    let merge = |into: &Path, from: &Path| Library::open(into).unwrap().merge(&Library::open(from).unwrap()).unwrap();
    for _ in 0..2 {
        merge(ours, theirs);
        merge(theirs, ours);
    }
    Library::open(ours).unwrap().remove(&["a@1"], false).unwrap();
    merge(ours, theirs);
    assert_eq!(listing(ours), ["a = lib.a", "a_2 = lib.a_2", "a@1 = lib.a@1"]);
    assert_eq!(listing(theirs), ["a = lib.a", "a_3@1 = lib.a_3@1", "a_3 = lib.a_3"]);
}

#[test]
fn a_program_whose_module_is_removed_meanwhile_works_and_never_names_its_successor() {
    let folder = tempdir().unwrap();
    let mut slow = open(folder.path());
    add(&mut slow, "sign", "mlp", 0);
    let fitted = slow.fit(&task("copy"), &sketched("lib.sign"), &|_| ()).unwrap();
    let expected = fitted.program.graph.clone();
    Library::open(folder.path()).unwrap().remove(&["sign"], false).unwrap();
    add(&mut open(folder.path()), "sign", "mlp", 1);
    slow.keep(fitted).unwrap();
    assert_eq!(listing(folder.path()), ["sign = lib.sign", "copy = lib.sign@0"]);
    assert_eq!(slow.program("copy").unwrap().graph.fingerprint(), expected.fingerprint());
}

#[test]
fn only_what_no_other_program_uses_can_be_removed() {
    let project = Project::new();
    let folder = project.path("houdini-library");
    let mut houdini = open(&folder);
    add(&mut houdini, "sign", "mlp", 0);
    add(&mut houdini, "copy", "lib.sign", 0);
    add(&mut houdini, "sign", "mlp", 1);
    let (first, second) = (object(&folder, "sign@1"), object(&folder, "sign"));
    project.assert_refuses("library remove sign", &["2 versions", "--all-versions"]);
    project.assert_refuses("library remove sign@1", &["`sign@1` is used by [copy]"]);
    project.assert_refuses("library remove sign --all-versions", &["used by [copy]"]);
    project.assert_refuses("library remove copy sine", &["nothing named `sine`"]);

    project.text("library remove sign@2");
    assert_eq!(listing(&folder), ["sign = lib.sign", "copy = lib.sign"]);
    assert!(first.exists() && !second.exists());
    project.assert_refuses("library remove sign", &["used by [copy]"]);
    project.text("library remove sign copy");
    assert!(listing(&folder).is_empty() && folder.join("objects").read_dir().unwrap().next().is_none());
}

#[test]
fn a_merge_follows_shared_histories_and_renames_strangers() {
    let folders = [(); 2].map(|()| tempdir().unwrap());
    let [ours, theirs] = folders.each_ref().map(|folder| folder.path());
    for (folder, seed) in [(ours, 1), (theirs, 2)] {
        add(&mut open(folder), "common", "mlp", 0);
        add(&mut open(folder), "clash", "mlp", seed);
    }
    add(&mut open(ours), "mine", "lib.common", 0);
    add(&mut open(theirs), "common", "mlp", 3);
    add(&mut open(theirs), "user", "lib.clash", 0);
    let merge = || Library::open(ours).unwrap().merge(&Library::open(theirs).unwrap()).unwrap();
    assert_eq!(merge().iter().filter(|task| task.is_new).count(), 3);
    let expected = [
        "common@1 = lib.common@1",
        "clash = lib.clash",
        "mine = lib.common@1",
        "clash_2 = lib.clash_2",
        "common = lib.common",
        "user = lib.clash_2",
    ];
    assert_eq!(listing(ours), expected);
    assert_eq!(open(ours).program("clash_2").unwrap().graph, open(theirs).program("clash").unwrap().graph);
    assert!(merge().iter().all(|task| !task.is_new));
    assert_eq!(listing(ours), expected);
}

#[test]
fn every_stored_format_merges_whole_with_its_encoders() {
    let folder = tempdir().unwrap();
    let mut library = Library::open(folder.path()).unwrap();
    for format in ["format1", "format2"] {
        let old = Library::open(Path::new("tests/fixtures").join(format).join("library")).unwrap();
        for merged in library.merge(&old).unwrap() {
            let graph = |library: &Library, name| library.load(library.find(name).unwrap().1).unwrap().graph;
            assert_eq!(graph(&library, &merged.to), graph(&old, &merged.from));
        }
    }
    assert!(library.clean().unwrap().is_empty() && listing(folder.path()).len() > 4);
}

#[test]
fn a_program_keeps_the_version_that_it_used_if_another_process_learns_that_name_meanwhile() {
    let folder = tempdir().unwrap();
    let mut slow = open(folder.path());
    add(&mut slow, "sign", "mlp", 0);
    let fitted = slow.fit(&task("copy"), &sketched("lib.sign"), &|_| ()).unwrap();
    add(&mut open(folder.path()), "sign", "mlp", 1);
    slow.keep(fitted).unwrap();
    assert_eq!(listing(folder.path()), ["sign@1 = lib.sign@1", "sign = lib.sign", "copy = lib.sign@1"]);
}

#[test]
fn cleaning_takes_leftovers_but_not_a_running_search_or_the_users_files() {
    let folder = tempdir().unwrap();
    add(&mut open(folder.path()), "sign", "mlp", 0);
    let mut library = Library::open(folder.path()).unwrap();
    let leftovers = [format!("objects/{}.safetensors", "0".repeat(64)), "objects/.tmpAbC123".into()];
    leftovers
        .iter()
        .map(String::as_str)
        .chain(["objects/notes.txt"])
        .for_each(|it| fs::write(folder.path().join(it), "").unwrap());
    let (running, _) = (library.search_folder("running").unwrap(), drop(library.search_folder("stopped").unwrap()));
    let expected: Vec<_> =
        leftovers.iter().map(String::as_str).chain(["searches/stopped"]).map(|it| folder.path().join(it)).collect();
    assert_eq!(library.clean().unwrap(), expected);
    assert!(
        running.path().exists()
            && folder.path().join("objects/notes.txt").exists()
            && listing(folder.path()).len() == 1
    );
}

#[test]
fn nothing_is_written_through_a_link_in_a_library() {
    for link in [".lock", "objects", "searches", "searches/sign", "searches/sign/.lock"] {
        let (folder, outside) = (tempdir().unwrap(), tempdir().unwrap());
        let target = if link.ends_with(".lock") { outside.path().join("file") } else { outside.path().into() };
        fs::create_dir_all(folder.path().join(link).parent().unwrap()).unwrap();
        symlink(target, folder.path().join(link)).unwrap();
        let refusal = open(folder.path()).learn(&task("sign"), &sketched("mlp"), &|_| ()).unwrap_err();
        assert_mentions(refusal, &[link, "is a link"]);
        assert!(outside.path().read_dir().unwrap().next().is_none());
    }
}
