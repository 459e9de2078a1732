//! The engine's modules depend on one another only in the order that `docs/architecture.md` gives.

use std::fs;
use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

fn listed_modules(engine: &Path) -> Vec<String> {
    let page = fs::read_to_string(engine.join("../docs/architecture.md")).unwrap();
    let section = page.split("\n## ").find(|section| section.starts_with("The engine\n")).unwrap();
    let first_cells = section.lines().filter_map(|line| line.split('|').nth(1));
    first_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).map(str::to_owned).collect()
}

#[test]
fn a_module_uses_only_those_listed_before_it() {
    let engine = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (source, listed) = (engine.join("src"), listed_modules(engine));
    for module in &listed {
        assert!(source.join(format!("{module}.rs")).is_file(), "`{module}` is listed, but is no module");
    }
    let rank = |module: &str| listed.iter().position(|it| it == module).unwrap_or_else(|| panic!("list `{module}`"));
    let path_to_module = Regex::new(r"\bcrate::([a-z_]+)").unwrap();
    for file in WalkDir::new(&source).into_iter().map(|entry| entry.unwrap().into_path()) {
        if file.extension().is_none_or(|extension| extension != "rs") || file.ends_with("lib.rs") {
            continue;
        }
        let top = file.strip_prefix(&source).unwrap().iter().next().unwrap().to_str().unwrap();
        let own = rank(top.trim_end_matches(".rs"));
        let text = fs::read_to_string(&file).unwrap();
        let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
        for used in code.flat_map(|line| path_to_module.captures_iter(line)) {
            assert!(rank(&used[1]) <= own, "{} uses `{}`, which is listed after it", file.display(), &used[1]);
        }
    }
}
