//! Surveys of small projects held in memory, one per ecosystem.

use ambit_manifests::{Package, Survey, commands, frameworks, survey};

type Project<'a> = &'a [(&'a str, &'a str)];

fn reader<'a>(files: Project<'a>) -> impl Fn(&str) -> Result<Option<String>, String> + 'a {
    move |path| Ok(files.iter().find(|file| file.0 == path).map(|file| file.1.to_owned()))
}

fn survey_of(scope: &str, files: Project) -> Survey {
    survey(scope, files.iter().map(|file| file.0).filter(|path| path.starts_with(scope)), &reader(files))
}

fn dependencies(package: &Package) -> Vec<String> {
    let lines = package.dependencies.iter().map(|it| {
        let locked = it.locked.as_ref().map(|version| format!("={version}")).unwrap_or_default();
        let words = [it.kind.label(), &it.name, &it.declared, &locked, if it.local { "local" } else { "" }];
        words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
    });
    lines.collect()
}

/// Checks one manifest's dependencies, with each kind of line ending, and that no damage to the files causes a panic.
#[track_caller]
fn check(files: Project, manifest: &str, expected: &[&str]) -> Survey {
    let changed = |change: &mut dyn FnMut(&str) -> String| {
        let texts: Vec<String> = files.iter().map(|file| change(file.1)).collect();
        survey_of("", &files.iter().zip(&texts).map(|(file, text)| (file.0, text.as_str())).collect::<Vec<_>>())
    };
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..100 {
        let damaged = changed(&mut |text| {
            let mut characters: Vec<char> = text.chars().collect();
            for _ in 0..random.usize(0..3).min(characters.len()) {
                let at = random.usize(..characters.len());
                characters[at] = random.choice("é\"'{}()[]@:/ \n".chars().collect::<Vec<_>>()).unwrap();
            }
            characters.into_iter().collect()
        });
        assert!(damaged.problems.iter().all(|problem| files.iter().any(|file| file.0 == problem.path)));
    }
    let surveys = [
        changed(&mut |text| text.replace('\n', "\r\n")),
        changed(&mut |text| text.replace('\n', "\r")),
        survey_of("", files),
    ];
    for survey in &surveys {
        assert_eq!(survey.problems, []);
        assert_eq!(dependencies(survey.packages.iter().find(|it| it.manifest == manifest).unwrap()), expected);
    }
    surveys.into_iter().last().unwrap()
}

const WORKSPACE: (&str, &str) = ("package.json", r#"{"workspaces": ["apps/*"], "dependencies": {"ms": "^2.0.0"}}"#);
const MEMBER: (&str, &str) = (
    "apps/web/package.json",
    r#"{"name": "web", "dependencies": {"ms": "^1.0.0", "@s/a": "3"}, "devDependencies": {"old": "npm:ms@0.7"}}"#,
);

#[test]
fn each_javascript_lock_gives_a_member_its_own_version() {
    let npm = r#"{"packages": {"": {}, "node_modules/web": {"link": true}, "node_modules/ms": {"version": "2.1.3"},
        "apps/web/node_modules/ms": {"version": "1.0.0"}, "node_modules/@s/a": {"version": "3.0.1"},
        "node_modules/old": {"name": "ms", "version": "0.7.3"}, "node_modules/deep": {"version": "9.0.0"}}}"#;
    let bun = r#"{"packages": {"web": ["web@workspace:apps/web"], "ms": ["ms@2.1.3"], "web/ms": ["ms@1.0.0"],
        "@s/a": ["@s/a@3.0.1"], "old": ["ms@0.7.3"], "@s/a/deep": ["deep@9.0.0"],},}"#;
    let yarn = "# v1\nms@^2.0.0:\n  version \"2.1.3\"\nms@1, ms@^1.0.0:\n  version \"1.0.0\"\n\"@s/a@3\":\n  version \"3.0.1\"\n\
        \"old@npm:ms@0.7\":\n  version \"0.7.3\"\ndeep@9:\n  version \"9.0.0\"\n";
    let berry = "__metadata:\n  version: 8\n\"ms@npm:^2.0.0\":\n  version: 2.1.3\n\"ms@npm:1, ms@npm:^1.0.0\":\n  version: 1.0.0\n\
        \"@s/a@npm:3\":\n  version: 3.0.1\n\"old@npm:ms@0.7\":\n  version: 0.7.3\n\"deep@npm:9\":\n  version: 9.0.0\n\
        \"web@workspace:apps/web\":\n  version: 0.0.0-use.local\n";
    let pnpm = "lockfileVersion: '9.0'\nimporters:\n  .:\n    dependencies:\n      ms:\n        version: 2.1.3\n  apps/web:\n    \
        dependencies:\n      ms:\n        specifier: ^1.0.0\n        version: 1.0.0\n      '@s/a':\n        version: 3.0.1(ms@1.0.0)\n    \
        devDependencies:\n      old:\n        version: ms@0.7.3\npackages:\n  '@s/a@3.0.1':\n    resolution: {}\n  deep@9.0.0: {}\n  \
        ms@0.7.3: {}\n  ms@1.0.0: {}\n  ms@2.1.3: {}\n";
    for (manager, lock) in [
        ("npm", ("package-lock.json", npm)),
        ("bun", ("bun.lock", bun)),
        ("yarn", ("yarn.lock", yarn)),
        ("yarn", ("yarn.lock", berry)),
        ("pnpm", ("pnpm-lock.yaml", pnpm)),
    ] {
        let expected = ["runtime ms ^1.0.0 =1.0.0", "runtime @s/a 3 =3.0.1", "dev old npm:ms@0.7 =ms@0.7.3"];
        let survey = check(&[WORKSPACE, MEMBER, lock], MEMBER.0, &expected);
        assert_eq!(survey.packages[1].manager, manager);
        assert_eq!((survey.locks[0].packages, survey.locks[0].transitive), (5, Some(1)), "{manager}");
        assert_eq!(survey.conflicts[0].sides.iter().map(|side| &*side.version).collect::<Vec<_>>(), ["1.0.0", "2.1.3"]);

        let alone = survey_of("apps/web", &[WORKSPACE, MEMBER, lock]);
        assert_eq!(dependencies(&alone.packages[0]), expected);
        assert_eq!(alone.locks[0].transitive, None);
    }
}

