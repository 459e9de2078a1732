//! Link options for the binary.
//!
//! Most roots build in about the time that the system takes to load a program. A release for Linux is therefore linked
//! at a fixed address, which spares it some 55,000 relocations, with its common functions side by side, and statically if
//! the C library allows.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-env-changed=COMPOSE_LINK_DYNAMIC");
    let variable = |name| env::var(name).unwrap_or_default();
    let target = variable("TARGET");
    if target.ends_with("-windows-msvc") {
        // The limits on nesting assume the 8 MB that other systems give the main thread.
        link("/STACK:8388608");
    }
    let is_static_already = variable("CARGO_CFG_TARGET_FEATURE").contains("crt-static");
    let is_native_release = variable("PROFILE") == "release" && target == variable("HOST");
    if !is_native_release || !target.ends_with("-linux-gnu") || is_static_already {
        return;
    }
    link("-no-pie");
    if has_usual_linker() {
        println!("cargo::rerun-if-changed=layout.ld");
        link(&format!("-T{}/layout.ld", variable("CARGO_MANIFEST_DIR")));
    }
    if variable("COMPOSE_LINK_DYNAMIC").is_empty() && has_static_libc() {
        link_statically(Path::new(&variable("OUT_DIR")));
    }
}

fn link(argument: &str) {
    println!("cargo::rustc-link-arg-bins={argument}");
}

/// Another linker, such as mold, may not be able to read the script.
fn has_usual_linker() -> bool {
    let is_unset = |name| env::var(name).unwrap_or_default().is_empty();
    let version = Command::new("ld").arg("--version").output();
    is_unset("CARGO_ENCODED_RUSTFLAGS")
        && is_unset("RUSTC_LINKER")
        && version.is_ok_and(|version| version.stdout.starts_with(b"GNU ld"))
}

/// Before 2.34, a static glibc loads shared libraries to look up a host. That release also emptied `libpthread.a`.
fn has_static_libc() -> bool {
    let size = |name: &str| {
        let found = Command::new("cc").arg(format!("-print-file-name={name}")).output().ok()?;
        Some(fs::metadata(String::from_utf8_lossy(&found.stdout).trim()).ok()?.len())
    };
    ["libc.a", "libm.a", "libgcc_eh.a"].into_iter().all(|name| size(name).is_some())
        && size("libpthread.a").is_some_and(|bytes| bytes < 1024)
}

/// Cargo cannot turn `crt-static` on for one binary. So the shared libraries that rustc asks for are shadowed by linker
/// scripts that name the static ones.
fn link_statically(folder: &Path) {
    let scripts = [
        ("libc.so", "GROUP(-l:libc.a -lgcc_eh -lgcc)"),
        ("libm.so", "INPUT(-l:libm.a)"),
        ("libgcc_s.so", "INPUT(-lgcc_eh)"),
    ];
    for (name, script) in scripts {
        fs::write(folder.join(name), script).expect("OUT_DIR is writable");
    }
    link(&format!("-L{}", folder.display()));
    link("-static");
}
