//! What a secret looks like. Each rule is a documented format, never a guess from entropy.

pub struct Rule {
    pub kind: &'static str,
    /// One of these occurs in every match. The pattern is compiled only once a text holds one.
    pub triggers: &'static [&'static str],
    /// ASCII-only syntax. The secret is the first group if there is one, else the whole match.
    pub pattern: &'static str,
}

const fn rule(kind: &'static str, triggers: &'static [&'static str], pattern: &'static str) -> Rule {
    Rule { kind, triggers, pattern }
}

pub const PRIVATE_KEY: &str = "private-key";
pub const URL_PASSWORD: &str = "url-password";

/// Where two rules match at one place, the earlier names the kind. Keep to 64 triggers, of three bytes or more:
/// past that the search for them no longer uses SIMD.
pub const RULES: &[Rule] = &[
    // Without the dashes before it, which a header just ahead may have taken.
    rule(PRIVATE_KEY, &["PRIVATE KEY"], r"BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?[- ]----"),
    rule("github-token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], r"gh[pousr]_[A-Za-z0-9]{30,}"),
    rule("github-token", &["github_pat_"], r"github_pat_\w{40,}"),
    rule("gitlab-token", &["glpat-", "gldt-", "glrt-"], r"gl(?:pat|dt|rt)-[\w-]{20,}(?:\.\w\w\.\w+)?"),
    rule("aws-key", &["AKIA", "ASIA"], r"(?:\b|_|\\n)((?:AKIA|ASIA)[A-Z0-9]{16})\b"),
    rule(
        "aws-secret",
        &["secret_access_key", "SECRET_ACCESS_KEY", "ecretAccessKey"],
        r#"(?:secret_access_key|SECRET_ACCESS_KEY|ecretAccessKey)["'\]]*[ \t]*[:=]>?[ \t]*["']?([A-Za-z0-9/+]{40,})"#,
    ),
    rule("azure-key", &["AccountKey=", "SharedAccessKey="], r"(?:Account|SharedAccess)Key=([A-Za-z0-9/+]{40,}=*)"),
    rule("slack-token", &["xox", "xapp-"], r"(?:xox[abeprs]|xapp)-\d+-[A-Za-z0-9-]{10,}"),
    rule("slack-webhook", &["hooks.slack.com/"], r"hooks\.slack\.com/services/(T\w+/B\w+/\w{20,})"),
    rule("discord-webhook", &["/api/webhooks/"], r"discord(?:app)?\.com/api/webhooks/\d+/([\w-]{40,})"),
    rule("stripe-key", &["k_live_", "k_test_", "whsec_"], r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{20,}"),
    rule("anthropic-key", &["sk-ant-"], r"sk-ant-[a-z]+\d\d-[\w-]{20,}"),
    rule("openai-key", &["sk-"], r"(?:\b|_|\\n)(sk-(?:(?:proj|svcacct|admin|or-v1)-[\w-]{32,}|[A-Za-z0-9]{32,}))"),
    rule(
        "google-key",
        &["AIza", "GOCSPX-", "ya29."],
        r"(?:\b|_|\\n)(AIza[\w-]{35,}|GOCSPX-[\w-]{28,}|ya29\.[\w.-]{40,})",
    ),
    rule("npm-token", &["npm_"], r"\bnpm_[A-Za-z0-9]{36,}"),
    rule("pypi-token", &["pypi-AgE"], r"pypi-AgE[\w-]{40,}"),
    rule("huggingface-token", &["hf_"], r"\bhf_[A-Za-z0-9]{34,}\b"),
    rule("groq-key", &["gsk_"], r"\bgsk_[A-Za-z0-9]{48,}"),
    rule("sendgrid-key", &["SG."], r"\bSG\.[\w-]{22}\.[\w-]{43,}"),
    rule("digitalocean-token", &["dop_v1_"], r"dop_v1_[a-f0-9]{64}"),
    rule("shopify-token", &["shpat_", "shpss_"], r"shp(?:at|ss)_[a-fA-F0-9]{32}"),
    rule("vault-token", &["hvs."], r"\bhvs\.[A-Za-z0-9][\w-]{23,}[A-Z0-9][\w-]*"),
    rule("docker-token", &["dckr_pat_"], r"dckr_pat_[\w-]{24,}"),
    rule("age-key", &["AGE-SECRET-KEY-1"], r"AGE-SECRET-KEY-1[A-Z0-9]{50,}"),
    rule("ambit-token", &["ambit_"], r"ambit_[a-f0-9]{64}"),
    rule("jwt", &[".eyJ"], r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{16,}"),
    rule(
        "basic-auth",
        &["Authorization: Basic", "AUTHORIZATION: basic"],
        r"(?:Authorization: Basic|AUTHORIZATION: basic) ([A-Za-z0-9+/]{16,}=*)",
    ),
    rule(URL_PASSWORD, &["://"], r#"://[^\s/:"'`<>\[]*:([^\s/"'`<>]+)@[\w\[$%{]"#),
];

/// What stands in a URL's password place without being one: a variable, a format slot, stars, or a port and a query.
pub const NOT_A_PASSWORD: &str = r"^(?:[$#%]?\{.*\}|\$\(.*\)|\$[A-Z_][A-Z_0-9]*|\$[a-z_]+|%s|%v|%\(\w+\)s|%[A-Z_]+%|\*+|\d+[?#].*=.*|\[redacted:[a-z-]+\])$";
