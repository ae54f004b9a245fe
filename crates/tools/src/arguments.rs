//! Takes arguments for what they plainly mean, and refuses the rest by name.

use crate::failure::{Failure, Result};
use crate::schema::Schema;
use serde_json::{Map, Value};

/// Models that fill in every argument send an empty text for the ones they do not mean.
pub fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

/// Other servers' names for `path`, without separators and in lower case.
const PATH_ALIASES: &[&str] = &["targetpath", "filepath", "dirpath", "projectroot"];

/// `arguments` under the schema's own names and types.
pub fn coerce(arguments: Map<String, Value>, schema: &Schema) -> Result<Map<String, Value>> {
    coerce_object(arguments, schema, "")
}

fn coerce_object(given: Map<String, Value>, schema: &Schema, parent: &str) -> Result<Map<String, Value>> {
    let none = Map::new();
    let properties = schema.get("properties").and_then(Value::as_object).unwrap_or(&none);
    let mut coerced = Map::new();
    for (spelled, value) in given.into_iter().filter(|(_, value)| !value.is_null()) {
        let Some((name, Value::Object(property))) = property_named(&spelled, properties) else {
            let failure = Failure::usage(format!("unknown argument {parent}{}", ambit_text::one_line(&spelled, 80)));
            return Err(failure.hint("it takes no arguments").suggest(&spelled, properties.keys().map(String::as_str)));
        };
        let value = coerce_value(value, property, &format!("{parent}{name}"))?;
        if coerced.get(name).is_some_and(|earlier| *earlier != value) {
            return Err(Failure::usage(format!("{parent}{name} is given twice, with different values")));
        }
        coerced.insert(name.clone(), value);
    }
    let required = schema.get("required").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
    match { required }.find(|name| !coerced.contains_key(*name)) {
        Some(name) => Err(Failure::usage(format!("the argument {parent}{name} is required"))),
        None => Ok(coerced),
    }
}

fn plain(name: &str) -> String {
    name.replace(['_', '-'], "").to_ascii_lowercase()
}

fn property_named<'a>(spelled: &str, properties: &'a Schema) -> Option<(&'a String, &'a Value)> {
    properties.get_key_value(spelled).or_else(|| {
        let spelled = plain(spelled);
        let meant = if PATH_ALIASES.contains(&spelled.as_str()) { "path" } else { &spelled };
        properties.iter().find(|(name, _)| name.eq_ignore_ascii_case(meant))
    })
}

fn coerce_value(value: Value, schema: &Schema, name: &str) -> Result<Value> {
    let kind = schema.get("type").and_then(Value::as_str).unwrap_or_default();
    let wrong = |expected: &str, value: &Value| {
        Err(Failure::usage(format!("{name} must be {expected}, not {}", ambit_text::one_line(&value.to_string(), 60))))
    };
    match (kind, value) {
        ("array", value) => {
            let items = match unpacked(value, |inner| inner.is_array() || inner.is_object()) {
                Value::Array(items) => items,
                lone => vec![lone],
            };
            let none = Schema::new();
            let item_schema = schema.get("items").and_then(Value::as_object).unwrap_or(&none);
            let items = items.into_iter().enumerate();
            items.map(|(index, item)| coerce_value(item, item_schema, &format!("{name}[{index}]"))).collect()
        }
        ("object", value) => match unpacked(value, Value::is_object) {
            Value::Object(fields) => coerce_object(fields, schema, &format!("{name}.")).map(Value::Object),
            other => wrong("an object", &other),
        },
        ("integer", value) => match value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()) {
            Some(number) if number >= 0.0 && number.fract() == 0.0 && number < 2f64.powi(53) => {
                Ok((number as u64).into())
            }
            _ => wrong("a whole number, zero or more", &value),
        },
        ("boolean", value) => {
            match value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_lowercase()).as_str() {
                "true" | "1" => Ok(true.into()),
                "false" | "0" => Ok(false.into()),
                _ => wrong("true or false", &value),
            }
        }
        ("string", Value::String(text)) => one_of_enum(text, schema, name),
        ("string", value @ (Value::Number(_) | Value::Bool(_))) => one_of_enum(value.to_string(), schema, name),
        ("string", value) => wrong("a string", &value),
        (_, value) => Ok(value),
    }
}

/// The JSON inside a string, if it is of the wanted shape.
fn unpacked(value: Value, is_wanted: impl Fn(&Value) -> bool) -> Value {
    value.as_str().and_then(|text| serde_json::from_str(text).ok()).filter(is_wanted).unwrap_or(value)
}

fn one_of_enum(text: String, schema: &Schema, name: &str) -> Result<Value> {
    let Some(choices) = schema.get("enum").and_then(Value::as_array) else { return Ok(text.into()) };
    let choices = choices.iter().filter_map(Value::as_str);
    match choices.clone().find(|choice| plain(choice) == plain(text.trim())) {
        Some(choice) => Ok(choice.into()),
        None => {
            Err(Failure::usage(format!("{name} cannot be {}", ambit_text::one_line(&text, 60))).suggest(&text, choices))
        }
    }
}
