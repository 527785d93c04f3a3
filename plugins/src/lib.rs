//! The built-in combinators, module families and primitives, written with the API that any plugin uses.
//!
//! Linking this crate registers them: `use houdini_plugins as _;`.

mod combinators {
    mod aggregate;
    mod attend;
    mod branch;
    mod compose;
    mod conv;
    mod everywhere;
    mod fold;
    mod fold_down;
    mod fold_up;
    mod from_root;
    mod map;
    mod pairs;
    mod propagate;
    mod repeat;
    mod scan;
    mod window;
}

mod families {
    mod cnn;
    mod embedding;
    mod gru;
    mod images;
    mod linear;
    mod lstm;
    mod mlp;
    mod recurrent;
    mod resnet;
}

mod primitives {
    mod arithmetic;
    mod beside;
    mod chances;
    mod expected;
    mod fields;
    mod logic;
    mod mean;
    mod reductions;
    mod reverse;
    mod root;
    mod zeros;
}
