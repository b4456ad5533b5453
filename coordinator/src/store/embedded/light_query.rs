//! Users' queries that are sure to end soon. They run on the database itself, which saves copying it.
//!
//! Nothing can interrupt them there, so only a small part of SQL counts: one pass over a few rows of one view.

use opposition_model::status::QueryResult;
use sqlx::{AssertSqlSafe, PgPool};

use crate::store::answer::answer;
use crate::store::error::Result;

const MOST_BYTES: usize = 500;
const MOST_ROWS: i64 = 100_000;
/// Without `.`, quoted names, comments and escapes, nothing can hide a call or a second relation.
const OPERATORS: &str = ",()*+-/=<>!:;";
/// Only these may stand before a bracket. No function among them can make a value much larger.
const BEFORE_A_BRACKET: &str = "abs avg coalesce count greatest least max min nullif sqrt stddev sum \
                                and by else filter having in not or select then when where";
/// They bring in further rows or regular expressions.
const NEVER: [&str; 3] = ["similar", "table", "values"];
/// What may follow the view, or the condition on its run.
const CLAUSES: [&str; 5] = ["where", "group", "order", "limit", ";"];

/// `None` unless the query is a light one.
pub(super) async fn answer_in_place(pool: &PgPool, sql: &str) -> Option<Result<QueryResult>> {
    let source = rows_read(sql)?;
    let count = format!("select count(*) from (select from {source} limit {}) as rows_read", MOST_ROWS + 1);
    let mut connection = pool.acquire().await.ok()?;
    let rows: i64 =
        sqlx::query_scalar(AssertSqlSafe(count)).persistent(false).fetch_one(&mut *connection).await.ok()?;
    if rows > MOST_ROWS { None } else { Some(answer(&mut connection, sql).await) }
}

/// All rows that a query may read, as in `game_pairs where run = 4`, if it does little with each.
fn rows_read(sql: &str) -> Option<String> {
    let sql = sql.to_ascii_lowercase();
    let tokens = tokens(&sql)?;
    let count = |word: &str| tokens.iter().filter(|token| **token == word).count();
    let is_call = |pair: &[&str]| {
        let is_name = pair[0].starts_with(is_of_a_word);
        pair[1] == "(" && is_name && !BEFORE_A_BRACKET.split_whitespace().any(|word| word == pair[0])
    };
    let is_one_select = tokens.first() == Some(&"select") && count("select") == 1 && count("from") == 1;
    if !is_one_select || NEVER.iter().any(|word| count(word) > 0) || tokens.windows(2).any(is_call) {
        return None;
    }
    let begins_a_clause = |rest: &[&str]| rest.first().is_none_or(|word| CLAUSES.contains(word));
    let from = tokens.iter().position(|&token| token == "from")?;
    let [view, rest @ ..] = &tokens[from + 1..] else { return None };
    if !view.starts_with(|c: char| c.is_ascii_lowercase()) || !begins_a_clause(rest) {
        return None;
    }
    match rest {
        ["where", "run", "=", run, rest @ ..]
            if run.parse::<u64>().is_ok() && count("or") == 0 && (begins_a_clause(rest) || rest[0] == "and") =>
        {
            Some(format!("{view} where run = {run}"))
        }
        _ => Some((*view).to_owned()),
    }
}

/// Words, numbers, strings and single operators. `None` if there is anything else.
fn tokens(sql: &str) -> Option<Vec<&str>> {
    // An exponent could make a number of 100,000 digits, even within a string.
    let has_exponent = sql.as_bytes().windows(2).any(|pair| matches!(pair, [b'0'..=b'9' | b'.', b'e']));
    if sql.len() > MOST_BYTES || has_exponent || ["--", "/*", "\\"].iter().any(|mark| sql.contains(mark)) {
        return None;
    }
    let mut tokens = Vec::new();
    let mut rest = sql.trim_ascii();
    while let Some(first) = rest.chars().next() {
        let end_of = |is_within: fn(char) -> bool| rest.find(|c| !is_within(c)).unwrap_or(rest.len());
        let length = match first {
            // SQL joins strings on successive lines, which could hide an exponent.
            '\'' if tokens.last().is_some_and(|last: &&str| last.starts_with('\'')) => return None,
            '\'' => rest[1..].find('\'')? + 2,
            '0'..='9' => end_of(|c| c.is_ascii_digit() || c == '.'),
            _ if is_of_a_word(first) => end_of(is_of_a_word),
            _ if OPERATORS.contains(first) => 1,
            _ => return None,
        };
        tokens.push(&rest[..length]);
        rest = rest[length..].trim_ascii();
    }
    Some(tokens)
}

