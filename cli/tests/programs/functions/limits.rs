//! No script can take the machine, or end compose without a message.

use super::*;

/// The error for a script, whose trouble is on its third line.
fn error(script: &str, seconds: u32) -> String {
    let tree =
        Tree::new(&[("composition.yaml", &composition("- function: {starlark: fn.star}\n")), ("fn.star", script)]);
    let error = tree.run(&format!("build --starlark-timeout {seconds}")).failure();
    assert!(error.contains("fn.star:3"), "{error}");
    error
}

#[test]
fn a_builtin_that_never_returns_is_stopped() {
    let doubled = "a, b = (), ()\nfor _ in range(99): a, b = (a, a), (b, b)\n";
    for script in [format!("{doubled}a == b"), "\n\nall(range(1, 2000000000))".to_owned()] {
        assert!(error(&script, 2).contains("the script takes more than 2s"));
    }
}

#[test]
fn a_builtin_that_fills_the_memory_is_stopped() {
    for script in ["a = 'x' * 1000000\n\n''.join([a] * 100000)", "a = 'x' * 1000000\nfor _ in range(99):\n    a += a"] {
        assert!(error(script, 600).contains("the script needs more than 512 MB"));
    }
}

#[test]
fn deep_values_and_deep_source_do_not_overflow_the_stack() {
    let nested = format!("\n\nfail(len({}{}))", "[".repeat(3000), "]".repeat(3000));
    assert!(error(&nested, 600).contains("fail: 1"));
    let deep = "a = []\nfor _ in range(50000): a = [a]\nfail(len(str(a)))";
    assert!(error(deep, 600).contains("fail: 100002"));
}
