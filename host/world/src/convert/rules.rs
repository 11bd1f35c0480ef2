//! What a rule checker is given and returns.

use crate::bindings::v0_1::rules as old;
use crate::{Checked, Instruction, Listing, Pin, RoleBook};

record!(listing: Listing => old::Listing { files, links });
record!(pin: Pin => old::Pin { path, text, model, catalog });
record!(checked: old::Checked => Checked { review, policy_version, files });
record!(instruction: old::Instruction => Instruction { path, line, text, class });
record!(book: old::RoleBook => RoleBook { path, starter, roles });
