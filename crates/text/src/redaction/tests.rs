use super::*;

/// Made-up secrets are assembled at run time, so that this file trips no scanner.
fn filler(length: usize) -> String {
    "Q7wE9rT2yU4iO6pA8sD1fG3hJ5kL0zXc".chars().cycle().take(length).collect()
}

fn samples() -> Vec<(&'static str, &'static str, String)> {
    let hex = "0123456789abcdef".repeat(4);
    let upper = filler(58).to_uppercase();
    vec![
        ("github-token", "", format!("ghp_{}", filler(36))),
        ("github-token", "", format!("github_pat_{}", filler(82))),
        ("gitlab-token", "", format!("glpat-{}", filler(20))),
        ("aws-key", "", format!("AKIA{}", &upper[..16])),
        ("aws-secret", "aws_secret_access_key = ", filler(40)),
        ("azure-key", "AccountKey=", format!("{}==", filler(86))),
        ("slack-token", "", format!("xoxb-1234-{}", filler(24))),
        ("slack-webhook", "https://hooks.slack.com/services/", format!("T01/B02/{}", filler(24))),
        ("discord-webhook", "https://discord.com/api/webhooks/12/", filler(68)),
        ("stripe-key", "", format!("sk_live_{}", filler(24))),
        ("anthropic-key", "", format!("sk-ant-api03-{}", filler(90))),
        ("openai-key", "", format!("sk-proj-{}", filler(90))),
        ("google-key", "", format!("AIza{}", filler(35))),
        ("npm-token", "", format!("npm_{}", filler(36))),
        ("pypi-token", "", format!("pypi-AgE{}", filler(60))),
        ("huggingface-token", "", format!("hf_{}", filler(34))),
        ("groq-key", "", format!("gsk_{}", filler(52))),
        ("sendgrid-key", "", format!("SG.{}.{}", filler(22), filler(43))),
        ("digitalocean-token", "", format!("dop_v1_{hex}")),
        ("shopify-token", "", format!("shpat_{}", &hex[..32])),
        ("vault-token", "", format!("hvs.{}", filler(90))),
        ("docker-token", "", format!("dckr_pat_{}", filler(27))),
        ("age-key", "", format!("AGE-SECRET-KEY-1{upper}")),
        ("ambit-token", "", format!("ambit_{hex}")),
        ("jwt", "", format!("eyJ{0}.eyJ{0}.{0}", filler(30))),
        ("basic-auth", "Authorization: Basic ", filler(28)),
    ]
}

fn key_block(between_lines: &str) -> String {
    let fence = |word| format!("-----{word} RSA PRIVATE KEY-----");
    [fence("BEGIN"), filler(64), filler(64), filler(9), fence("END")].join(between_lines)
}

#[test]
fn every_rule_hides_its_sample() {
    let samples = samples();
    for (kind, before, secret) in &samples {
        assert_eq!(redact(&format!("x = \"{before}{secret}\"\n")), format!("x = \"{before}[redacted:{kind}]\"\n"));
    }
    for rule in RULES.iter().filter(|rule| ![PRIVATE_KEY, URL_PASSWORD].contains(&rule.kind)) {
        assert!(samples.iter().any(|sample| sample.0 == rule.kind), "{} has no sample", rule.kind);
    }
    assert!(TRIGGERS.1.len() <= 64);
}

#[test]
fn passwords_in_urls_are_hidden_and_placeholders_are_not() {
    assert_eq!(redact("postgres://app:p@ss:wörd@db/x"), "postgres://app:[redacted:url-password]@db/x");
    assert_eq!(redact("redis://:hunter2@cache"), "redis://:[redacted:url-password]@cache");
    for harmless in [
        "postgres://app:${DB_PASSWORD}@db/x",
        "postgres://{user}:{password}@{host}",
        "mysql://%s:%s@%s",
        "http://localhost:8080?email=a@b.org",
        "https://example.org/a:b@c",
        "ssh://git@host:22/repo",
    ] {
        assert_eq!(redact(harmless), harmless);
    }
}

#[test]
fn key_blocks_are_hidden_however_they_are_quoted() {
    for between_lines in ["\n", "\r\n", "\n    ", "\\n", "\\n\" +\n  \"", " ", "\n# "] {
        let block = key_block(between_lines);
        let shown = redact(&block);
        assert!(!shown.contains(&filler(6)), "{shown}");
        assert_eq!(shown.lines().count(), block.lines().count());
        assert_eq!(redact(&shown), shown);
    }
    let block = key_block("\n");
    let cut_off = &block[..block.find("-----END").unwrap()];
    assert!(!redact(cut_off).contains(&filler(6)));
    assert!(!redact(&format!("-----BEGIN PRIVATE KEY-{block}")).contains(&filler(6)));
}

#[test]
fn code_that_mentions_a_format_is_left_alone() {
    let code = "if line == \"-----BEGIN PRIVATE KEY-----\" {\n  start();\n} else if line == \"-----END PRIVATE KEY-----\" {}\n\
                let task-runner = disk-usage; // ghp_ is the prefix, npm_config_cache is not\n";
    assert_eq!(redact(code), code);
}

#[test]
fn offsets_outside_marks_map_both_ways() {
    let samples = samples();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let mut original = String::new();
        for _ in 0..random.usize(..6) {
            let (_, before, secret) = &samples[random.usize(..samples.len())];
            original.extend([["é ", "\n", " plain "][random.usize(..3)], before, secret, " "]);
        }
        let redacted = Redacted::new(&original);
        assert_eq!(redact(&redacted.text), redacted.text);
        for (offset, character) in redacted.text.char_indices() {
            if !redacted.marks.iter().any(|mark| mark.shown.contains(&offset)) {
                let source = redacted.original_offset(offset);
                assert!(original[source..].starts_with(character));
                assert_eq!(redacted.shown_offset(source), offset);
            }
        }
    }
}
