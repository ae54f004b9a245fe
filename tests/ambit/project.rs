//! The brief, the dependency report and the generated pages.

use crate::support::{Fixture, assert_contains, assert_lacks, fake_token};
use serde_json::json;

const PYPROJECT: &str = "[project]\nname = \"shop\"\nversion = \"1.2\"\ndescription = \"Sells kites to people who live near a windy beach.\"\n\
    dependencies = [\"flask[async] >= 3\"]\n[project.scripts]\nshop = \"shop.cli:main\"\n[dependency-groups]\ndev = [\"pytest\"]\n";
const CART: &str = "class Cart:\n    \"\"\"Holds <items>.\n\n    >>> Cart()\n    \"\"\"\n\n    def total(self, tax: float = 0) -> int:\n        \
    \"\"\"The sum.\"\"\"\n\n    def _secret(self): ...\n\ndef empty(): ...\n";

fn shop() -> Fixture {
    Fixture::new(&[
        ("pyproject.toml", PYPROJECT),
        (
            "uv.lock",
            "[[package]]\nname = 'flask'\nversion = '3.1.0'\n[[package]]\nname = 'pytest'\nversion = '8.0'\n[[package]]\nname = 'click'\nversion = '8'\n",
        ),
        (".gitignore", "uv.lock\n"),
        (
            "package.json",
            "\u{feff}{\r\n\"name\": \"tooling\", \"scripts\": {\"lint\": \"eslint .\"}, \"devDependencies\": {\"eslint\": \"^9\"}}",
        ),
        ("AGENTS.md", "Be brief.\n"),
        ("shop/__init__.py", ""),
        ("shop/cart.py", CART),
        ("shop/cli.py", "from .cart import Cart, empty\n\"\"\"\nimport shop.web.views\n\"\"\"\n"),
        ("shop/web/__init__.py", ""),
        ("shop/web/views.py", "import flask\nfrom shop.cart import (\n    Cart,  # the one\n)\n"),
        ("tests/test_cart.py", "import shop.cart\ndef test_total(): ...\n"),
        ("tests/fixtures/package.json", "broken on purpose"),
    ])
}

#[test]
fn a_python_project_with_a_package_json_for_tooling_is_a_python_project() {
    let fixture = shop();
    fixture.link("CLAUDE.md", "AGENTS.md");
    let brief = fixture.serve().ok("analyze_project", json!({}));
    assert!(brief.starts_with("shop 1.2: Sells kites"), "{brief}");
    for fact in [
        "Python 100%",
        "Built on: Flask 3.1.0",
        "setup: `uv sync`, `npm install`",
        "test: `uv run pytest`",
        "shop.cli:main (command shop)",
        "shop/cart.py 2: Cart, empty",
        "Agent instructions: AGENTS.md, CLAUDE.md",
    ] {
        assert_contains(&brief, fact);
    }
}

#[test]
fn dependencies_stand_beside_their_locked_versions() {
    let fixture = shop();
    let mut client = fixture.serve();
    let report = client.ok("analyze_dependencies", json!({}));
    for fact in [
        "3 direct dependencies in 2 manifests (npm, uv)",
        "uv.lock locks 3 packages, 1 of them transitive",
        "runtime: flask[async] >=3 -> 3.1.0",
        "dev: eslint ^9",
        "scripts: lint: eslint .",
        "Left out: 1 fixture or vendored manifest",
    ] {
        assert_contains(&report, fact);
    }
    let without_dev = client.ok("analyze_dependencies", json!({"includeDevDeps": false}));
    assert_lacks(&without_dev, "pytest");
    assert_contains(&without_dev, "2 dev entries");
}

#[test]
fn a_broken_manifest_is_never_taken_for_no_dependencies() {
    let fixture = Fixture::new(&[("package.json", "{\n  \"name\": \"x\"\n  \"dependencies\": {}\n}\n")]);
    let mut client = fixture.serve();
    assert_contains(&client.error("analyze_dependencies", json!({})), "Problem: package.json:");
    assert_contains(&client.ok("analyze_project", json!({})), "could not be read: package.json:");
}

