//! Parses text into a contract, or into a list of all its problems.

use super::entries::{Entry, bans, entries};
use super::{Budgets, Contract, Field, Phase, Tag};
use crate::labels::{is_fence, labelled, says_none, without_bullet};
use crate::region::Region;
use crate::settings::{RequiredFields, Settings};
use crate::text::{MAX_NAME_BYTES, clipped};

/// Bytes in all fields together. A contract and its rules must fit in the 9,900 bytes that every client passes on.
const MAX_CONTRACT_BYTES: usize = 6 << 10;

/// How many paths one field may have. It is limited because each write is compared with all of them.
const MAX_REGIONS: usize = 64;

/// How many fields are read. Any more must be duplicates, and there are already enough of those to report.
const MAX_SECTIONS: usize = 2 * Field::ALL.len();

#[derive(Debug, PartialEq)]
pub struct Problem {
    pub rule: &'static str,
    /// None for a file that cannot be read.
    pub line: Option<u32>,
    pub message: String,
}

/// The contract fields found in a text, which may also hold other prose.
pub struct Draft<'a> {
    sections: Vec<Section<'a>>,
}

struct Section<'a> {
    field: Field,
    line: u32,
    /// The field's lines, each with its line number.
    lines: Vec<(u32, &'a str)>,
}

pub fn parse(text: &str) -> Draft<'_> {
    let mut sections: Vec<Section> = Vec::new();
    let (mut open, mut after_gap, mut in_comment) = (false, false, false);
    for (number, line) in (1..).zip(text.lines().flat_map(|line| line.split('\r'))) {
        in_comment |= line.trim_start_matches('\u{feff}').trim_start().starts_with("<!--");
        if in_comment {
            in_comment = !line.contains("-->");
        } else if let Some((field, value)) =
            labelled(line).and_then(|found| Some((Field::from_label(&found.name)?, found.value)))
        {
            if sections.len() == MAX_SECTIONS {
                break;
            }
            sections.push(Section {
                field,
                line: number,
                lines: Vec::from_iter((!value.is_empty()).then_some((number, value))),
            });
            (open, after_gap) = (true, false);
        } else if line.trim().is_empty() {
            after_gap = true;
        } else if let Some(section) = sections.last_mut().filter(|_| open) {
            // Prose after a contract is the rest of the task, which must not be kept.
            let is_item = line.starts_with([' ', '\t']) || without_bullet(line) != line.trim();
            let is_divider = is_fence(line) || line.starts_with('#');
            open = section.lines.is_empty() || (!is_divider && (!after_gap || is_item));
            section.lines.extend((open && !is_divider).then_some((number, line.trim())));
            after_gap = false;
        }
    }
    Draft { sections }
}

