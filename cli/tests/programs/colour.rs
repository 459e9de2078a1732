//! Results have colour where it is wanted. The cases show that they have none in a pipe.

use crate::common::{Run, Tree};

#[test]
fn a_difference_is_red_and_green_unless_colour_is_refused() {
    let account =
        |level: u8| format!("{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: a}}, level: {level}}}");
    let tree = Tree::new(&[("old.yaml", &account(1)), ("new.yaml", &account(2))]);
    let mut command = tree.compose();
    command.args(["diff", "old.yaml", "new.yaml"]).env("CLICOLOR_FORCE", "1");
    let shown = Run::of(&mut command).stdout;
    assert!(shown.contains("\x1b[31m-   1\x1b[0m\n\x1b[32m+   2\x1b[0m\n"), "{shown:?}");
    assert!(Run::of(command.env("NO_COLOR", "1")).stdout.contains("\n-   1\n+   2\n"));
}
