//! The one way into a tool, a resource or a prompt: permissions, arguments, deadline, redaction, the reply budget and
//! the audit log.

use crate::audit::{Ending, Entry};
use crate::context::{Context, Named};
use crate::failure::{Cause, Failure, Result};
use crate::registry::Answer;
use crate::reply::{Budget, joined};
use crate::{Approval, Caller, Image, Progress, Workspace, arguments, declarations};
use ambit_sandbox::Stop;
use serde_json::{Map, Value, json};
use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

pub struct Call<'a> {
    pub tool: &'a str,
    pub arguments: Map<String, Value>,
    pub caller: &'a Caller,
    pub stop: Stop,
    /// Whether to return the data as well as the text.
    pub wants_data: bool,
    /// What the user agreed to since an earlier try of this call.
    pub approved: Option<&'a Approval>,
    pub on_progress: Option<&'a (dyn Fn(Progress) + Sync)>,
}

#[derive(Debug, Default)]
pub struct Outcome {
    pub text: String,
    pub images: Vec<Image>,
    /// For a failure, `{"error": …, "hint": …}`.
    pub data: Option<Value>,
    pub is_error: bool,
    /// The tool gave no answer: the text is the error and its hint. A task that exits with 1 is an error, but no failure.
    pub is_failure: bool,
    pub is_bad_usage: bool,
    /// Set when the call stopped to ask the user. The text then is the refusal for a client that cannot ask.
    pub question: Option<Approval>,
    pub named_paths: Vec<String>,
}

/// Who asks for a resource, a prompt or a completion, and how to stop and to inform them.
pub struct Origin<'a> {
    pub caller: &'a Caller,
    pub stop: Stop,
    pub on_progress: Option<&'a (dyn Fn(Progress) + Sync)>,
}

impl Workspace {
    pub fn call(self: &Arc<Self>, call: Call) -> Outcome {
        let Call { tool, arguments, caller, stop, wants_data, approved, on_progress } = call;
        let entry = Entry::begin("tools/call", tool, caller, &stop);
        let origin = Origin { caller, stop, on_progress };
        let (answer, named) = self.guarded(origin, approved, tool, |context| run(context, tool, arguments, wants_data));
        let mut outcome = match answer {
            Ok(Answer { text, images, data, is_error }) => {
                Outcome { text, images, data, is_error, ..Outcome::default() }
            }
            Err(failure) => failed(failure, wants_data),
        };
        if named.took_first_folder {
            name_other_folders(caller, &mut outcome);
        }
        outcome.named_paths = named.paths;
        // Tools redact what they read, before they cut it. This catches a secret in a name, an argument or an error.
        outcome.data.iter_mut().for_each(tidy);
        redact_in_place(&mut outcome.text);
        enforce_budget(&mut outcome.text, self.settings.reply_bytes);
        let ending = if outcome.question.is_some() { Ending::Asked } else { Ending::of(!outcome.is_error) };
        entry.end(self, ending, &outcome.named_paths);
        outcome
    }

    /// Like [`Workspace::call`], for the protocol's other methods. `work` redacts what it returns.
    pub(crate) fn answer<T>(
        self: &Arc<Self>,
        origin: Origin,
        method: &'static str,
        name: &str,
        work: impl FnOnce(&Context) -> Result<T>,
    ) -> Result<T, String> {
        let entry = Entry::begin(method, name, origin.caller, &origin.stop);
        let (answer, named) = self.guarded(origin, None, method, work);
        entry.end(self, Ending::of(answer.is_ok()), &named.paths);
        answer.map_err(|failure| {
            let mut text = joined("; ", [Some(failure.message), failure.hint].into_iter().flatten());
            redact_in_place(&mut text);
            enforce_budget(&mut text, self.settings.reply_bytes);
            text
        })
    }