fn is_of_a_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, seq::IndexedRandom};
    use rand_pcg::Pcg64;

    use super::*;

    #[test]
    fn a_light_query_names_the_rows_that_it_reads() {
        for (sql, rows) in [
            ("SELECT * FROM Run_Progress ORDER BY run DESC;", "run_progress"),
            ("select count(*)\nfrom game_pairs where run=12", "game_pairs where run = 12"),
            ("select worker, avg(score) / 2.5 from game_pairs where run = 1 group by 1", "game_pairs where run = 1"),
            ("select 1 from game_pairs where run = 1 and worker in ('é', 'from f(')", "game_pairs where run = 1"),
            ("select 1 from game_pairs where run = 1 and true or true", "game_pairs"),
            ("select 1 from game_pairs where run = 1 + pair", "game_pairs"),
            ("select 1 from game_pairs where run = 1 is not null", "game_pairs"),
        ] {
            assert_eq!(rows_read(sql).as_deref(), Some(rows), "{sql}");
        }
    }

    #[test]
    fn in_any_light_query_a_slow_call_is_within_a_string() {
        let pieces =
            ["pg_sleep(9)", "'", "'", "'é'", " ", "\n", ",", "(", ")", "-", "/", "*", "1", ".", "e", "pair", "\"", "$"];
        let (mut random, mut quoted_calls) = (Pcg64::seed_from_u64(1), 0);
        for _ in 0..20_000 {
            let soup: String = (0..random.random_range(0..8)).map(|_| *pieces.choose(&mut random).unwrap()).collect();
            let Some(rows) = rows_read(&format!("select {soup} from game_pairs")) else { continue };
            assert_eq!(rows, "game_pairs", "{soup}");
            assert!(soup.split('\'').step_by(2).all(|unquoted| !unquoted.contains("pg_sleep")), "{soup}");
            quoted_calls += usize::from(soup.contains("pg_sleep"));
        }
        assert!(quoted_calls > 10);
    }

    #[test]
    fn whatever_might_take_long_is_not_light() {
        for sql in [
            "",
            "select 1",
            "select 1 from",
            "select pg_sleep(100) from game_pairs",
            "select pg_sleep /**/ (100) from game_pairs",
            "select \"pg_sleep\"(100) from game_pairs",
            "select (100.0::float8).pg_sleep from game_pairs",
            "select 'a'::char(9999999) from game_pairs",
            "select 1.0 * '1e99999' * pair from game_pairs",
            "select 1.0 * '1'\n'e99999' * pair from game_pairs",
            "select e'\\'', pg_sleep(100), '' from game_pairs",
            "select $$'$$, pg_sleep(100), $$'$$ from game_pairs",
            "select 1 -- '\n, pg_sleep(100) -- '\nfrom game_pairs",
            "select 1 from game_pairs, game_pairs b",
            "select 1 from game_pairs natural join population",
            "select 1 from private.pairs",
            "select 1 from generate_series(1, 9999999999)",
            "select 1 from game_pairs where pair in (select 1)",
            "select * from game_pairs where run = 1 union table game_pairs",
            "select 1 from game_pairs where opening ~ '(a*)*b'",
            "select sum(pair) over (order by pair) from game_pairs",
            "select 1 from game_pairs group by cube (run, pair)",
            "with recursive r as (select 1) select 1 from r",
        ] {
            assert_eq!(rows_read(sql), None, "{sql}");
        }
    }
}
