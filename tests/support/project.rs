//! A folder in which the `houdini` command is run, as a user runs it.

use std::{collections::BTreeMap, fs, path::PathBuf};

use assert_cmd::{Command, cargo::cargo_bin_cmd};
use serde_json::Value;
use tempfile::{TempDir, tempdir};

use super::assert_mentions;

pub struct Project(TempDir);

impl Project {
    pub fn new() -> Self {
        Self(tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// The environment is empty, as the binary must start without any variable.
    pub fn command(&self, line: &str) -> Command {
        let mut command = cargo_bin_cmd!("houdini");
        command.env_clear().current_dir(self.0.path()).args(line.split(' '));
        command
    }

    #[track_caller]
    pub fn text(&self, line: &str) -> String {
        String::from_utf8(self.command(line).assert().success().get_output().stdout.clone()).unwrap()
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{line} --json"))).unwrap()
    }

    fn library(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let folders = ["houdini-library", "houdini-library/objects"].map(|folder| self.path(folder).read_dir());
        let files = folders.into_iter().flatten().flatten().map(|file| file.unwrap().path());
        files.map(|path| (path.clone(), fs::read(path).unwrap_or_default())).collect()
    }

    #[track_caller]
    pub fn assert_fails(&self, command: &mut Command, parts: &[&str]) {
        let before = self.library();
        let output = command.assert().code(1).get_output().clone();
        let message = String::from_utf8(output.stderr).unwrap();
        assert_mentions(&message, parts);
        assert!(
            output.stdout.is_empty() && message.matches("error:").count() == 1 && !message.contains("thread '"),
            "{message}"
        );
        assert_eq!(self.library(), before);
    }

    #[track_caller]
    pub fn assert_refuses(&self, line: &str, parts: &[&str]) {
        self.assert_fails(&mut self.command(line), parts);
    }
}
