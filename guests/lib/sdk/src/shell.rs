//! Command lines for the shells that clients run hooks in.

use serde_json::Value;

use crate::{Failure, HookCommand};

impl HookCommand {
    /// The binary's path has a drive letter or names a network share.
    pub fn is_for_windows(&self) -> bool {
        !self.binary.starts_with('/') && !self.is_on_path()
    }

    /// The binary is a bare name. Such a command is shared between machines, so it must suit every platform.
    pub fn is_on_path(&self) -> bool {
        !self.binary.contains(['/', '\\'])
    }

    /// The command for a binary on `PATH`, which succeeds even where that is missing. It then prints `if_missing`,
    /// which must hold no apostrophe. `sh` and PowerShell 7 run both forms, and Windows PowerShell the silent one.
    pub fn portable(&self, if_missing: Option<&Value>) -> String {
        match if_missing {
            Some(reply) => format!("{} || echo '{reply}'", self.posix()),
            None => format!("{}; exit 0", self.posix()),
        }
    }

    /// The command for `sh` and `bash`.
    pub fn posix(&self) -> String {
        let words = std::iter::once(&self.binary).chain(&self.arguments);
        words.map(|word| posix_word(word)).collect::<Vec<_>>().join(" ")
    }

    /// The command for PowerShell, which takes curly quotes for straight ones.
    pub fn powershell(&self) -> String {
        let doubled = |c| std::iter::repeat_n(c, if "'‘’‚‛".contains(c) { 2 } else { 1 });
        format!("& '{}' {}", self.binary.chars().flat_map(doubled).collect::<String>(), self.arguments.join(" "))
    }

    /// The command for a client that may hand it to either `cmd.exe` or PowerShell.
    ///
    /// # Errors
    /// If the path holds a character that no quoting protects in both.
    pub fn cmd_or_powershell(&self) -> Result<String, Failure> {
        let Self { binary, arguments, .. } = self;
        if let Some(bad) = binary.chars().find(|&c| "%$`\"^&!;,=“”„".contains(c) || c.is_control()) {
            return Err(Failure::BadInput(format!(
                "{binary} holds {bad:?}, which cannot be quoted for both cmd.exe and PowerShell; move the binary to a plainer path"
            )));
        }
        let arguments = arguments.join(" ");
        if binary.chars().all(|c| c.is_alphanumeric() || r"\/:._-".contains(c)) {
            return Ok(format!("{binary} {arguments}"));
        }
        // PowerShell reads a leading quoted path as a string, and cmd.exe does not know its `&`.
        // `call` keeps cmd.exe from stripping the quotes.
        Ok(format!("cmd /d /c call \"{binary}\" {arguments}"))
    }
}

/// The binary that a command line of ours calls. None if the line is no single path before `hook`.
pub(crate) fn binary_in(line: &str) -> Option<String> {
    let (start, _) = line.rsplit_once(" hook --client ")?;
    if let Some(quoted) = start.strip_prefix("cmd /d /c call ") {
        return Some(quoted.trim_matches('"').to_owned());
    }
    let is_bare_windows_path = start.contains('\\') && !start.contains([' ', '\'', '"']);
    let [binary] = if is_bare_windows_path { vec![start.to_owned()] } else { shlex::split(start)? }.try_into().ok()?;
    Some(binary)
}

/// Quotes a word for a POSIX shell. No crate is used, because clients tie their trust to these exact bytes.
fn posix_word(word: &str) -> String {
    if !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c)) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}
