//! libFuzzer's entry point. `FUZZ_TARGET` picks the target, so that the engine is linked only once.

#![no_main]

use std::sync::LazyLock;

use compose_engine::fuzzing;
use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};

static TARGET: LazyLock<fn(&[u8])> = LazyLock::new(|| match std::env::var("FUZZ_TARGET").as_deref() {
    Ok("yaml") => compose_fuzz::yaml,
    Ok("edits") => compose_fuzz::edits,
    Ok("paths") => fuzzing::paths,
    Ok("selectors") => fuzzing::selectors,
    Ok("texts") => fuzzing::texts,
    Ok("patches") => fuzzing::patches,
    Ok("builds") => compose_fuzz::builds,
    other => panic!("FUZZ_TARGET names no target: {other:?}"),
});

fuzz_target!(|input: &[u8]| TARGET(input));

fuzz_mutator!(|buffer: &mut [u8], length: usize, most: usize, seed: u32| {
    match compose_fuzz::mutate(&buffer[..length], seed).filter(|new| new.len() <= most) {
        Some(new) => {
            buffer[..new.len()].copy_from_slice(new.as_bytes());
            new.len()
        }
        None => fuzzer_mutate(buffer, length, most),
    }
});
