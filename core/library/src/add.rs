//! Adding a task.

use houdini_lang::Module;

use crate::{
    Library, LibraryError, ModuleRecord, TaskRecord,
    error::at,
    files::{ENCODER, MODULE, SCHEMA},
    object,
    references::{Key, Newest, REMOVED},
};

/// What is stored of a task, besides its record.
#[derive(Clone, Debug)]
pub struct Contents {
    /// The whole program, under the task's name.
    pub whole: Module,
    /// The modules that were trained in it.
    pub parts: Vec<Module>,
    /// The part of it that gives a value for each element.
    pub elements: Option<Module>,
    /// How its data's columns are read.
    pub schema: Option<serde_json::Value>,
}

impl From<Module> for Contents {
    fn from(whole: Module) -> Self {
        Self { whole, parts: Vec::new(), elements: None, schema: None }
    }
}

impl Library {
    /// Stores a task. Other processes may be changing the library too.
    pub fn add(&mut self, mut task: TaskRecord, contents: &Contents) -> Result<(), LibraryError> {
        let Contents { whole, parts, elements, schema } = contents;
        // Its program means the versions that its search saw, which may no longer be the newest.
        let seen = self.history().to_vec();
        let lock = self.lock()?;
        task.name.clone_from(&whole.name);
        task.version = 1 + Newest::of(self.history()).version(&task.name);
        task.modules =
            std::iter::once(whole).chain(parts).map(|module| self.store(module)).collect::<Result<_, _>>()?;
        task.elements = elements.as_ref().map(|module| self.store(module)).transpose()?;
        task.schema =
            schema.as_ref().map(|schema| self.objects.write(schema.to_string().as_bytes(), SCHEMA)).transpose()?;
        let after = Newest::of(self.history().iter().chain([&task]));
        let is_gone =
            |old: &TaskRecord| !self.history().iter().any(|own| own.key() == old.key() && own.is_same_as(old));
        let moved =
            |key: Key| if seen.iter().any(|old| old.key() == key && is_gone(old)) { (key.0, REMOVED) } else { key };
        // A name that was removed meanwhile may have this very version again.
        let own = task.key();
        task.retarget(&Newest::of(&seen), &|key| if key == own { key } else { moved(key) }, &after);
        self.commit(&lock, |_| true, vec![task])
    }

    fn store(&self, module: &Module) -> Result<ModuleRecord, LibraryError> {
        let (bytes, weights) = object::encode(&module.graph).map_err(at(self.directory()))?;
        for model in module.graph.encoders() {
            self.objects.write(&model.bytes, ENCODER)?;
        }
        let object = self.objects.write(&bytes, MODULE)?;
        Ok(ModuleRecord { name: module.name.clone(), ty: module.ty.clone(), weights, object })
    }
}
