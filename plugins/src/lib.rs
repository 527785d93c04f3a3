//! The built-in combinators, module families and primitives, written with the API that any plugin uses.
//!
//! Linking this crate registers them: `use houdini_plugins as _;`.

mod combinators {
    mod compose;
    mod conv;
    mod fold;
    mod from_root;
    mod map;
    mod repeat;
}

mod families {
    mod cnn;
    mod ends;
    mod lstm;
    mod mlp;
}

mod primitives {
    mod add;
    mod zeros;
}
