//! Compares the lazy reader with a full parser, and runs it on arbitrary bytes.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;
use subwarden_jsonl::{Damage, Json, Lines};

fn any_json() -> impl Strategy<Value = Value> {
    let text = "[a\"\\\\{}\\[\\],: é中\\n\\x01😀]{0,12}";
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<u64>().prop_map(Value::from),
        text.prop_map(Value::from)
    ];
    leaf.prop_recursive(4, 40, 5, |inner| {
        prop_oneof![prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from), any_object(inner)]
    })
}

fn any_object(inner: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    prop::collection::btree_map("[a-c]{1,2}", inner, 0..5).prop_map(|members| members.into_iter().collect())
}

fn rebuild(json: Json, like: &Value) -> Value {
    match like {
        Value::Object(members) => {
            let mut entries = json.entries();
            let mut rebuilt = serde_json::Map::new();
            while let Some((key, value)) = entries.next() {
                let key = str::from_utf8(key).unwrap();
                rebuilt.insert(key.into(), rebuild(json.get(key), &members[key]));
                let mut inner = value.entries();
                inner.nth(key.len() - 1);
                entries.resume_after(inner);
            }
            rebuilt.into()
        }
        Value::Array(items) => json.items().zip(items).map(|(item, like)| rebuild(item, like)).collect(),
        Value::String(_) => json.text().into(),
        Value::Number(_) => json.count().into(),
        Value::Bool(_) | Value::Null => json.exists().then_some(json.is_true()).into(),
    }
}

fn read(bytes: &[u8], piece: usize) -> (Vec<Value>, u64, Damage) {
    let (mut lines, mut records, mut dropped) = (Lines::default(), Vec::new(), 0);
    let mut take = |line: subwarden_jsonl::Line| {
        dropped += line.dropped;
        line.json
            .source()
            .and_then(|source| serde_json::from_slice(source).ok())
            .map(|record| records.push(record))
            .is_some()
    };
    bytes.chunks(piece).for_each(|piece| lines.feed(piece, &mut take));
    let damage = lines.finish(&mut take);
    (records, dropped, damage)
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

    #[test]
    fn it_reads_what_a_full_parser_reads(value in any_object(any_json())) {
        for text in [value.to_string(), format!("{value:#}")] {
            prop_assert_eq!(&rebuild(Json::new(text.as_bytes()), &value), &value);
        }
    }

    #[test]
    fn keys_that_differ_in_one_byte_are_told_apart(key in "[a-z]{1,30}", place in any::<prop::sample::Index>()) {
        let (mut other, place) = (key.clone(), place.index(key.len()));
        other.replace_range(place..=place, "_");
        let text = format!(r#"{{"{other}": 1, "{key}": 2}}"#);
        prop_assert_eq!(Json::new(text.as_bytes()).pick([&key, &other]).map(Json::count), [Some(2), Some(1)]);
    }

    #[test]
    fn a_count_that_is_too_large_is_absent(number in prop_oneof![(1_u128 << 64) - 20..(1 << 64) + 20, 0..1_u128 << 68]) {
        prop_assert_eq!(Json::new(format!("{number},").as_bytes()).count(), u64::try_from(number).ok());
    }

    #[test]
    fn pieces_may_end_anywhere_and_a_cut_loses_only_its_own_line(
        records in prop::collection::vec(any_object(any_json()), 1..5),
        piece in 1..40_usize,
        cut in any::<prop::sample::Index>(),
    ) {
        let text: String = records.iter().map(|record| format!("{record}\n")).collect();
        prop_assert_eq!(read(text.as_bytes(), piece), (records.clone(), 0, Damage::default()));

        let cut = cut.index(text.len());
        let whole = text.as_bytes()[..=cut].iter().filter(|&&byte| byte == b'\n').count();
        prop_assert_eq!(&read(&text.as_bytes()[..cut], piece).0[..], &records[..whole]);
    }

    #[test]
    fn broken_json_ends_every_walk(bytes in prop::collection::vec(prop::sample::select(&b"{}[]\",:\\ 1a\0\xff"[..]), 0..40)) {
        let json = Json::new(&bytes);
        prop_assert!(json.entries().map(|(_, value)| (value.text(), value.count(), value.items().count())).take(100).count() < 100);
    }
}

#[test]
fn a_line_too_long_to_hold_stays_json_wherever_its_strings_are_cut() {
    for shift in 0..12 {
        let text = "x".repeat(shift) + &r#"\u00e9\\\"y"#.repeat(200_000);
        let line = format!(r#"{{"a":"{text}","b":[7,"{text}"],"c":"kept"}}"#);
        let (records, dropped, damage) = read(line.as_bytes(), 100_000);
        assert_eq!((&records[0]["b"][0], &records[0]["c"], damage), (&7.into(), &"kept".into(), Damage::default()));
        assert!(dropped > 4_000_000);
    }
}

#[test]
fn a_long_line_is_truncated_even_if_it_arrives_in_one_piece() {
    let line = format!("{{\"a\":\"{}\"}}\n", "x".repeat(3 << 20));
    assert_eq!(read(line.as_bytes(), line.len()).1, read(line.as_bytes(), 100_000).1);
}

#[test]
fn a_record_after_a_torn_one_is_kept_and_a_part_of_the_torn_one_is_not() {
    let record = r#"{"b":{"c":"{"}}"#;
    for (line, kept) in [
        (format!(r#"{{"a":2{record}"#), true),
        (format!(r#"{{"a":"cut te{record}"#), true),
        (format!("\0\0{record}"), true),
        (format!(r#"{{"a": {record}"#), false),
        (format!(r#"{{"a":[1,{record}"#), false),
    ] {
        let (records, _, damage) = read(format!("{line}\n").as_bytes(), 7);
        assert_eq!(records, Vec::from_iter(kept.then(|| record.parse::<Value>().unwrap())), "{line}");
        assert_eq!(damage.unreadable, Some((1, 1)), "{line}");
    }
}

#[test]
fn a_control_character_in_an_array_does_not_stall_the_walk() {
    assert_eq!(Json::new(b"[1,\0\0 2]").items().take(100).filter_map(Json::count).collect::<Vec<_>>(), [1, 2]);
    assert!(Json::new(b"[\0]").items().nth(1).is_none());
}
