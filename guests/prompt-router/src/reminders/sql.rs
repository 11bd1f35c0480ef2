//! Finds the statements that can change a database.

use super::sql_tokens::{Dialect, Token, Tokens};

/// Reserved words that count in any position, such as in a CTE, a block, or a batch without semicolons.
const ANYWHERE: [&str; 12] = [
    "INSERT", "UPDATE", "DELETE", "MERGE", "DROP", "ALTER", "CREATE", "TRUNCATE", "GRANT", "REVOKE", "EXEC", "EXECUTE",
];

/// Words that count only at the start of a statement, since they also name columns and functions.
const AT_START: [&str; 16] = [
    "REPLACE", "UPSERT", "RENAME", "CALL", "DO", "COPY", "LOAD", "COMMENT", "REFRESH", "VACUUM", "REINDEX", "ATTACH",
    "RESTORE", "DENY", "PREPARE", "PURGE",
];

/// Returns the verb of the first mutation that does not start with an entry of `allowed`. The server's
/// dialect is unknown, so a statement counts if it is a mutation in any dialect.
pub fn first_mutation(sql: &str, allowed: &[String]) -> Option<&'static str> {
    let dialects = [Dialect::Plain, Dialect::MySql, Dialect::Postgres, Dialect::SqlServer];
    dialects.into_iter().find_map(|dialect| scan(Tokens::new(sql, dialect), allowed))
}

fn scan(mut tokens: Tokens, allowed: &[String]) -> Option<&'static str> {
    let mut previous = Token::Sign(';');
    // A plain `EXPLAIN` does not run its statement. An `INTO` after `SELECT` creates a table or a file.
    let (mut only_explains, mut selects) = (false, false);
    loop {
        let here = tokens.clone();
        let token = tokens.next()?;
        let starts = previous == Token::Sign(';');
        only_explains = if starts { is(token, "EXPLAIN") } else { only_explains };
        only_explains &= !is(token, "ANALYZE") && !is(token, "ANALYSE");
        let listed = |verbs: &[&'static str]| verbs.iter().copied().find(|verb| is(token, verb));
        let verb = listed(&ANYWHERE)
            .or_else(|| listed(&AT_START).filter(|_| starts))
            .or_else(|| (selects && is(token, "INTO")).then_some("SELECT INTO"));
        selects = is(token, "SELECT") || selects && verb.is_none() && !starts;
        if let Some(verb) = verb
            && !only_explains
            && is_command(verb, previous, tokens.clone().next())
            && !allowed.iter().any(|prefix| starts_with_tokens(here.clone(), prefix))
        {
            return Some(verb);
        }
        previous = token;
    }
}

fn is(token: Token, keyword: &str) -> bool {
    matches!(token, Token::Word(word) if word.eq_ignore_ascii_case(keyword))
}

/// Distinguishes `DELETE FROM t` from `t.delete`, `truncate(x, 2)`, `FOR UPDATE` and `SHOW CREATE TABLE`.
fn is_command(verb: &str, previous: Token, next: Option<Token>) -> bool {
    let is_clause = match verb {
        "UPDATE" => ["FOR", "KEY", "DO"].iter().any(|keyword| is(previous, keyword)),
        _ => is(previous, "SHOW"),
    };
    let has_object = match next {
        Some(Token::Word(word)) => verb != "SELECT INTO" || !word.starts_with('@'),
        Some(Token::Name(_) | Token::Text | Token::Sign('#')) => true,
        Some(Token::Sign('(')) => matches!(verb, "EXEC" | "EXECUTE" | "COPY" | "UPDATE" | "DELETE"),
        Some(Token::Sign(_)) | None => false,
    };
    has_object && !is_clause && previous != Token::Sign('.')
}

/// Compares whole tokens, so that allowing the table `log` allows neither `log_old` nor the schema `log`.
fn starts_with_tokens(mut statement: Tokens, prefix: &str) -> bool {
    let same = |wanted| match (wanted, statement.next()) {
        (Token::Word(a) | Token::Name(a), Some(Token::Word(b) | Token::Name(b))) => a.eq_ignore_ascii_case(b),
        (_, found) => found == Some(wanted),
    };
    let mut wanted = Tokens::new(prefix, Dialect::Plain).peekable();
    wanted.peek().is_some() && wanted.all(same) && statement.next() != Some(Token::Sign('.'))
}

#[cfg(test)]
mod tests {
    use super::first_mutation;

    #[test]
    fn mutations_are_found_in_any_position() {
        for (sql, verb) in [
            ("delete from t", "DELETE"),
            ("/* only reading */ -- honest\n UPDATE t SET a = 1", "UPDATE"),
            ("SELECT 1; DROP TABLE t", "DROP"),
            ("SELECT 1 TRUNCATE TABLE t", "TRUNCATE"),
            ("SELECT 'it''s'; INSERT INTO t VALUES (1)", "INSERT"),
            (r"SELECT 'C:\'; DELETE FROM t; --'", "DELETE"),
            (r"SELECT 'a\''; DELETE FROM t", "DELETE"),
            ("WITH gone AS (DELETE FROM t RETURNING *) SELECT * FROM gone", "DELETE"),
            ("WITH c AS (SELECT 1) UPDATE \"t\" SET a = 1", "UPDATE"),
            ("EXPLAIN (ANALYZE) DELETE FROM t", "DELETE"),
            ("EXPLAIN SELECT 1; ALTER TABLE t ADD c int", "ALTER"),
            ("/*!50000 DROP TABLE t */", "DROP"),
            ("/* /* */ ' */ DROP TABLE t", "DROP"),
            ("SELECT $$'$$; DROP TABLE t", "DROP"),
            ("SELECT * INTO backup FROM t", "SELECT INTO"),
            ("REPLACE INTO t VALUES (1)", "REPLACE"),
            ("EXEC('DROP TABLE t')", "EXEC"),
            ("DO $$ BEGIN PERFORM wipe(); END $$", "DO"),
            ("SET NOCOUNT ON DELETE/**/FROM t", "DELETE"),
        ] {
            assert_eq!(first_mutation(sql, &[]), Some(verb), "{sql}");
        }
    }

    #[test]
    fn read_only_statements_are_not_mutations() {
        for sql in [
            "SELECT updated_at, is_deleted, comment FROM t WHERE note = 'DROP TABLE t; delete from u'",
            "-- delete from t\nSELECT 1 /* update t set a = 1 */",
            "SELECT \"delete\", [update], `drop` FROM t",
            "SELECT replace(a, 'x', 'y'), truncate(b, 2), t.update FROM t FOR UPDATE NOWAIT",
            "WITH recent AS (SELECT * FROM t) SELECT count(*) INTO @n FROM recent",
            "SHOW CREATE TABLE t",
            "EXPLAIN DELETE FROM t",
            "SELECT 'never closed",
            "",
        ] {
            assert_eq!(first_mutation(sql, &[]), None, "{sql}");
        }
    }

    #[test]
    fn the_allowlist_covers_one_statement_and_whole_names() {
        let allowed = ["insert into log".to_owned(), " ".to_owned()];
        assert_eq!(first_mutation("INSERT  INTO \"log\" (a) SELECT a FROM t", &allowed), None);
        assert_eq!(first_mutation("INSERT INTO log VALUES (1); DELETE FROM log", &allowed), Some("DELETE"));
        assert_eq!(first_mutation("INSERT INTO log_old VALUES (1)", &allowed), Some("INSERT"));
        assert_eq!(first_mutation("INSERT INTO log.users VALUES (1)", &allowed), Some("INSERT"));
    }
}
