//! Splits SQL into tokens, leaving out comments and the content of strings.

/// Databases disagree on where a comment or a string ends.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// Oracle and SQLite.
    Plain,
    MySql,
    Postgres,
    SqlServer,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Token<'a> {
    Word(&'a str),
    /// A quoted name, without its quotes.
    Name(&'a str),
    Text,
    Sign(char),
}

#[derive(Clone)]
pub struct Tokens<'a> {
    rest: &'a str,
    dialect: Dialect,
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.skip_comments();
        let first = self.rest.chars().next()?;
        let (is_mysql, is_postgres) = (self.dialect == Dialect::MySql, self.dialect == Dialect::Postgres);
        Some(match first {
            '\'' => {
                self.quoted(b'\'', is_mysql);
                Token::Text
            }
            'e' | 'E' if is_postgres && self.rest[1..].starts_with('\'') => {
                self.take_bytes(1);
                self.quoted(b'\'', true);
                Token::Text
            }
            '"' => Token::Name(self.quoted(b'"', is_mysql)),
            '`' if !is_postgres => Token::Name(self.quoted(b'`', false)),
            '[' if !is_postgres && !is_mysql => Token::Name(self.quoted(b']', false)),
            '$' if is_postgres && self.skip_dollar_quoted() => Token::Text,
            // `SELECT 1DELETE` is two statements to some servers, so a number ends with its digits.
            '0'..='9' => Token::Word(self.take_while(|c| c.is_ascii_digit())),
            _ if is_in_word(first) => Token::Word(self.take_while(is_in_word)),
            _ => {
                self.take_bytes(first.len_utf8());
                Token::Sign(first)
            }
        })
    }
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '@' | '$')
}

impl<'a> Tokens<'a> {
    pub fn new(sql: &'a str, dialect: Dialect) -> Self {
        Self { rest: sql, dialect }
    }

    fn take_bytes(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at_checked(length).unwrap_or((self.rest, ""));
        self.rest = rest;
        taken
    }

    fn take_while(&mut self, predicate: impl Fn(char) -> bool) -> &'a str {
        self.take_bytes(self.rest.find(|c| !predicate(c)).unwrap_or(self.rest.len()))
    }

    fn skip_comments(&mut self) {
        let is_mysql = self.dialect == Dialect::MySql;
        loop {
            self.take_while(|c| c.is_whitespace() || c == '\u{feff}');
            match self.rest.as_bytes() {
                // MySQL reads `--` without a space as two minus signs, and it runs the code inside `/*! */`.
                [b'-', b'-', b'0'..=b'9' | b'(' | b'@', ..] if is_mysql => return,
                [b'/', b'*', b'!', ..] | [b'/', b'*', b'M', b'!', ..] if is_mysql => {
                    self.take_while(|c| c != '!');
                    self.take_while(|c| c == '!' || c.is_ascii_digit());
                }
                [b'#', ..] if is_mysql => drop(self.take_while(|c| c != '\n')),
                [b'-', b'-', ..] => drop(self.take_while(|c| c != '\n' && (is_mysql || c != '\r'))),
                [b'/', b'*', ..] => self.skip_block_comment(),
                _ => return,
            }
        }
    }

    fn skip_block_comment(&mut self) {
        let nests = matches!(self.dialect, Dialect::Postgres | Dialect::SqlServer);
        let (mut at, mut depth) = (2, 1);
        while let Some(pair) = self.rest.as_bytes().get(at..at + 2).filter(|_| depth > 0) {
            (at, depth) = match pair {
                b"*/" => (at + 2, depth - 1),
                b"/*" if nests => (at + 2, depth + 1),
                _ => (at + 1, depth),
            };
        }
        self.take_bytes(if depth == 0 { at } else { self.rest.len() });
    }

    /// Consumes the opening quote and everything up to `close`. A doubled `close` is an escaped one.
    fn quoted(&mut self, close: u8, has_escapes: bool) -> &'a str {
        let (bytes, mut at) = (self.rest.as_bytes(), 1);
        while let Some(&byte) = bytes.get(at) {
            if byte == close && bytes.get(at + 1) != Some(&close) {
                break;
            }
            at += if byte == close || has_escapes && byte == b'\\' { 2 } else { 1 };
        }
        self.take_bytes(at + 1).get(1..at).unwrap_or_default()
    }

    /// Skips `$tag$ … $tag$`, if that is what starts here.
    fn skip_dollar_quoted(&mut self) -> bool {
        let after_tag = self.rest[1..].trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
        let Some(body) = after_tag.strip_prefix('$') else { return false };
        let mark = &self.rest[..self.rest.len() - body.len()];
        self.rest = body.split_once(mark).map_or("", |(_, rest)| rest);
        true
    }
}
