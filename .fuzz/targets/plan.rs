//! A block in which a regex matches is nominated. An input is a pattern, a line feed, and bytes that steer the making
//! of a text.
#![no_main]

/// The index's own files, since it exports no way to try a plan without a folder on disk.
#[allow(dead_code)]
#[path = "../../crates/index/src"]
mod index {
    pub mod grams;
    pub mod plan;
    pub mod signatures;
}

use ambit_fuzz::{Growth, heading_and_body};
use bstr::ByteSlice;
use index::{grams, plan, signatures};
use regex_automata::nfa::thompson::{self, pikevm::PikeVM};
use regex_syntax::hir::{Class, Hir, HirKind};
use std::collections::BTreeSet;

const LONGEST_TEXT: usize = 300;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (pattern, choices) = heading_and_body(input);
    let pattern = Growth::of(input, 4096).apply(pattern);
    let mut parser = regex_syntax::ParserBuilder::new().utf8(false).multi_line(true).build();
    let Ok(regex) = parser.parse(&pattern.to_str_lossy()) else { return };
    let plan = plan::Plan::of(&regex);
    if plan == plan::Plan::EVERYTHING {
        return;
    }
    let limits = thompson::Config::new().utf8(false).nfa_size_limit(Some(100_000));
    let Ok(automaton) = thompson::Compiler::new().configure(limits).build_from_hir(&regex) else { return };
    let engine = PikeVM::new_from_nfa(automaton).unwrap();

    let mut text = Vec::new();
    write_sample(&regex, &mut choices.iter().map(|choice| u32::from(*choice)).take(LONGEST_TEXT), &mut text);
    text.extend(choices.iter().take(20));
    let mut store = signatures::Signatures::new(usize::MAX);
    let slot = store.insert(&grams::Signature::of(&text)).unwrap();
    for found in engine.find_iter(&mut engine.create_cache(), &text).take(3) {
        // In a signature, a chance collision could hide a plan that asks too much.
        let exact: BTreeSet<_> = grams::Gram::all_in(&text[found.range()]).collect();
        let admitted = plan.narrow(1, &|gram| u64::from(exact.contains(&gram)));
        assert_eq!(admitted, 1, "the plan rules out the match {:?}", text[found.range()].as_bstr());
        assert!(store.nominate(&plan).contains(slot), "a block with a match is not nominated");
    }
});

/// Text that is likely to match. Whether it does is for the regex engine to say.
fn write_sample(regex: &Hir, choices: &mut dyn Iterator<Item = u32>, text: &mut Vec<u8>) {
    let mut below = |count: u32| choices.next().unwrap_or(0) % count;
    match regex.kind() {
        _ if text.len() > LONGEST_TEXT => {}
        HirKind::Literal(literal) => text.extend(&literal.0),
        HirKind::Class(Class::Unicode(class)) if !class.ranges().is_empty() => {
            let range = class.ranges()[below(class.ranges().len() as u32) as usize];
            let character = (range.start()..=range.end()).nth(below(range.len() as u32) as usize);
            text.extend(character.unwrap_or(range.end()).to_string().bytes());
        }
        HirKind::Class(Class::Bytes(class)) if !class.ranges().is_empty() => {
            let range = class.ranges()[below(class.ranges().len() as u32) as usize];
            text.push(range.start() + below(range.len() as u32) as u8);
        }
        HirKind::Capture(capture) => write_sample(&capture.sub, choices, text),
        HirKind::Repetition(repetition) => {
            for _ in 0..repetition.min.saturating_add(below(4)).min(repetition.max.unwrap_or(u32::MAX)) {
                let before = text.len();
                write_sample(&repetition.sub, choices, text);
                if text.len() == before {
                    break;
                }
            }
        }
        HirKind::Concat(parts) => parts.iter().for_each(|part| write_sample(part, choices, text)),
        HirKind::Alternation(branches) => write_sample(&branches[below(branches.len() as u32) as usize], choices, text),
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(_) => {}
    }
}
