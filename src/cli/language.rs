//! `check` and `enumerate`.

use clap::Args;
use houdini::lang::{Head, Language, Type};
use serde_json::json;

use super::{Global, print::table};

#[derive(Args)]
pub struct Check {
    /// A program, such as "map(lib.is_seven) |> fold(add, ?)"
    program: String,
    /// The type that it must have, such as "list<real[3]> -> real"
    #[arg(long = "type", value_name = "TYPE")]
    goal: Option<String>,
    /// Which operators it may use: full or paper
    #[arg(long, default_value_t)]
    language: Language,
}

impl Check {
    pub fn run(self, global: &Global) -> anyhow::Result<()> {
        let goal: Option<Type> = self.goal.as_deref().map(str::parse).transpose()?;
        let term = global.open()?.check(&self.program.parse()?, goal.as_ref(), self.language)?;
        let holes: Vec<&Type> =
            term.nodes().into_iter().filter(|node| node.head == Head::Hole).map(|hole| &hole.ty).collect();
        let text =
            || format!("{term} : {}\n{}", term.ty, holes.iter().map(|ty| format!("  ? : {ty}\n")).collect::<String>());
        global.print(&json!({"program": term.to_string(), "type": term.ty, "size": term.size(), "holes": holes}), text)
    }
}

#[derive(Args)]
pub struct Enumerate {
    /// A function type, such as "list<real[1,28,28]> -> real"
    #[arg(value_name = "TYPE")]
    ty: String,
    /// The largest size to list
    #[arg(long, default_value_t = 6, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=30))]
    size: u8,
    /// Print only how many programs there are
    #[arg(long)]
    count: bool,
    /// Which operators to use: full or paper
    #[arg(long, default_value_t)]
    language: Language,
}

impl Enumerate {
    pub fn run(self, global: &Global) -> anyhow::Result<()> {
        let levels = global.open()?.enumerate(&self.ty.parse()?, self.size.into(), self.language)?;
        global.print(&levels, || {
            let programs = levels
                .iter()
                .filter(|_| !self.count)
                .flat_map(|level| level.programs.iter().map(|program| format!("{:>2}  {program}\n", level.size)));
            let counts = levels.iter().map(|level| {
                [level.size as u128, level.untyped, level.typed, level.programs.len() as u128]
                    .map(|count| count.to_string())
            });
            programs.collect::<String>() + &table(["size", "without types", "well typed", "tried by a search"], counts)
        })
    }
}
