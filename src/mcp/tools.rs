//! The registry's tools as the protocol lists and calls them.

use super::Server;
use super::work::Lane;
use ambit_tools::{Approval, Call, Effect, Origin, Outcome, declarations};
use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::{CallToolRequestParams, CallToolResult, ContentBlock, Tool, ToolAnnotations};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use std::sync::Arc;

const QUICK_TOOLS: &[&str] = &["read_file", "list_directory", "get_allowed_paths"];

/// Hints that equal the protocol's defaults are left out, except the one that clients act on.
fn annotations(effect: Effect) -> ToolAnnotations {
    let closed_world = ToolAnnotations::new().open_world(false);
    match effect {
        Effect::Reads => closed_world.read_only(true),
        Effect::MaySave | Effect::Adds => closed_world.read_only(false).destructive(false),
        Effect::Changes => closed_world.read_only(false).destructive(true),
        Effect::Runs => ToolAnnotations::new().read_only(false).destructive(true).open_world(true),
    }
}

impl Server {
    pub(super) fn tool_list(&self) -> Vec<Tool> {
        let listed = self.workspace.offers(&self.caller).map(|offer| {
            let declaration = offer.declaration;
            let tool = Tool::new(declaration.name, offer.description, declaration.input_schema().clone())
                .with_annotations(annotations(offer.effect));
            if self.structured { tool.with_raw_output_schema(Arc::new(declaration.output_schema())) } else { tool }
        });
        listed.collect()
    }

    pub(super) async fn dispatch(
        &self,
        request: &CallToolRequestParams,
        approved: Option<Approval>,
        context: &RequestContext<RoleServer>,
    ) -> Result<Outcome, ErrorData> {
        let (tool, arguments) = (request.name.clone(), request.arguments.clone().unwrap_or_default());
        let wants_data = self.structured;
        let outcome = self.run(lane_of(&tool), context, move |workspace, origin| {
            let (Origin { caller, stop, on_progress }, approved) = (origin, approved.as_ref());
            workspace.call(Call { tool: &tool, arguments, caller, stop, wants_data, approved, on_progress })
        });
        outcome.await
    }
}

fn lane_of(tool: &str) -> Lane {
    match declarations().iter().find(|known| known.name == tool || known.aliases.contains(&tool)) {
        Some(known) if matches!(known.effect, Effect::Adds | Effect::Changes) => Lane::Changes,
        Some(known) if !QUICK_TOOLS.contains(&known.name) => Lane::Long,
        _ => Lane::Quick,
    }
}

pub(super) fn result_of(outcome: Outcome) -> CallToolResult {
    let images =
        outcome.images.iter().map(|image| ContentBlock::image(BASE64_STANDARD.encode(&image.bytes), image.media_type));
    let content = [ContentBlock::text(outcome.text)].into_iter().chain(images).collect();
    let mut result = if outcome.is_error { CallToolResult::error(content) } else { CallToolResult::success(content) };
    // A failure's data does not fit the tool's output schema.
    result.structured_content = outcome.data.filter(|_| !outcome.is_failure);
    result
}