#[test]
fn manifests_leak_neither_secrets_nor_what_is_outside() {
    let token = fake_token();
    let manifest =
        format!(r#"{{"dependencies": {{"a": "1"}}, "scripts": {{"test": "run {} {token}"}}}}"#, "x".repeat(50));
    let fixture = Fixture::new(&[
        ("package.json", &manifest),
        ("../package-lock.json", r#"{"packages": {"node_modules/a": {"version": "6.6.6"}}}"#),
    ]);
    fixture.link("package-lock.json", "../package-lock.json");
    let mut client = fixture.serve();
    for tool in ["analyze_dependencies", "analyze_project"] {
        let reply = client.ok(tool, json!({}));
        assert_contains(&reply, "outside the allowed folders");
        assert_lacks(&reply, "6.6.6");
        assert_lacks(&reply, &token[..8]);
    }
}

#[test]
fn paging_reaches_every_dependency() {
    let requirements: String = (0..3000).map(|number| format!("package-{number}==1.0\n")).collect();
    let fixture = Fixture::new(&[("requirements.txt", &requirements)]);
    let mut client = fixture.serve();
    let (mut offset, mut seen) = (Some(0), 0);
    while let Some(at) = offset {
        let page = client.ok("analyze_dependencies", json!({"offset": at}));
        seen += page.matches("package-").count();
        offset = page.split_once("offset=").map(|(_, next)| next.trim_end_matches('.').parse::<usize>().unwrap());
    }
    assert_eq!(seen, 3000);
}

#[test]
fn imports_are_resolved_in_each_family_of_languages() {
    let cases: &[(&str, &str, &str, &str, &str)] = &[
        (
            "lib/include/k/core.h",
            "int start(void);\n",
            "c",
            "#include <k/core.h>\nint x = start();\n",
            "lib/include/k/core.h 2: start",
        ),
        (
            "core/index.ts",
            "export * from './x';\n",
            "ts",
            "import { type A,\n b as c } from '../core/index.js';\n",
            "core/index.ts 2: A, b",
        ),
        ("core/mod.rs", "pub struct A;\n", "rs", "use crate::{core::{self, A}, other};\n", "core/mod.rs 2: A"),
        (
            "core/a.go",
            "package core\nfunc Run() {}\n",
            "go",
            "package app\nimport (\n\t\"x.io/m/core\"\n)\nvar _ = core.Run\n",
            "core/ 2: Run",
        ),
        ("core/A.java", "package x.core;\nclass A {}\n", "java", "import static x.core.A.run;\n", "core/A.java 2\n"),
        (
            "core/A.cs",
            "namespace X.Core;\npublic class Cart {}\n",
            "cs",
            "using X.Core;\nclass B : Cart {}\n",
            "core/ 2: Cart",
        ),
        ("core/A.php", "<?php\nnamespace X\\Core;\n", "php", "<?php\nuse X\\Core\\A;\n", "core/A.php 2\n"),
        ("core/a.ex", "defmodule X.A do\nend\n", "ex", "  alias X.A\n", "core/a.ex 2\n"),
        ("lib/x/a.rb", "", "rb", "require 'x/a'\n", "lib/x/a.rb 2\n"),
        ("core/a.dart", "", "dart", "import '../core/a.dart';\n", "core/a.dart 2\n"),
        ("core/a.lua", "", "lua", "local a = require('core.a')\n", "core/a.lua 2\n"),
        ("Sources/Core/A.swift", "", "swift", "import Core\n", "Sources/Core/ 2\n"),
    ];
    for (hub, content, extension, import, expected) in cases {
        let fixture = Fixture::new(&[(hub, content), ("go.mod", "module x.io/m\n"), ("lib.rs", "")]);
        fixture.write(format!("app/one.{extension}"), import);
        fixture.write(format!("app/two.{extension}"), format!("\u{feff}{}", import.replace('\n', "\r\n")));
        fixture.write(format!("app/commented.{extension}"), format!("/*\n{import}*/\n"));
        assert_contains(&fixture.run(&["analyze-project"]).stdout, expected);
    }
}

#[test]
fn a_tsconfigs_aliases_lead_to_the_projects_files() {
    let base = "\u{feff}{\r\n// Shared.\r\n\"extends\": \"./web/tsconfig.app\", \"compilerOptions\": {\"paths\": {\"@shop/*\": [\"gone/*\", \"libs/*/src\"],\r\n\
        \"@shop/ui/*\": [\"libs/widgets/*\"], \"money\": [\"libs/cash.ts\"], \"#own/*\": [\"${configDir}/parts/*\"],},}}";
    let imports = "import {a} from '@shop/cart'\nimport {b} from '@shop/ui/button'\nimport {c} from 'money'\n\
        import {d} from '#own/menu'\nimport {e} from 'money/other'\n";
    let fixture = Fixture::new(&[
        ("tsconfig.base.json", base),
        ("web/tsconfig.json", r#"{"references": [{"path": "./tsconfig.app.json"}, {"path": "./parts"}]}"#),
        ("web/tsconfig.app.json", r#"{"extends": ["a-package", "../tsconfig.base.json"]}"#),
        ("web/one.ts", imports),
        ("web/deep/two.ts", imports),
        ("api/jsconfig.json", r#"{"compilerOptions": {"baseUrl": "code"}}"#),
        ("api/code/one.js", "import {f} from 'store/db'"),
        ("api/code/two.js", "import {f} from 'store/db'"),
        ("old/tsconfig.json", "{\n\"compilerOptions\": {"),
        ("old/one.ts", imports),
    ]);
    let hubs = [
        ("libs/cart/src/index.ts", "a"),
        ("libs/widgets/button.tsx", "b"),
        ("libs/cash.ts", "c"),
        ("web/parts/menu.ts", "d"),
        ("api/code/store/db.js", "f"),
    ];
    hubs.iter().for_each(|(path, _)| fixture.write(path, ""));
    let brief = fixture.run(&["analyze-project"]).stdout;
    hubs.iter().for_each(|(path, name)| assert_contains(&brief, &format!("{path} 2: {name}\n")));
    assert_contains(&brief, "could not be read: old/tsconfig.json:2");
    assert_lacks(&brief, "web/parts:");
}

#[test]
fn a_type_of_the_same_package_counts_as_imported() {
    let fixture = Fixture::new(&[
        ("shop/Cart.java", "package shop;\nclass Cart {}\n"),
        ("shop/Till.java", "package shop;\nclass Till { char quote = '\"'; Cart cart = Cart.of(\"\"); }\n"),
        ("shop/Door.kt", "package shop\nfun open(carts: List<Cart>) {}\n"),
        (
            "shop/Talk.java",
            "package shop;\nclass Talk { String a = \"\\\" Cart\"; /* Cart */ Map.Cart b; myCart c; } // Cart\n",
        ),
        ("shop/Other.java", "package shop;\nimport rail.Cart;\nclass Other { Cart cart; }\n"),
        ("shop/Own.java", "package shop;\nclass Own { Cart cart; static class Cart {} }\n"),
        ("farm/Barn.java", "package farm;\nclass Barn { Cart cart; }\n"),
    ]);
    assert_contains(&fixture.run(&["analyze-project"]).stdout, "shop/Cart.java 2\n");
}

#[test]
fn python_packages_are_found_in_other_roots() {
    let fixture = Fixture::new(&[
        ("core/src/money/__init__.py", ""),
        ("core/src/rates.py", ""),
        ("app/one.py", "import money, rates\n"),
        ("app/two.py", "import money, rates\n"),
    ]);
    assert_contains(&fixture.run(&["analyze-project"]).stdout, "money/__init__.py 2\n  core/src/rates.py 2\n");
}

#[test]
fn pages_hold_the_projects_own_facts() {
    let fixture = shop();
    let mut client = fixture.serve();
    let readme = client.ok("create_project_docs", json!({}));
    assert!(readme.starts_with("# shop\n\nSells kites"), "{readme}");
    assert_contains(&readme, "## Test\n\n```sh\nuv run pytest\n```");
    assert_lacks(&readme, "License");

    let api = client.ok("create_project_docs", json!({"docType": "api"}));
    assert_contains(&api, "```py\nclass Cart\n```\n\nHolds \\<items>.\n\n```\n>>> Cart()\n```");
    assert_contains(&api, "- `def total(self, tax: float = 0) -> int`\n\n  The sum.");
    assert_lacks(&api, "_secret");
    assert_lacks(&api, "test_total");

    let architecture = client.ok("create_project_docs", json!({"docType": "architecture"}));
    assert_contains(&architecture, "| `shop/cli.py` | 1 | `shop/cart.py` (1) |");
    assert_eq!(architecture.matches("-->").count(), 2);
}

#[test]
fn names_stay_text_in_tables_and_diagrams() {
    let fixture = Fixture::new(&[("a\"]|`<b>.c", "#include \"end.h\"\n"), ("end.h", "")]);
    let page = fixture.serve().ok("create_project_docs", json!({"docType": "architecture"}));
    assert_contains(&page, "m0[\"a#34;#93;#124;#96;#60;b#62;.c\"]");
    assert_contains(&page, "| `` a\"]\\|`<b>.c `` | 1 |");
}

#[test]
fn a_page_is_saved_only_when_asked_and_can_be_undone() {
    let fixture = shop();
    fixture.write("README.md", "Mine\n");
    let on_disk = || std::fs::read_to_string(fixture.path("README.md")).unwrap();
    let replace = json!({"outputPath": "README.md", "overwrite": true});
    assert_contains(
        &fixture.serve_with(&["--read-only", "."]).error("create_project_docs", replace.clone()),
        "read-only",
    );
    let mut client = fixture.serve();
    let page = client.ok("create_project_docs", json!({}));
    assert_contains(&client.error("create_project_docs", json!({"outputPath": "README.md"})), "overwrite=true");
    assert_eq!(on_disk(), "Mine\n");
    client.ok("create_project_docs", replace);
    assert_eq!(on_disk(), page + "\n");
    client.ok("undo", json!({}));
    assert_eq!(on_disk(), "Mine\n");
}

#[test]
fn the_brief_names_the_branch_and_the_busiest_files() {
    let fixture = shop();
    let git = |arguments: &str| {
        let arguments: Vec<&str> =
            "-c user.name=A -c user.email=a@example.com".split(' ').chain(arguments.split(' ')).collect();
        let mut git = fixture.command_of("git".as_ref(), &arguments);
        assert!(git.env("PATH", std::env::var_os("PATH").unwrap()).output().unwrap().status.success());
    };
    git("init -b trunk");
    for round in 0..3 {
        fixture.write("shop/cli.py", format!("VERSION = {round}\n"));
        git("add .");
        git("commit -m change");
    }
    let brief = fixture.serve().ok("analyze_project", json!({}));
    assert_contains(&brief, "Branch: trunk; changed most in the last 3 commits: shop/cli.py 3\n");
}

#[test]
fn a_brief_finds_programs_and_scripts_by_convention_and_leaves_samples_out_of_the_languages() {
    let fixture = Fixture::new(&[
        ("Cargo.toml", "[package]\nname = 'pager'\nversion = '1.0.0'\n"),
        ("src/lib.rs", "pub fn page() {}\n"),
        ("src/bin/pager/main.rs", "fn main() {}\n"),
        ("src/bin/pager/options.rs", "pub struct Options;\n"),
        ("LICENSE", "All yours.\n"),
        ("scripts/lint", "#!/bin/sh\n"),
        ("tests/samples/long.py", &"print(1)\n".repeat(100)),
    ]);
    let brief = fixture.serve().ok("analyze_project", json!({}));
    for wanted in ["3 lines of code outside tests and examples: Rust 100%", "`cargo run`", "`scripts/lint`"] {
        assert_contains(&brief, wanted);
    }
    assert_contains(&brief, "src/bin/pager/main.rs");
    assert_contains(&brief, "License: LICENSE");
    assert_lacks(&brief, "options.rs");
}

#[test]
fn neither_a_getters_locals_nor_a_test_modules_imports_count() {
    let tested = "pub fn f() {}\n#[cfg(test)]\nmod tests {\n    use super::*;\n}\n";
    let fixture = Fixture::new(&[
        ("Cargo.toml", "[package]\nname = 'app'\n"),
        ("src/main.rs", "mod a;\nmod b;\nfn main() {}\n"),
        ("src/a.rs", tested),
        ("src/b.rs", tested),
        ("Util.kt", "val Foo.size: Int\n  get() {\n    var result = 1\n    return result\n  }\n"),
    ]);
    let mut client = fixture.serve();
    assert_lacks(&client.ok("analyze_project", json!({})), "Most imported");
    let outline = client.ok("analyze_file", json!({ "path": "Util.kt" }));
    assert_contains(&outline, "size");
    assert_lacks(&outline, "result");
}
