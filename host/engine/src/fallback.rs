//! Turning an effect that the client cannot carry out into a denial.
//!
//! Passing it on would be worse than useless: a client may run a call whose reply it does not understand.

use subwarden_world::{Abilities, Actor, Denial, Effect, Event};

pub fn fit_to_client(effect: Effect, event: &Event, abilities: Abilities) -> Effect {
    match effect {
        Effect::Ask(question) if !abilities.ask => Effect::Deny(question.otherwise),
        Effect::Halt(denial) => {
            let denial = Denial { correctable: false, ..denial };
            // Halting the main agent, or one that might be it, would end the user's turn.
            match event.actor {
                Actor::Child(_) if abilities.halt => Effect::Halt(denial),
                _ => Effect::Deny(denial),
            }
        }
        effect => effect,
    }
}
