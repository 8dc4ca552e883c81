//! Each module here renders one output format.
//!
//! To add a format, add a module that gives [`Document`](crate::Document) a `to_<format>` method.
//! The method renders each kind of [`DocumentBlock`](crate::document::DocumentBlock), and escapes
//! all text. Every report is then available in that format.
//!
//! JUnit is the exception. It holds test cases and not prose, so it is written from the verdicts.

mod html;
pub(crate) mod junit;
mod markdown;
mod terminal;
