//! "Did you mean": the existing path nearest to one that is missing.

use crate::context::Context;
use crate::failure::Failure;
use ambit_sandbox::{ApprovedPath, Found, LastLink, Listing, Standing, shown_name, shown_path, walk};
use parking_lot::Mutex;
use std::time::Duration;

/// A hint is not worth a long wait.
const SEARCH_TIME: Duration = Duration::from_millis(250);

pub fn missing(context: &Context, path: &ApprovedPath) -> Failure {
    let failure = Failure::new(format!("{} does not exist", ambit_text::clip(&path.shown(), 400)));
    if let Some(meant) = below_named_folder(context, path) {
        return failure.hint(format!("did you mean {}?", meant.shown()));
    }
    let respelled = respelled(path);
    let candidates = match respelled {
        Some(respelled) if respelled.name().eq_ignore_ascii_case(path.name()) => vec![respelled.shown()],
        _ => same_name_elsewhere(context, path).into_iter().chain(respelled.map(|path| path.shown())).take(3).collect(),
    };
    if candidates.is_empty() {
        return failure.hint("search_files finds a file by a part of its name");
    }
    failure.hint(format!("did you mean {}?", candidates.join(" or ")))
}

/// What exists if the path's first name is taken for that of a served folder.
fn below_named_folder(context: &Context, path: &ApprovedPath) -> Option<ApprovedPath> {
    context.caller.sandbox.folders().into_iter().filter_map(|folder| folder.path).find_map(|folder| {
        let meant = folder.absolute().join(path.relative().strip_prefix(folder.name()).ok()?);
        let resolved = context.caller.sandbox.resolve(&shown_path(&meant), LastLink::Follow).ok()?;
        resolved.info.map(|_| resolved.path)
    })
}

/// The path with each missing name replaced by the nearest one in its folder.
fn respelled(path: &ApprovedPath) -> Option<ApprovedPath> {
    path.relative().iter().try_fold(path.allowed_folder(), |folder, wanted| {
        let listing = Listing::read(&folder).ok()?;
        let visible = || listing.entries.iter().filter(|entry| entry.standing() != Standing::Withheld);
        let entry = visible().find(|entry| entry.name() == wanted).or_else(|| {
            let names: Vec<_> = visible().map(|entry| shown_name(entry.name())).collect();
            let nearest =
                ambit_text::nearest(&ambit_text::clip(&shown_name(wanted), 255), names.iter().map(AsRef::as_ref))?;
            visible().find(|entry| shown_name(entry.name()) == nearest)
        });
        listing.path_of(entry?)
    })
}

/// Paths that end in the same name, those that share more of the ending first.
fn same_name_elsewhere(context: &Context, path: &ApprovedPath) -> Vec<String> {
    let found = Mutex::new(Vec::new());
    walk(&path.allowed_folder(), false, &context.stop.within(SEARCH_TIME), &|visited| {
        if let Found::Folder(listing) = visited {
            let named = listing.entries.iter().filter(|entry| entry.name() == path.name());
            found.lock().extend(named.filter_map(|entry| listing.path_of(entry)));
        }
    });
    let shared_ending = |other: &ApprovedPath| {
        other.relative().iter().rev().zip(path.relative().iter().rev()).take_while(|(a, b)| a == b).count()
    };
    let mut ranked: Vec<_> =
        found.into_inner().iter().map(|other| (usize::MAX - shared_ending(other), other.shown())).collect();
    ranked.sort_by(|a, b| (a.0, a.1.len(), &a.1).cmp(&(b.0, b.1.len(), &b.1)));
    let best = ranked.first().map(|(rank, _)| *rank);
    ranked.into_iter().filter(|(rank, _)| Some(*rank) == best).take(2).map(|(_, shown)| shown).collect()
}
