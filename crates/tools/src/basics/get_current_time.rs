use crate::arguments::given;
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::registry::{Tool, ToolSet};
use crate::reply::Reply;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub struct GetCurrentTime;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    /// Such as Europe/Paris or +05:30. Default: the user's
    timezone: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    time: String,
    weekday: String,
    timezone: String,
    unix_seconds: i64,
}

impl Tool for GetCurrentTime {
    const NAME: &'static str = "get_current_time";
    const SET: ToolSet = ToolSet::Basics;
    const DESCRIPTION: &'static str = "The date and time now, with the UTC offset.";
    const POSITIONAL: &'static [&'static str] = &["timezone"];
    const EXAMPLE: &'static str = "Asia/Tokyo";
    type Input = Input;
    type Output = Output;

    fn run(_: &Context, input: Input) -> Result<Output> {
        let zone = given(&input.timezone).map(named_zone).transpose()?;
        let now = Timestamp::now().to_zoned(zone.unwrap_or_else(TimeZone::system));
        Ok(Output {
            time: now.strftime("%Y-%m-%dT%H:%M:%S%:z").to_string(),
            weekday: now.strftime("%A").to_string(),
            timezone: now.strftime("%:Q").to_string(),
            unix_seconds: now.timestamp().as_second(),
        })
    }
}

fn named_zone(name: &str) -> Result<TimeZone> {
    let as_offset = || {
        jiff::fmt::temporal::DateTimeParser::new().parse_time_zone(name).ok().filter(|_| name.starts_with(['+', '-']))
    };
    TimeZone::get(&name.replace(' ', "_")).ok().or_else(as_offset).ok_or_else(|| {
        let failure = Failure::new(format!("there is no time zone {}", ambit_text::one_line(name, 60)));
        let known: Vec<String> = jiff::tz::db().available().map(|zone| zone.to_string()).collect();
        match ambit_text::nearest(&ambit_text::clip(name, 60), known.iter().map(String::as_str)) {
            Some(nearest) => failure.hint(format!("did you mean {nearest}?")),
            None => failure.hint("use a name such as America/New_York, or an offset such as -05:00"),
        }
    })
}

impl Reply for Output {
    fn render(&self) -> String {
        format!("{} ({}, {})", self.time, self.weekday, self.timezone)
    }
}