impl Draft<'_> {
    /// Ordinary tasks can have a "Goal:" or an "Out of scope:" too, and must not be denied as malformed contracts.
    pub fn is_meant_as_contract(&self, settings: &Settings) -> bool {
        let fields = Field::ALL.iter().filter(|(field, _)| self.section(*field).is_some()).count();
        let names_files = self.section(Field::Own).or(self.section(Field::MayRead)).is_some();
        let is_short = settings.fields == RequiredFields::Goal
            && self.section(Field::Goal).is_some()
            && (names_files || self.phase().is_some() || settings.required);
        is_short
            || (self.phase().is_some() && (names_files || fields >= 4))
            || (names_files && fields >= 4)
            || fields >= 7
    }

    pub fn line_of(&self, field: Field) -> Option<u32> {
        self.section(field).map(|section| section.line)
    }

    fn section(&self, field: Field) -> Option<&Section<'_>> {
        self.sections.iter().find(|section| section.field == field)
    }

    fn lines(&self, field: Field) -> &[(u32, &str)] {
        self.section(field).map_or(&[], |section| &section.lines)
    }

    fn phase(&self) -> Option<Phase> {
        Phase::from_name(self.lines(Field::Phase).first()?.1)
    }

    /// The phase of a contract that names none.
    fn implied_phase(&self, tag: Option<Tag>) -> Phase {
        let owns_nothing =
            self.section(Field::Own).is_some_and(|own| own.lines.iter().all(|(_, text)| says_none(text)));
        match (tag, owns_nothing) {
            (Some(Tag::Preparing), _) | (None, true) => Phase::Discovery,
            (Some(Tag::Executing), true) => Phase::Validation,
            (_, false) => Phase::Implementation,
        }
    }

    /// `tag` is that of the task's name.
    pub fn contract(&self, settings: &Settings, tag: Option<Tag>) -> Result<Contract, Vec<Problem>> {
        let mut validator = Validator { draft: self, problems: Vec::new() };
        validator.check_size();
        if validator.problems.is_empty() {
            validator.check_fields(settings.fields);
        }
        if !validator.problems.is_empty() {
            return Err(validator.problems);
        }
        let phase = self.phase().unwrap_or(self.implied_phase(tag));
        let mut budgets = Budgets::default_for(phase, settings);
        for &(line, text) in self.lines(Field::Budget).iter().filter(|(_, text)| !says_none(text)) {
            if let Err(why) = budgets.adjust(without_bullet(text)) {
                validator.add_problem("bad-budget", Field::Budget, line, &why);
            }
        }
        let text_of = |field| self.lines(field).iter().map(|(_, text)| *text).collect::<Vec<_>>().join("\n");
        let present = Field::ALL.iter().filter(|(field, _)| !self.lines(*field).is_empty());
        // A read-only phase may come from the task's name, which a checkpoint of the contract does not have.
        let implied =
            (self.phase().is_none() && phase != Phase::Implementation).then(|| (Field::Phase, phase.name().into()));
        let contract = Contract {
            phase,
            texts: implied.into_iter().chain(present.map(|&(field, _)| (field, text_of(field)))).collect(),
            own: validator.regions(Field::Own),
            readable: [validator.regions(Field::MayRead), validator.regions(Field::Reference)].concat(),
            forbidden: validator.regions(Field::MustNot),
            budgets,
        };
        validator.check_ownership(&contract);
        if validator.problems.is_empty() { Ok(contract) } else { Err(validator.problems) }
    }
}

struct Validator<'a> {
    draft: &'a Draft<'a>,
    problems: Vec<Problem>,
}