#[test]
fn old_javascript_locks_and_catalogs_are_read() {
    let manifest = ("package.json", r#"{"dependencies": {"ms": "catalog:", "new": "1"}}"#);
    let catalog = ("pnpm-workspace.yaml", "catalog:\n  ms: ^2.0.0\n");
    for lock in [
        (
            "pnpm-lock.yaml",
            "lockfileVersion: 5.4\ndependencies:\n  ms: 2.1.3_a@1.0.0\npackages:\n  /ms/2.1.3_a@1.0.0:\n    dev: false\n",
        ),
        ("package-lock.json", r#"{"dependencies": {"ms": {"version": "2.1.3"}}}"#),
    ] {
        let survey = check(&[manifest, catalog, lock], manifest.0, &["runtime ms ^2.0.0 =2.1.3", "runtime new 1"]);
        assert_eq!(survey.packages[0].partial, ["not in the lock file: new"]);
        assert_eq!(survey.locks[0].transitive, Some(0));
    }
}

#[test]
fn cargo_members_inherit_from_their_workspace() {
    let lock = "[[package]]\nname = 'a'\nversion = '1.2.0'\ndependencies = ['cc', 'rand 0.7.3', 'rand 0.8.5']\n\
        [[package]]\nname = 'rand'\nversion = '0.7.3'\nsource = 'r'\n[[package]]\nname = 'rand'\nversion = '0.8.5'\nsource = 'r'\n\
        [[package]]\nname = 'cc'\nversion = '1.0.9'\nsource = 'r'\n";
    let files = [
        ("Cargo.toml", "[workspace]\nmembers = ['a']\npackage.version = '1.2.0'\ndependencies.rand = '0.8'\n"),
        ("Cargo.lock", lock),
        (
            "a/Cargo.toml",
            "[package]\nname = 'a'\nversion.workspace = true\n[dependencies]\nb.path = '../b'\nrand.workspace = true\n\
             random = { package = 'rand', version = '0.7', optional = true }\n[target.'cfg(unix)'.build-dependencies]\ncc = '1'\n",
        ),
    ];
    let expected = ["runtime b local", "runtime rand 0.8 =0.8.5", "optional rand 0.7 =0.7.3", "build cc 1 =1.0.9"];
    let survey = check(&files, "a/Cargo.toml", &expected);
    assert_eq!(survey.packages[1].version.as_deref(), Some("1.2.0"));
    assert!(survey.conflicts.is_empty());
}

#[test]
fn python_manifests_and_locks_agree_on_names() {
    let lock =
        "[[package]]\nname = 'typing-extensions'\nversion = '4.9'\n[[package]]\nname = 'pytest'\nversion = '8.1'\n";
    let standard = "[project]\nname = 'x'\ndependencies = ['Typing_Extensions[a] >= 4 ; os_name == \"nt\"']\n\
        [dependency-groups]\ntest = ['pytest', { include-group = 'b' }]\n";
    check(
        &[("pyproject.toml", standard), ("uv.lock", lock)],
        "pyproject.toml",
        &["runtime Typing_Extensions >=4 =4.9", "dev pytest =8.1"],
    );
    let poetry = "[tool.poetry.dependencies]\npython = '^3.9'\n[tool.poetry.group.test.dependencies]\npytest = { version = '^8' }\n";
    check(&[("pyproject.toml", poetry), ("poetry.lock", lock)], "pyproject.toml", &["dev pytest ^8 =8.1"]);
    let pipenv =
        [("Pipfile", "[packages]\nFlask = '*'\n"), ("Pipfile.lock", r#"{"default": {"flask": {"version": "==3.0"}}}"#)];
    check(&pipenv, "Pipfile", &["runtime Flask * =3.0"]);
    let compiled = [
        ("requirements.in", "flask # web\n-e ./lib\n"),
        ("requirements.txt", "flask==3.0 \\\n  --hash=sha256:00\nclick==8\n"),
    ];
    assert_eq!(
        check(&compiled, "requirements.in", &["runtime flask =3.0", "runtime ./lib local"]).locks[0].transitive,
        Some(1)
    );
    let universal = "# uv pip compile\nnumpy==1.24 ; python_version < '3.9'\nnumpy==1.26 ; python_version >= '3.9'\n";
    let expected = ["runtime numpy ==1.24 =1.24", "runtime numpy ==1.26 =1.26"];
    check(&[("requirements.txt", universal)], "requirements.txt", &expected);
    let script = "from setuptools import setup\nNEEDS = [\n 'a[x]>=1', # it's old\n]\nsetup(name='x', install_requires=NEEDS, tests_require=read())";
    let survey = check(&[("setup.py", script)], "setup.py", &["runtime a >=1"]);
    assert_eq!(survey.packages[0].partial, ["`tests_require` is computed by code"]);
    let config = "[metadata]\nname = x\n[options]\ninstall_requires =\n  a>=1\n[options.extras_require]\nfast = b\n";
    check(&[("setup.cfg", config)], "setup.cfg", &["runtime a >=1", "optional b"]);
}

#[test]
fn go_counts_indirect_modules_and_follows_replacements() {
    let module = "module x\ngo 1.22\nrequire (\n\ta.io/a v1.0.0\n\ta.io/b v1.0.0 // indirect\n\ta.io/c v0.0.0\n)\n\
        replace a.io/a => a.io/a v9.0.0\nreplace a.io/a v1.0.0 => a.io/a v1.1.0\nreplace a.io/c => ../c\n";
    let survey =
        check(&[("go.mod", module)], "go.mod", &["runtime a.io/a v1.0.0 =v1.1.0", "runtime a.io/c v0.0.0 local"]);
    assert_eq!(survey.locks[0].transitive, Some(1));
}

#[test]
fn maven_modules_inherit_properties_and_managed_versions() {
    let parent = "<project><groupId>g</groupId><artifactId>top</artifactId><version>2</version><modules><module>a</module></modules>\
        <properties><v>4.13</v></properties><dependencyManagement><dependencies><dependency><groupId>junit</groupId>\
        <artifactId>junit</artifactId><version>${v}</version><scope>test</scope></dependency></dependencies></dependencyManagement></project>";
    let child = "<project xmlns='urn:pom'><parent><groupId>g</groupId><artifactId>top</artifactId><version>2</version></parent>\
        <artifactId>a</artifactId><dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId></dependency>\
        <dependency><groupId>o</groupId><artifactId>b</artifactId></dependency></dependencies></project>";
    let survey =
        check(&[("pom.xml", parent), ("a/pom.xml", child)], "a/pom.xml", &["dev junit:junit 4.13", "runtime o:b"]);
    assert_eq!(survey.packages[1].name.as_deref(), Some("g:a"));
    assert_eq!(survey.packages[1].partial, ["some versions come from a parent or BOM outside the project"]);
}

#[test]
fn gradle_scripts_use_catalogs_and_variables() {
    let script = "plugins { id(\"p\") version \"1\" }\n/* dependencies { api(\"no:no:1\") } */\ndependencies {\n  api(libs.my.lib)\n  \
        // api 'no:no:2'\n  implementation(\"g:b:${bVersion}\") { exclude(group = \"x\") }\n  testImplementation group: 'g',\n    \
        name: 'c', version: '3'\n  api(project(\":core\"))\n  api(computed())\n}\n";
    let files = [
        ("app/build.gradle.kts", script),
        ("gradle.properties", "bVersion = 2\n"),
        ("gradle/libs.versions.toml", "versions.a = '1.5'\nlibraries.my-lib = { module = 'g:a', version.ref = 'a' }\n"),
        ("app/gradle.lockfile", "g:a:1.6=compileClasspath\n"),
    ];
    let expected = ["build p 1", "runtime g:a 1.5 =1.6", "runtime g:b 2", "dev g:c 3", "runtime core local"];
    assert_eq!(check(&files, files[0].0, &expected).packages[0].partial[0], "some dependencies are computed by code");
}

#[test]
fn nuget_takes_central_versions() {
    let files = [
        (
            "a/A.csproj",
            r#"<Project><ItemGroup><PackageReference Include="Serilog"/><ProjectReference Include="..\b\B.csproj"/></ItemGroup></Project>"#,
        ),
        (
            "Directory.Packages.props",
            r#"<Project><PropertyGroup><V>3.1</V></PropertyGroup><ItemGroup><PackageVersion Include="serilog" Version="$(V)"/></ItemGroup></Project>"#,
        ),
        ("a/packages.lock.json", r#"{"dependencies": {"net8.0": {"Serilog": {"resolved": "3.1.0"}}}}"#),
    ];
    check(&files, "a/A.csproj", &["runtime Serilog 3.1 =3.1.0", "runtime B local"]);
}

#[test]
fn bundler_composer_and_pub_are_read() {
    let gemfile = "gem 'rails', '~> 7.1',\n  '>= 7.1.2'\ngroup :development, :test do\n  gem \"rspec\" # tests\nend\ngem 'pry', group: :test\n";
    let lock = "GEM\n  specs:\n    rails (7.1.3-java)\n      rack (>= 2)\n    rack (3.0.0)\n";
    check(
        &[("Gemfile", gemfile), ("Gemfile.lock", lock)],
        "Gemfile",
        &["runtime rails ~>7.1,>=7.1.2 =7.1.3", "dev rspec", "dev pry"],
    );
    check(&[("x.gemspec", "s.name = 'x'\ns.add_dependency('rack', '< 4')\n")], "x.gemspec", &["runtime rack <4"]);
    let php = [
        ("composer.json", r#"{"require": {"php": "^8", "Psr/Log": "^3"}, "require-dev": []}"#),
        ("composer.lock", r#"{"packages": [{"name": "psr/log", "version": "3.0.2"}]}"#),
    ];
    check(&php, "composer.json", &["runtime Psr/Log ^3 =3.0.2"]);
    let dart = [
        ("pubspec.yaml", "name: x\ndependencies:\n  http: ^1.0.0\n  own:\n    path: ../own\ndev_dependencies:\n"),
        ("pubspec.lock", "packages:\n  http:\n    version: \"1.2.0\"\n"),
    ];
    check(&dart, "pubspec.yaml", &["runtime http ^1.0.0 =1.2.0", "runtime own local"]);
}

#[test]
fn a_file_that_does_not_parse_is_reported_with_its_line() {
    for (path, text) in [
        ("package.json", "{\n\"a\": 1,\n\"b\" 2}"),
        ("package.json", "{\n\"name\": \"x\",\n\"dependencies\": [\"a\"]}"),
        ("Cargo.toml", "[package]\nname = 'x'\nversion = \n"),
        ("pyproject.toml", "[project]\nname = 'x'\ndependencies = 'a'\n"),
        ("requirements.txt", "a\n\nb = 1\n"),
        ("requirements.txt", "a\nb\n<<<<<<< HEAD\n"),
        ("go.mod", "module x\n\nrequire (\n"),
        ("pom.xml", "<project>\n<a>\n</b></project>"),
        ("A.csproj", "<Project>\n<a>\n</a>"),
        ("Gemfile", "gem 'a'\n\ngroup :test do\n"),
        ("pubspec.yaml", "name: x\ndependencies:\n  a: b: c\n"),
    ] {
        let problems = survey_of("", &[(path, text)]).problems;
        assert!(problems[0].to_string().starts_with(&format!("{path}:3: ")), "{problems:?}");
    }
    for (path, opening) in [
        ("package.json", "["),
        ("Cargo.toml", "a = [{"),
        ("pubspec.yaml", "["),
        ("pom.xml", "<a>"),
        ("build.gradle", "a {"),
    ] {
        assert_eq!(survey_of("", &[(path, &opening.repeat(20_000))]).problems.len(), 1, "{path}");
    }
}

#[test]
fn a_small_file_cannot_exhaust_the_stack_or_the_memory() {
    let problem = |path, text: &str| survey_of("", &[(path, text)]).problems.first().map(ToString::to_string);
    let key = ["a"; 70].join(".");
    let nested = format!("{}{key} = 1{}", format!("{key} = {{").repeat(70), "}".repeat(70));
    assert_eq!(problem("Cargo.toml", &nested).unwrap(), "Cargo.toml:1: it nests more than 100 deep");
    let flat: String =
        (0..200).map(|number| format!("[t{number}.a]\nb.c = [1.5, {{ d.e = 1, f.g = [] }}]\n")).collect();
    assert_eq!(problem("Cargo.toml", &flat), None);

    let with_entity = |value: &str| problem("pom.xml", &format!("<!DOCTYPE p [<!ENTITY e '{value}'>]><p>&e;</p>"));
    assert_eq!(with_entity("&#248;"), None);
    assert_eq!(with_entity(&"x".repeat(1000)).unwrap(), "pom.xml:1: only short entities of plain text are read");
}

#[test]
fn an_answer_grows_no_faster_than_its_files() {
    let many = |line: &str| (0..2000).map(|number| line.replace('§', &number.to_string())).collect::<String>();
    let long = "x".repeat(20_000);
    let modules = format!("<p><modules>{}</modules></p>", many("<module>.</module><module>a</module>"));
    for (path, text) in [
        ("Cargo.toml", format!("[target.{long}.dependencies]\n{}", many("d§ = '1'\n"))),
        ("Pipfile", format!("[{long}]\n{}", many("d§ = '1'\n"))),
        ("Gemfile", format!("group :{long} do\n{}end", many("gem 'd§'\n"))),
        ("A.csproj", format!("<ItemGroup Condition='{long}'>{}</ItemGroup>", many("<PackageReference Include='d§'/>"))),
        ("requirements.txt", format!("# pip-compile\n{}", many("a>=1.§\n"))),
        ("build.gradle", format!("v = '{}'\ndependencies {{\n{}}}", "$v".repeat(400), many("api 'g:d§:$v'\n"))),
        ("pom.xml", modules),
    ] {
        let survey = survey_of("", &[(path, &text)]);
        assert_eq!((survey.packages.len(), survey.problems.len()), (1, 0), "{path}");
        assert!(format!("{survey:?}").len() < text.len() * 100, "{path}");
    }
}

#[test]
fn a_manifest_cannot_have_a_file_outside_the_project_read() {
    let manifest = "package.name = 'a'\nlib.path = '..'\n[[bin]]\nname = '../../../../b'\n";
    let read = |path: &str| {
        assert!(!path.starts_with(".."), "{path}");
        Ok((path == "Cargo.toml").then(|| manifest.to_owned()))
    };
    assert_eq!(survey("", ["Cargo.toml"], &read).packages[0].library, None);
}

#[test]
fn fixtures_are_set_aside_but_members_among_the_tests_are_not() {
    let survey = survey_of(
        "",
        &[
            ("package.json", r#"{"workspaces": ["tests/e2e"]}"#),
            ("tests/e2e/package.json", r#"{"name": "e2e"}"#),
            ("tests/case/package.json", "broken on purpose"),
            ("tests/requirements/base.txt", "pytest"),
            ("tests/case/requirements.txt", "x"),
            ("mix.exs", ""),
        ],
    );
    assert_eq!(survey.set_aside, ["tests/case/package.json", "tests/case/requirements.txt"]);
    assert_eq!((survey.packages.len(), survey.problems.len()), (3, 0));
    assert_eq!(survey.unsupported, ["mix.exs"]);
}

#[test]
fn commands_and_frameworks_rest_on_the_files() {
    let files = [
        ("Makefile", "X := 1\nlint: a\n\ttrue\n"),
        (
            "it's; here/package.json",
            r#"{"scripts": {"dev": "vite", "test": "echo no test specified"}, "dependencies": {"react": "19"}}"#,
        ),
        ("pyproject.toml", "[project]\nname = 'x'\n[dependency-groups]\ndev = ['pytest', 'flask']\n[tool.uv]\n"),
    ];
    let survey = survey_of("", &files);
    let packages: Vec<&Package> = survey.packages.iter().collect();
    let found = commands("", &files.map(|file| file.0), &packages, Some(packages[0]), &reader(&files));
    let lines: Vec<&str> = found.iter().map(|command| command.line.as_str()).collect();
    let (install, run) = (r"cd 'it'\''s; here' && npm install", r"cd 'it'\''s; here' && npm run dev");
    assert_eq!(lines, ["uv sync", install, run, "uv run pytest", "make lint"]);
    assert_eq!(frameworks(&packages).iter().map(|it| it.name).collect::<Vec<_>>(), ["pytest", "React"]);
}
