//! A data structure for houdini: elements that each belong to a team. Change it into yours.
//!
//! A task uses it with `input = "plugin_name<real[3]>"`, and an array `team` beside `items` and `offsets`.

use houdini_lang::{Adt, ArrayRole, Example, Grouping, View, register};

/// The other elements of each element's team. `conv` and `aggregate` read this view.
fn team_mates(example: &Example) -> Result<View, String> {
    let team = example.array("team");
    let mates = |own: usize| (0..example.size).filter(move |&other| other != own && team[other] == team[own]);
    Ok(View::groups((0..example.size).map(mates)))
}

fn definition() -> Adt {
    Adt::new("plugin_name", "elements in teams").array("team", ArrayRole::PerElement(1)).unordered().view(
        "neighbours",
        Grouping::PerElement,
        team_mates,
    )
}

register!(definition());

#[test]
fn an_element_hears_from_its_own_team_alone() {
    let views = definition().look_at(&Example::of_size(3).with("team", [7, 4, 7])).unwrap();
    assert_eq!(views[0], View::groups([vec![2], vec![], vec![0]]));
}
