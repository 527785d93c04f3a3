//! People's files as examples: task files, tables, images, arrays, series, graphs and trees.
//!
//! Every format but NumPy's is first read into tables of text. One path then joins, sorts and encodes them, so ids,
//! categories, missing values and errors work alike in all of them.

mod assemble;
mod cell;
mod draft;
mod features;
mod formats;
mod images;
mod labels;
mod layout;
mod roles;
mod source;
mod table;
mod task_file;

pub use assemble::Reading;
pub use draft::draft_task;
pub use images::Images;
pub use source::Source;
pub use task_file::{Trust, read_tasks};
