//! Three plugins that together can learn the area of a polygon. docs/plugins.md walks through them.

mod bilinear;
mod ring;
mod sides;
