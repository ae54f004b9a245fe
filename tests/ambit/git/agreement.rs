//! Random edits and histories, compared with git.

use super::{assert_status_agrees, repository, sh};
use crate::support::{Client, Fixture};
use serde_json::json;

#[test]
fn status_follows_random_changes_with_the_live_catalog() {
    let fixture = repository(&[(".gitignore", "*.log\nbuild/\n"), ("node_modules/kept/f0", "x")]);
    sh(&fixture, "mkdir bulk; for i in $(seq 220); do echo $i > bulk/$i; done; commit Bulk");
    let mut client = fixture.serve();
    let mut random = fastrand::Rng::with_seed(3);
    for step in 0..90 {
        let folder = random.choice(["a", "a/b", "a.b", "c/d/e", "build", "node_modules/kept", "bulk"]).unwrap();
        let file = format!("{folder}/{}", random.choice(["f0", "f1", "x.log", "7"]).unwrap());
        let action = match random.usize(..13) {
            0 => format!("rm -f {file}"),
            1 if folder != "bulk" => format!("rm -rf {folder}"),
            2 => format!("git add -f {folder} || true"),
            3 => "commit Step".to_owned(),
            4 => format!("chmod +x {file} || true"),
            5 => format!("echo f{} > {folder}/.gitignore", random.usize(..2)),
            6 => format!("git rm -q --cached {file} || true"),
            7 => format!("ln -sf target{step} {folder}/link"),
            8 => "git reset -q".to_owned(),
            9 => format!("echo f{} > .git/info/exclude", random.usize(..3)),
            _ => format!("echo {step} > {file}"),
        };
        sh(&fixture, &format!("mkdir -p {folder}; {action}"));
        assert_status_agrees(&fixture, &mut client, ".");
    }
}

#[test]
fn log_diff_and_blame_agree_across_merges_and_a_rename() {
    let fixture = repository(&[("other.txt", "x\n")]);
    let mut random = fastrand::Rng::with_seed(11);
    let mut script = "mkdir src; seq 200 > src/a.txt; commit Start; git tag -a v1 -m v1; file=src/a.txt\n".to_owned();
    for round in 0..6 {
        let mut edit = |lines: std::ops::Range<usize>| {
            let line = random.usize(lines);
            format!("awk 'NR == {line} {{ print \"r{round} {line}\"; if ({line} % 2) next }} 1' $file > t; mv t $file")
        };
        script += &format!(
            "git checkout -q -b side{round}; {}; commit Side; git checkout -q main; {}; commit Main
             echo {round} >> other.txt; commit Other; tick; git merge -q side{round} -m Merge\n",
            edit(1..90),
            edit(110..200)
        );
        if round == 3 {
            script += "git mv src/a.txt src/b.txt; file=src/b.txt; echo end >> $file; commit Rename\n";
        }
    }
    sh(&fixture, &script);
    let mut client = fixture.serve();
    for storage in ["true", "git gc -q"] {
        sh(&fixture, storage);
        for (revision, path) in
            [("HEAD", "."), ("HEAD", "src"), ("HEAD", "other.txt"), ("v1..side4", "src"), ("side5...HEAD~1", ".")]
        {
            let log = client.ok("git_log", json!({ "revision": revision, "path": path, "limit": 100 }));
            let ids: Vec<&str> = log.lines().filter(|line| line.contains("Ada")).map(|line| &line[..8]).collect();
            let limit = if path == "." { String::new() } else { format!("-- {path}") };
            assert_eq!(ids.join("\n"), sh(&fixture, &format!("git log --abbrev=8 --format=%h {revision} {limit}")));
        }
        assert_blame_agrees(&fixture, &mut client, "src/b.txt");
        for range in ["v1..HEAD", "HEAD~1...side5", "HEAD^2~2..@"] {
            let hunks = |text: &str| -> Vec<String> {
                let is_in_hunk = |line: &&str| {
                    line.starts_with([' ', '+', '-', '@']) && !line.starts_with("+++") && !line.starts_with("---")
                };
                text.lines().filter(is_in_hunk).map(str::to_owned).collect()
            };
            let ours = client.ok("git_diff", json!({ "revision": range }));
            assert_eq!(hunks(&ours), hunks(&sh(&fixture, &format!("git diff {range}"))), "{range}");
        }
    }
    let followed = client.ok("git_log", json!({ "path": "src/b.txt", "limit": 100 }));
    assert!(followed.contains("Rename (renamed from src/a.txt)") && followed.contains("Start"), "{followed}");
}

/// The blame meets commits and trees that the server remembers from the log.
#[test]
fn log_and_blame_agree_on_a_long_history() {
    let mut random = fastrand::Rng::with_seed(5);
    let (mut lines, mut import) = ((0..40).map(|line| format!("{line}\n")).collect::<Vec<_>>(), String::new());
    for mark in 1..=900 {
        import +=
            &format!("commit refs/heads/main\nmark :{mark}\ncommitter Ada <a@b> {} +0000\ndata 1\nc\n", 60 * mark);
        if mark > 30 && random.u8(..8) == 0 {
            import += &format!("from :{}\nmerge :{}\n", mark - random.usize(2..30), mark - 1);
        }
        if mark % 31 == 0 {
            lines[random.usize(..40)] = format!("changed in {mark}\n");
        }
        for (path, text) in [("src/a.txt", lines.concat()), ("src/busy.txt", mark.to_string())] {
            import += &format!("M 644 inline {path}\ndata {}\n{text}\n", text.len());
        }
    }
    let fixture = Fixture::new(&[("../import", &import)]);
    sh(&fixture, "git init -q -b main; git fast-import --quiet < ../import; git reset -q --hard");
    let mut client = fixture.serve();
    let log = client.ok("git_log", json!({ "path": "src/a.txt", "limit": 100 }));
    let ids: Vec<&str> = log.lines().filter(|line| line.contains("Ada")).map(|line| &line[..8]).collect();
    assert_eq!(ids.join("\n"), sh(&fixture, "git log --abbrev=8 --format=%h -- src/a.txt"));
    assert_blame_agrees(&fixture, &mut client, "src/a.txt");
}

#[track_caller]
fn assert_blame_agrees(fixture: &Fixture, client: &mut Client, path: &str) {
    let blame = client.ok("git_blame", json!({ "path": path }));
    let (mut id, mut ids) = ("", Vec::new());
    for line in blame.lines() {
        if line.starts_with(' ') { ids.push(id) } else { id = line.split(' ').nth(1).unwrap() }
    }
    assert_eq!(ids.join("\n"), sh(fixture, &format!("git blame --root -l {path} | cut -c1-8")));
}
