//! What a server keeps between calls: the history that it has unpacked, and the state of a large work tree, of which
//! only what the catalog says was touched is compared again.

use crate::context::Context;
use crate::search::catalogs;
use ambit_git::{Baseline, KnownHistory, Local, Repository, Result, Touched};
use ambit_index::{Catalogs, Generation};
use ambit_sandbox::Stop;
use parking_lot::Mutex;
use std::path::PathBuf;
use std::sync::Arc;

/// With fewer, a full look takes under a millisecond.
const FEWEST_FILES: usize = 200;
const MOST_REPOSITORIES: usize = 8;

type Kept = Mutex<Option<(Generation, Baseline)>>;

/// By visible folder, and its place in the work tree.
type Key = (PathBuf, Vec<u8>);

#[derive(Default)]
struct Baselines(Mutex<Vec<(Key, Arc<Kept>)>>);

/// Of the repository that was last asked about, by its visible folder.
#[derive(Default)]
struct LatestHistory(Mutex<(PathBuf, Arc<KnownHistory>)>);

pub fn known_history(context: &Context, repository: &Repository) -> Arc<KnownHistory> {
    let (latest, folder) = (context.workspace.shared::<LatestHistory>(), repository.visible().absolute());
    let mut latest = latest.0.lock();
    if latest.0 != folder {
        *latest = (folder, Arc::default());
    }
    latest.1.clone()
}

fn update(
    kept: &mut Option<(Generation, Baseline)>,
    repository: &Repository,
    catalogs: &Catalogs,
    stop: &Stop,
) -> Result<Local> {
    let changes = catalogs.changes(repository.visible(), kept.as_ref().map(|(generation, _)| *generation), stop);
    let touched = changes.paths.as_deref().map(|changed| Touched { changed, unwatched: &changes.unwatched });
    let (local, baseline) = repository.local_since(kept.as_ref().map(|(_, baseline)| baseline).zip(touched))?;
    *kept = Some((changes.generation, baseline));
    Ok(local)
}

pub fn local(context: &Context, repository: &Repository) -> Result<Local> {
    if !context.settings().resident || !repository.can_keep_baseline() {
        return repository.local();
    }
    let (catalogs, baselines) = (catalogs(context), context.workspace.shared::<Baselines>());
    let key = (repository.visible().absolute(), repository.scope().to_owned());
    let kept = baselines.0.lock().iter().find(|(known, _)| *known == key).map(|(_, kept)| kept.clone());
    if let Some(kept) = kept {
        return match kept.try_lock() {
            Some(mut kept) => update(&mut kept, repository, &catalogs, &context.stop),
            None => repository.local(),
        };
    }
    let local = repository.local()?;
    if local.index.file_count() >= FEWEST_FILES {
        let kept = Arc::<Kept>::default();
        let mut baselines = baselines.0.lock();
        baselines.insert(0, (key, kept.clone()));
        baselines.truncate(MOST_REPOSITORIES);
        let (sandbox, folder) = (context.caller.sandbox.clone(), repository.visible().clone());
        let stop = Stop::default().within(context.settings().call_timeout);
        // Setting the watches takes longer than the answer did, so the first call does not wait for it.
        std::thread::spawn(move || {
            update(&mut kept.lock(), &Repository::open(&sandbox, &folder, &stop)?, &catalogs, &stop)
        });
    }
    Ok(local)
}
