//! Graphviz reads what `graph --dot` prints.

use crate::common::{Run, Tree, program};

#[test]
fn graphviz_shows_an_awkward_name_as_it_is() {
    let Some(dot) = program("dot") else { return };
    let name = r#"a"] -> <b> &amp; \N \"#;
    let composition =
        format!("{{apiVersion: compose/v1, kind: Composition, steps: [{{name: '{name}', namespace: a}}]}}");
    let tree = Tree::new(&[("composition.yaml", &composition)]);
    tree.write("graph.dot", tree.run("graph --dot").success());
    let picture = Run::of(tree.command(dot).args(["-Tsvg", "graph.dot"])).success();
    assert!(picture.contains(r">a&quot;] &#45;&gt; &lt;b&gt; &amp;amp; \N \</text>"), "{picture}");
    assert_eq!(picture.matches(r#"class="node""#).count(), 1);
}
