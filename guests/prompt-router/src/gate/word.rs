//! The word classes that the three languages share. The rules see only these.

/// The part that a word, a fixed phrase or a punctuation mark plays.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Word {
    /// Not in the lexicon.
    Other,
    /// A path, a URL or an identifier.
    Name,
    /// Stands for a whole quotation or code span.
    Quoted,
    /// An operator, as in code.
    Symbol,
    Stop,
    Question,
    Comma,
    Colon,
    LineBreak,
    /// `+agents`, `+history` or `+workflow`.
    Marker,

    Subagent,
    Subagents,
    /// May be some other kind of agent.
    Agent,
    Agents,
    /// 代理, which far more often means a network proxy.
    Proxy,
    /// Makes a bare "agent" a subagent: "parallel", "reviewer".
    Helper,
    /// Makes it something else: "ssh", "Jenkins".
    Unrelated,
    /// A part of a program: "config", "feature".
    Artefact,
    /// A piece of writing: "rule", "README".
    Text,
    /// "bug", "problem".
    Trouble,

    /// The indefinite article, which also counts one.
    A,
    Number(u32),
    Another,
    The,
    Several,
    /// "other", "nested": beyond those already asked for.
    Further,
    /// "fewer": asks for restraint, not for subagents.
    Fewer,
    Each,
    AtMost,
    MoreThan,
    /// An object pronoun.
    It,

    /// "use", "spawn", in a form that can be a command.
    Use,
    /// The same verbs in a form that needs a lead-in: "usare", "usi".
    ToUse,
    Using,
    /// "have", "let", "ask": the subagent is to do something.
    Cause,
    /// "give", "split": the work goes to the subagent.
    Hand,
    Delegate,
    /// Ordinary work: "review", "fix".
    Task,
    /// "add", "write": its object is being authored.
    Build,
    /// May mean either to spawn or to define.
    Create,
    /// Reports or discusses words: "says", "explain".
    Say,
    /// Any other "-ing" form.
    Gerund,

    Please,
    /// "let's", "why don't you": a request even with a question mark.
    Suggest,
    Want,
    Allow,
    Can,
    Should,
    Would,
    Do,
    Not,
    Without,
    Allowed,
    Forbidden,
    /// An adverb that changes nothing.
    Filler,
    You,
    I,
    We,
    /// A subject who is neither the user nor the model addressed.
    Third,
    /// "is", "means", "works": the verb of a statement.
    Is,
    /// Passes judgement: "expensive", "worth".
    Opinion,
    Past,
    Wh,
    If,
    When,
    That,

    To,
    With,
    In,
    For,
    Of,
    About,
    And,
    Or,
    /// "but", "so": starts a clause with a mood of its own.
    But,
    /// "actually": what follows replaces what came before.
    Correction,
    /// "never mind".
    Retract,
    /// "do it yourself".
    Yourself,
}

use Word::*;

impl Word {
    pub fn is_agent(self) -> bool {
        matches!(self, Subagent | Subagents | Agent | Agents | Proxy)
    }

    /// Whether a sentence with this word can change the reading.
    pub fn bears_on_gate(self) -> bool {
        self.is_agent()
            || matches!(self, Marker | Delegate | Correction | Retract | Yourself | AtMost | MoreThan | Number(_))
    }

    pub fn is_pause(self) -> bool {
        matches!(self, Stop | Question | Comma | Colon | LineBreak)
    }

    pub fn ends_clause(self) -> bool {
        self.is_pause() || matches!(self, And | Or | But | Correction | Retract | Marker)
    }

    /// Whether this can be the verb of a command to do some work.
    pub fn is_work(self) -> bool {
        matches!(self, Task | Build | Create | Hand | Delegate | Use | Cause | Do)
    }

    /// Whether this is, or may be, an ordinary noun.
    pub fn is_nominal(self) -> bool {
        matches!(self, Other | Name | Quoted | Artefact | Text | Trouble | Unrelated | Helper)
    }

    pub fn may_end_line(self) -> bool {
        self.is_nominal()
            || self.is_agent()
            || matches!(self, It | The | Task | Past | Gerund | Marker | Yourself | Number(_))
            || matches!(self, Allowed | Opinion | Symbol)
    }

    pub fn may_start_line(self) -> bool {
        self.is_work() || matches!(self, Please | Suggest | Not | Can | You | I | Marker | Wh | If | Want)
    }
}
