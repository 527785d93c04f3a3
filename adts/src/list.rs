//! Lists. The views that every ADT starts with are a list's.

use houdini_lang::{Adt, register};

register!(Adt::new("list", "elements in a row").assumed());
