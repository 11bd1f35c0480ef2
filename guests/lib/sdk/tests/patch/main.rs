//! The invariants of `patch::changes`, on texts that are rich in headers.

mod invariants;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const LINES: &str = r"(([ +\t]?\*\*\* (Add File|Update File|Delete File|Move to): )?[a-cé:/ +\r]{0,6}\n{1,2}){0,12}";

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

    #[test]
    fn it_reports_the_files_that_a_patch_names_and_no_others(text in LINES) {
        invariants::check(&text);
    }
}
