//! Putting one version of a component in another's place: checking it, showing it, and saving it.

use std::io::Write;

use anyhow::{Context, Result, ensure};
use semver::Version;
use subwarden_config::project_files::digest;
use subwarden_runtime::inspection::Inspection;
use subwarden_runtime::lock::Pin;
use subwarden_runtime::{Component, Host, project};
use subwarden_store::Trust;

use super::leftovers;
use super::lock_editor::LockEditor;
use super::offer::{Changes, Offer};
use super::review::{self, Diff};
use crate::commands::{Status, ask};

/// One version of a component that is about to take another's place, or none's.
pub struct Replacement<'h> {
    host: &'h Host,
    lock: LockEditor<'h>,
    /// None if there was no entry, or its component no longer loads.
    pub old: Option<Component>,
    pub new: Component,
    pub inspection: Inspection,
}

impl<'h> Replacement<'h> {
    pub fn of(
        host: &'h Host,
        lock: LockEditor<'h>,
        offer: Offer,
        changes: &Changes,
        review: fn(&Host, &Component) -> Result<Inspection>,
    ) -> Result<Self> {
        let pin = lock.pin_of(offer.name());
        let old = pin.and_then(|pin| lock.load(pin).ok());
        let new = offer.narrow(host, pin, old.as_ref(), changes)?;
        let inspection = review(host, &new)?;
        ensure!(inspection.refusals.is_empty(), "{}", inspection.refusals.join("; "));
        if lock.project.is_some() {
            project::check_fits_a_project(&new, &host.registry)?;
            let others = lock.lock.pins.iter().filter_map(|pin| lock.load(pin).ok());
            others
                .filter(|other| other.name() != new.name())
                .try_for_each(|other| new.manifest.check_compatible_with(&other.manifest))?;
        }
        Ok(Self { host, lock, old, new, inspection })
    }

    /// An update keeps its publisher. One that nobody named must also be a later version.
    pub fn check_succession(&self, installed: &Pin, follows_tag: bool) -> Result<()> {
        let signer = self.old.as_ref().and_then(|old| self.host.registry.publishers.signer_of(old));
        let is_repair = installed.sha256 == self.inspection.sha256 && self.inspection.publisher.is_some();
        if installed.signature.is_some() && !is_repair {
            let signer = signer.context("the signer of the installed version cannot be checked; use `plugin add`")?;
            ensure!(
                signer.key.has_signed(&self.new),
                "{} signed the installed version and not this one; to change publishers, use `plugin add`",
                signer.name
            );
        }
        if let Some(old) =
            self.old.as_ref().filter(|old| follows_tag && old.source.digest() != self.new.source.digest())
        {
            let (before, now) = (&old.manifest.version, &self.new.manifest.version);
            let is_later = Version::parse(before).and_then(|before| Ok(Version::parse(now)? > before));
            ensure!(
                is_later.unwrap_or(before != now),
                "the tag has moved to other bytes of version {now}, which is not later than {before}; \
                 to take them anyway, name the address after the component"
            );
        }
        Ok(())
    }

    /// What it replaces for this user, which may be a built-in component.
    fn replaced(&self) -> Option<&Component> {
        self.old.as_ref().or_else(|| self.host.registry.named(self.new.name()).filter(|_| self.lock.project.is_none()))
    }

    pub fn show(&self) -> Result<()> {
        let (mut out, inspection) = (anstream::stdout().lock(), &self.inspection);
        review::print_identity(&mut out, inspection)?;
        review::print_request(&mut out, inspection)?;
        if let Some(old) = self.replaced() {
            review::print_diff(
                &mut out,
                &Diff::between(&Inspection::of(old, &self.host.registry)?, inspection),
                inspection,
            )?;
            let kind = if old.pin.is_some() { "installed" } else { "built-in" };
            writeln!(out, "It takes the place of the {kind} {}.", old.name())?;
        }
        Ok(())
    }

    /// `--yes` may be in a script that nobody watches, so it does not cover a wider grant.
    pub fn check_not_wider(&self, applies: bool) -> Result<()> {
        let [before, now] = [self.lock.pin_of(self.new.name()), self.new.pin.as_ref()]
            .map(|pin| pin.map(|it| (&it.sha256, &it.withheld)));
        if !applies || before == now {
            return Ok(());
        }
        let unreadable =
            "nothing was changed: the installed version cannot be read to compare grants; add --allow-wider";
        let earlier = Inspection::of(self.old.as_ref().context(unreadable)?, &self.host.registry)?;
        let wider = self.inspection.reviewed().beyond(&earlier.reviewed());
        ensure!(
            wider.is_empty(),
            "nothing was changed, since this version asks for more ({}); use --withhold NAME, or --allow-wider",
            wider.join(", ")
        );
        Ok(())
    }

    pub fn apply(self, is_agreed: bool, done: &str) -> Result<Status> {
        let mut out = anstream::stdout().lock();
        if !is_agreed && !ask(&mut out)? {
            writeln!(out, "Nothing was changed.")?;
            return Ok(Status::Findings);
        }
        let section = self.replaced().and_then(|old| Some(old.manifest.settings.as_ref()?.section.clone()));
        let Self { host, mut lock, new, inspection, .. } = self;
        host.sandbox.load(&new.source).with_context(|| format!("{} cannot be compiled", new.name()))?;
        lock.keep_copy(&new)?;
        lock.set_pin(new.name(), new.pin.as_ref());
        let advice = save(host, lock, new.name(), Some(&inspection), section.as_deref())?;
        writeln!(out, "{done} {}. {advice}", new.name())?;
        Ok(Status::Fine)
    }
}

/// Saves the lock, and says what follows. `section` holds the settings of the component that was there before.
pub fn save(
    host: &Host,
    lock: LockEditor,
    name: &str,
    now: Option<&Inspection>,
    section: Option<&str>,
) -> Result<&'static str> {
    let (project, had_pins) = (lock.project.clone(), !lock.lock.pins.is_empty());
    let (before, after) = lock.save()?;
    let Some(project) = project else {
        section.into_iter().try_for_each(|section| leftovers::remove_unread_settings(host, section))?;
        return Ok("It applies from the next hook call.");
    };
    // Whoever makes the change has reviewed it, but not necessarily the rest of the file.
    let (storage, repository) = (host.storage(), project::repository(&project));
    let with_change = |mut trust: Trust| {
        let reviewed = &mut trust.reviewed.get_or_insert_default().components;
        reviewed.remove(name);
        reviewed.extend(now.map(|inspection| (name.to_owned(), inspection.reviewed())));
        trust
    };
    let (trust, shared) = (storage.trust_in(&project)?, storage.trust_in(&repository)?);
    if !had_pins || trust.components == before.map(digest) {
        storage.set_trust(&project, Trust { components: Some(digest(after)), ..with_change(trust) })?;
    }
    if !shared.publishers.is_empty() {
        storage.set_trust(&repository, with_change(shared))?;
    }
    Ok(match host.within(&project).is_some_and(|it| it.registry.problems.len() == host.registry.problems.len()) {
        true => {
            "It applies to you from the next hook call. Commit .subwarden, and your team can accept it with: subwarden trust"
        }
        false => "Commit .subwarden. To use it yourself, run: subwarden trust",
    })
}