impl Validator<'_> {
    fn add_problem(&mut self, rule: &'static str, field: Field, line: u32, what: &str) {
        self.problems.push(Problem { rule, line: Some(line), message: format!("{} {what}.", field.name()) });
    }

    fn check_size(&mut self) {
        // Each line also costs three bytes for its line break and indent.
        let bytes = |section: &&Section| section.lines.iter().map(|(_, text)| text.len() + 3).sum::<usize>();
        let sections = || self.draft.sections.iter();
        if sections().map(|section| bytes(&section)).sum::<usize>() > MAX_CONTRACT_BYTES
            && let Some(longest) = sections().max_by_key(bytes)
        {
            let what = format!("is the longest field of a contract that exceeds {MAX_CONTRACT_BYTES} bytes");
            self.add_problem("too-long", longest.field, longest.line, &what);
        }
    }

    fn check_fields(&mut self, required: RequiredFields) {
        let draft = self.draft;
        for section in draft.sections.iter().filter(|section| draft.line_of(section.field) != Some(section.line)) {
            self.add_problem("duplicate-field", section.field, section.line, "is given twice");
        }
        // Missing fields are reported together, at the field that the first should follow.
        let (mut line, mut missing) = (draft.sections.first().map_or(1, |section| section.line), Vec::new());
        for (field, _) in Field::ALL {
            let is_required = match required {
                RequiredFields::All => !matches!(field, Field::Phase | Field::Budget),
                RequiredFields::Goal => field == Field::Goal,
            };
            line = draft.line_of(field).unwrap_or(line);
            let lines = draft.lines(field);
            if draft.section(field).is_none() {
                missing.extend(is_required.then_some((field, line)));
            } else if let Some(&(line, _)) = lines.iter().find(|(_, text)| is_placeholder(without_bullet(text))) {
                self.add_problem("placeholder", field, line, "still holds a placeholder");
            } else if is_required && !may_be_none(field) && lines.iter().all(|(_, text)| says_none(text)) {
                let rule = if is_exclusion(field) { "negative-space" } else { "empty-field" };
                self.add_problem(rule, field, line, "must say something");
            } else if field == Field::Phase && draft.phase().is_none() {
                self.add_problem("bad-phase", field, line, "must be discovery, implementation or validation");
            }
        }
        if let Some(&(_, line)) = missing.first() {
            let fields: Vec<_> = missing.iter().map(|&(field, _)| field).collect();
            let rule = if fields.iter().all(|&field| is_exclusion(field)) { "negative-space" } else { "missing-field" };
            self.problems.push(Problem { rule, line: Some(line), message: missing_message(&fields) });
        }
    }

    fn regions(&mut self, field: Field) -> Vec<Region> {
        let mut all = Vec::new();
        for &(line, text) in self.draft.lines(field) {
            for entry in &if field == Field::MustNot { bans(text) } else { entries(text) } {
                match usable_regions(field, entry) {
                    Ok(regions) if all.len() + regions.len() <= MAX_REGIONS => all.extend(regions),
                    Ok(_) => {
                        self.add_problem(
                            "too-long",
                            field,
                            line,
                            &format!("has over {MAX_REGIONS} paths; name folders or globs"),
                        );
                        return all;
                    }
                    Err(why) => self.add_problem(
                        "bad-path",
                        field,
                        line,
                        &format!("has \"{}\", {why}", clipped(entry.text, MAX_NAME_BYTES)),
                    ),
                }
            }
        }
        all
    }

    fn check_ownership(&mut self, contract: &Contract) {
        let line = |field| self.draft.line_of(field).unwrap_or(1);
        let (own, must_not) = (line(Field::Own), line(Field::MustNot));
        match (contract.phase, contract.own.is_empty()) {
            (Phase::Implementation, true) if self.problems.is_empty() && self.draft.section(Field::Own).is_some() => {
                self.add_problem("empty-field", Field::Own, own, "must name the files that an implementation writes");
            }
            (Phase::Discovery | Phase::Validation, false) => {
                self.add_problem(
                    "read-only-owns",
                    Field::Own,
                    own,
                    &format!("must be \"none\", since {} writes nothing", contract.phase.name()),
                );
            }
            _ => {}
        }
        if let Some(owned) = contract.own.iter().find(|owned| contract.forbidden.iter().any(|ban| ban.covers(owned))) {
            self.add_problem(
                "contradiction",
                Field::MustNot,
                must_not,
                &format!("forbids all of {}, which OWN grants", owned.path),
            );
        }
    }
}

/// OWN grants write access, so its entries must be unambiguous paths.
fn usable_regions(field: Field, entry: &Entry) -> Result<Vec<Region>, &'static str> {
    let regions = entry.regions().ok_or("which is too long or stands for too many paths")?;
    match field {
        Field::Own if !entry.is_only_paths() => Err("which is not a path; put a path with spaces in backticks"),
        Field::Own if regions.iter().any(|region| region.path.split('/').next() == Some("..")) => {
            Err("which leaves the project")
        }
        _ => Ok(regions),
    }
}

fn is_exclusion(field: Field) -> bool {
    matches!(field, Field::OutOfScope | Field::MustNot)
}

fn may_be_none(field: Field) -> bool {
    matches!(field, Field::Own | Field::MayRead | Field::Reference | Field::MustPreserve)
}

fn missing_message(fields: &[Field]) -> String {
    let names =
        |fields: &mut dyn Iterator<Item = &Field>| fields.map(|field| field.name()).collect::<Vec<_>>().join(", ");
    let mut message =
        format!("{} {} missing.", names(&mut fields.iter()), if fields.len() == 1 { "is" } else { "are" });
    let optional = names(&mut fields.iter().filter(|&&field| may_be_none(field)));
    if !optional.is_empty() {
        message += &format!(" Write \"none\" for {optional} if there is nothing to say.");
    }
    if !fields.contains(&Field::Goal) {
        message += " With the setting contracts.fields = \"goal\", only GOAL is required.";
    }
    message
}

fn is_placeholder(text: &str) -> bool {
    (text.starts_with('<') && text.ends_with('>')) || text == "TODO" || text == "TBD"
}
