//! Converting between the types of WIT 0.1 and today's.

/// Implements `From` for a record. The fields before the semicolon move over unchanged.
macro_rules! record {
    ($from:ident: $source:ty => $target:ty { $($same:ident),* $(; $($field:ident: $value:expr),* $(,)?)? }) => {
        impl From<$source> for $target {
            fn from($from: $source) -> Self {
                Self { $($($field: $value,)*)? $($same: $from.$same,)* }
            }
        }
    };
}

/// Implements `From` for a variant. The cases before the semicolon move over unchanged.
macro_rules! variant {
    ($source:ty => $target:ty { $($same:ident $(($content:ident))?),* $(; $($arms:tt)*)? }) => {
        impl From<$source> for $target {
            fn from(value: $source) -> Self {
                type From = $source;
                match value {
                    $(From::$same $(($content))? => Self::$same $(($content))?,)*
                    $($($arms)*)?
                }
            }
        }
    };
}

mod clients;
pub mod effects;
pub mod events;
mod logs;
mod rules;
mod setup;

pub fn each<A: Into<B>, B>(items: Vec<A>) -> Vec<B> {
    items.into_iter().map(Into::into).collect()
}