    /// Runs `work` under the deadline, and also returns the paths that it named.
    pub(crate) fn guarded<T>(
        self: &Arc<Self>,
        origin: Origin,
        approved: Option<&Approval>,
        name: &str,
        work: impl FnOnce(&Context) -> Result<T>,
    ) -> (Result<T>, Named) {
        let Origin { caller, stop, on_progress } = origin;
        let stop = stop.within(self.settings.call_timeout);
        let named = parking_lot::Mutex::default();
        let context = Context { workspace: self, caller, stop, approved, on_progress, named: &named };
        let answer = catch_unwind(AssertUnwindSafe(|| work(&context)))
            .unwrap_or_else(|_| Err(Failure::new(format!("{name} hit a bug in Ambit; other calls are not affected"))));
        let mut named = named.into_inner();
        named.paths.iter_mut().for_each(redact_in_place);
        (answer, named)
    }

    pub(crate) fn offers_tool(&self, tool: &str, caller: &Caller) -> bool {
        declarations().iter().any(|known| known.name == tool && self.offer(known, caller).is_ok())
    }
}

impl Context<'_> {
    /// A tool's answer, as a part of a resource, a prompt or a completion.
    pub(crate) fn call_tool(&self, tool: &str, arguments: Value, wants_data: bool) -> Result<Answer> {
        let arguments = if let Value::Object(arguments) = arguments { arguments } else { Map::new() };
        let mut answer = run(self, tool, arguments, wants_data)?;
        answer.data.iter_mut().for_each(tidy);
        redact_in_place(&mut answer.text);
        enforce_budget(&mut answer.text, self.settings().reply_bytes);
        Ok(answer)
    }
}

fn run(context: &Context, tool: &str, arguments: Map<String, Value>, wants_data: bool) -> Result<Answer> {
    let Some(declaration) = declarations().iter().find(|known| known.name == tool || known.aliases.contains(&tool))
    else {
        let offered = context.workspace.offers(context.caller).map(|offer| offer.declaration.name);
        return Err(
            Failure::usage(format!("there is no tool {}", ambit_text::one_line(tool, 80))).suggest(tool, offered)
        );
    };
    context.workspace.offer(declaration, context.caller)?;
    (declaration.run)(context, arguments::coerce(arguments, declaration.input_schema())?, wants_data)
}

/// A model takes an answer about the first folder for one about them all.
fn name_other_folders(caller: &Caller, outcome: &mut Outcome) {
    let folders = caller.sandbox.folders();
    let Some((first, others)) = folders.split_first() else { return };
    let first = first.path.as_ref().map(|first| first.absolute());
    let others = others.iter().filter_map(|folder| folder.path.as_ref());
    let others = others.filter(|other| !first.as_ref().is_some_and(|first| other.absolute().starts_with(first)));
    let others: Vec<String> = others.map(|other| other.shown()).collect();
    if others.is_empty() {
        return;
    }
    let named = Budget(200).fill(others.iter().map(String::as_str), |path| path.len());
    let more = match others.len() - named.len() {
        0 => String::new(),
        more => format!(" and {more} more (get_allowed_paths)"),
    };
    outcome.text += &format!("\nThat is the first folder only. Pass path for another: {}{more}", named.join(", "));
    if let Some(Value::Object(data)) = &mut outcome.data {
        data.insert("otherFolders".into(), others.into());
    }
}

fn failed(failure: Failure, wants_data: bool) -> Outcome {
    Outcome {
        text: failure.to_string(),
        data: wants_data.then(|| json!({ "error": failure.message, "hint": failure.hint })),
        is_error: true,
        is_failure: true,
        is_bad_usage: matches!(failure.cause, Cause::Usage),
        question: if let Cause::NeedsApproval(approval) = failure.cause { Some(*approval) } else { None },
        ..Outcome::default()
    }
}

pub(crate) fn redact_in_place(text: &mut String) {
    if let Cow::Owned(redacted) = ambit_text::redact(text) {
        *text = redacted;
    }
}

/// Redacts every string, and leaves out nulls, for which a portable schema has no type.
fn tidy(value: &mut Value) {
    match value {
        Value::String(text) => redact_in_place(text),
        Value::Array(items) => items.iter_mut().for_each(tidy),
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(tidy);
        }
        _ => {}
    }
}

/// Tools page their own rows. This is for the row that alone is too long.
fn enforce_budget(text: &mut String, limit: usize) {
    if text.len() > limit {
        let notice = format!("\n[Cut here: the whole reply has {} bytes. Ask for less.]", text.len());
        text.truncate(text.floor_char_boundary(limit.saturating_sub(notice.len())));
        text.push_str(&notice);
    }
}
