//! What the brief and the generated pages say about a project.

use super::entry_points::{EntryPoint, entry_points};
use super::guides::Guides;
use super::languages::{LanguageShare, languages};
use super::layout::{FolderFacts, layout};
use super::readme;
use super::tree::ProjectTree;
use crate::context::Context;
use crate::failure::Result;
use ambit_manifests::paths::{Role, below, folder_of, inside, name_of};
use ambit_manifests::{Command, Framework, Package, Survey};
use ambit_text::one_line;
use schemars::JsonSchema;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;

const MOST_MAIN_PACKAGES: usize = 200;
const COMMANDS_PER_PURPOSE: usize = 4;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Facts {
    pub name: String,
    pub version: Option<String>,
    /// From the manifest.
    pub description: Option<String>,
    /// The README's opening paragraph.
    pub introduction: Option<String>,
    pub license: Option<String>,
    pub requires: Vec<String>,
    pub files: usize,
    pub code_lines: u64,
    pub languages: Vec<LanguageShare>,
    pub frameworks: Vec<Framework>,
    pub layout: Vec<FolderFacts>,
    /// Named packages in folders of their own.
    pub members: Vec<Member>,
    pub entry_points: Vec<EntryPoint>,
    pub commands: Vec<Command>,
    #[serde(flatten)]
    pub guides: Guides,
    #[serde(skip)]
    pub survey: Survey,
}

#[derive(Serialize, JsonSchema)]
pub struct Member {
    pub name: String,
    pub path: String,
    pub description: Option<String>,
}

impl Facts {
    pub fn gather(context: &Context, tree: &ProjectTree) -> Result<Self> {
        let paths: Vec<&str> = tree.paths().collect();
        let own: Vec<&str> =
            tree.own_source().filter(|path| ambit_syntax::Language::for_file_name(path).is_some()).collect();
        let survey = tree.survey();
        let main = main_packages(tree, &survey, &own);

        // A manifest that is there for a little tooling does not say what the project is.
        let is_major = |package: &Package| own.iter().filter(|path| package.serves(path)).count() * 4 >= own.len();
        let top: Vec<&Package> = main.iter().copied().filter(|it| it.folder() == tree.scope && is_major(it)).collect();
        let lead = top.iter().find(|package| package.name.is_some());
        let guides = Guides::of(tree);
        let folder_name = tree.start.name().to_string_lossy();
        let readme = guides.readme.as_ref().and_then(|path| tree.text(path).ok().flatten());
        let opening = {
            let names: Vec<&str> =
                [&*folder_name].into_iter().chain(lead.and_then(|lead| lead.name.as_deref()).map(name_of)).collect();
            readme::opening(readme.as_deref().unwrap_or_default(), &names)
        };
        // The top of a workspace has a name that nobody uses.
        let is_only_root = |lead: &&&Package| {
            lead.workspace.is_some()
                && !lead.library.as_ref().is_some_and(|it| tree.has(it))
                && lead.executables.is_empty()
        };
        let package_name = lead.filter(|lead| !is_only_root(lead)).and_then(|lead| lead.name.clone());
        let name = package_name.or(opening.title).unwrap_or_else(|| folder_name.into_owned());
        let members = members(tree, &main);
        // A monorepo is described by the package that it is named after.
        let namesake = members
            .iter()
            .filter(|member| name.to_lowercase().starts_with(name_of(&member.name)))
            .find_map(|it| it.description.clone());

        let (code_lines, languages) = languages(context, tree)?;
        let mut commands =
            ambit_manifests::commands(&tree.scope, &paths, &main, top.first().copied(), &|path| tree.text(path));
        let mut per_purpose = BTreeMap::new();
        commands.retain(|command| {
            *per_purpose.entry(command.purpose).and_modify(|count| *count += 1).or_insert(1) <= COMMANDS_PER_PURPOSE
        });
        let field = |get: fn(&Package) -> &Option<String>, limit| {
            lead.and_then(|lead| get(lead).as_deref()).map(|it| one_line(it, limit))
        };
        Ok(Self {
            name: one_line(&name, 100),
            version: field(|lead| &lead.version, 40),
            description: field(|lead| &lead.description, 300).or(namesake).filter(|text| *text != name),
            introduction: opening.paragraph,
            license: field(|lead| &lead.license, 80),
            requires: main
                .first()
                .iter()
                .flat_map(|package| &package.requires)
                .take(5)
                .map(|it| one_line(it, 60))
                .collect(),
            files: paths.len(),
            code_lines,
            layout: layout(tree, &paths, &own, &languages),
            languages,
            frameworks: ambit_manifests::frameworks(&main),
            members,
            entry_points: entry_points(tree, &main, is_major),
            commands,
            guides,
            survey,
        })
    }

    pub fn purpose(&self) -> Option<&str> {
        self.description.as_deref().or(self.introduction.as_deref())
    }
}

/// The packages that make up the project, those with the most source first.
fn main_packages<'a>(tree: &ProjectTree, survey: &'a Survey, own: &[&str]) -> Vec<&'a Package> {
    // What lies inside a workspace without belonging to it is a template or a tool of the build.
    let is_stray = |package: &Package| {
        let roots = survey
            .packages
            .iter()
            .take(MOST_MAIN_PACKAGES)
            .filter(|root| root.workspace.as_deref() == Some(root.folder()));
        roots.filter(|root| root.ecosystem == package.ecosystem).any(|root| {
            inside(root.folder(), package.folder()).is_some_and(|rest| !rest.is_empty())
                && package.workspace != root.workspace
        })
    };
    // Flutter and React Native drive the build in their `android` folder themselves.
    let is_driven = |package: &Package| {
        let has_driver =
            || survey.packages.iter().any(|other| other.depends_on("flutter") || other.depends_on("react-native"));
        package.ecosystem == "Gradle"
            && tree.relative(package.folder()).split('/').any(|part| part == "android")
            && has_driver()
    };
    let main = survey
        .packages
        .iter()
        .filter(|package| package.role == Role::Source && !is_stray(package) && !is_driven(package));
    let mut main: Vec<&Package> = main.take(MOST_MAIN_PACKAGES).collect();
    // A helper deep in the tree, in a language that the project hardly uses.
    main.retain(|package| {
        package.folder() == tree.scope || own.iter().filter(|path| package.serves(path)).count() * 100 >= own.len()
    });
    main.sort_by_cached_key(|package| {
        let folder = if package.name.is_none() && name_of(package.folder()) == "requirements" {
            folder_of(package.folder())
        } else {
            package.folder()
        };
        (Reverse(below(own, folder).iter().filter(|path| package.serves(path)).count()), folder != tree.scope)
    });
    main
}

fn members(tree: &ProjectTree, main: &[&Package]) -> Vec<Member> {
    let members = main.iter().filter(|package| package.folder() != tree.scope).filter_map(|package| {
        let description = package.description.as_deref().map(|description| one_line(description, 200));
        Some(Member {
            name: one_line(package.name.as_ref()?, 100),
            path: format!("{}/", package.folder()),
            description,
        })
    });
    members.collect()
}
