//! Ties an import, as written, to a file of the project. An import that could mean several files means none.

use ambit_manifests::Package;
use ambit_manifests::paths::{ancestors, folder_of, inside, join, name_of};
use foldhash::{HashMap, HashSet};
use std::collections::BTreeSet;

use super::aliases::Aliases;
use super::scan::{Family, Statements};

/// A source file by its index, or the folder that holds it where the language imports whole folders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Target {
    pub file: usize,
    pub is_folder: bool,
}

pub struct Resolver<'a> {
    paths: &'a [&'a str],
    by_path: HashMap<&'a str, usize>,
    by_name: HashMap<&'a str, Vec<usize>>,
    /// A file that stands for its folder: the one named after it, else the first.
    by_folder: HashMap<&'a str, usize>,
    by_namespace: HashMap<String, Target>,
    /// By ecosystem and by the name that importers use.
    packages: HashMap<(&'static str, String), &'a Package>,
    aliases: &'a Aliases,
    /// The folders that hold Python packages, by the first name of each module in them.
    python_roots: HashMap<&'a str, BTreeSet<&'a str>>,
}

const SCRIPT_ENDINGS: [&str; 14] = [
    "",
    ".ts",
    ".tsx",
    ".js",
    ".jsx",
    ".mjs",
    ".cjs",
    ".mts",
    ".d.ts",
    ".vue",
    "/index.ts",
    "/index.tsx",
    "/index.js",
    "/index.jsx",
];

fn first_name(module: &str) -> &str {
    module.split(['/', '.']).next().unwrap_or(module)
}

impl<'a> Resolver<'a> {
    pub fn new(paths: &'a [&'a str], statements: &[Statements], packages: &'a [Package], aliases: &'a Aliases) -> Self {
        let import_name = |package: &Package| match package.ecosystem {
            "Cargo" => package.name.as_ref().map(|name| name.replace('-', "_")),
            _ => package.name.clone(),
        };
        let mut resolver = Self {
            paths,
            by_path: paths.iter().copied().zip(0..).collect(),
            by_name: HashMap::default(),
            by_folder: HashMap::default(),
            by_namespace: HashMap::default(),
            packages: packages.iter().rev().filter_map(|it| Some(((it.ecosystem, import_name(it)?), it))).collect(),
            aliases,
            python_roots: HashMap::default(),
        };
        let mut python_roots = HashSet::default();
        let mut folder_sizes: HashMap<&str, usize> = HashMap::default();
        paths.iter().for_each(|path| *folder_sizes.entry(folder_of(path)).or_default() += 1);
        for (file, (path, statements)) in paths.iter().zip(statements).enumerate() {
            let (folder, name) = (folder_of(path), name_of(path));
            let stem = name.split('.').next().unwrap_or(name);
            resolver.by_name.entry(name).or_default().push(file);
            let standing = resolver.by_folder.entry(folder).or_insert(file);
            if stem == name_of(folder) {
                *standing = file;
            }
            if let Some(namespace) = &statements.namespace {
                // A namespace, and in Kotlin even a file, may recur per platform. The fullest folder has the shared code.
                let names = [(namespace.clone(), !path.ends_with(".ex")), (format!("{namespace}.{stem}"), false)];
                for (name, is_folder) in names {
                    let known = resolver.by_namespace.entry(name).or_insert(Target { file, is_folder });
                    let weight =
                        |file: usize| (paths[file].contains("commonMain"), folder_sizes[folder_of(paths[file])]);
                    if weight(file) > weight(known.file) {
                        *known = Target { file, is_folder };
                    }
                }
            }
            let root = folder_of(folder);
            if name == "__init__.py" && !resolver.is_in_python_package(root) {
                python_roots.insert(root);
            }
        }
        for path in paths.iter().filter(|path| path.ends_with(".py") || path.ends_with(".pyi")) {
            for root in ancestors(folder_of(path)).filter(|above| python_roots.contains(above)) {
                resolver.python_roots.entry(first_name(inside(root, path).unwrap_or(path))).or_default().insert(root);
            }
        }
        resolver
    }

    pub fn resolve(&self, family: Family, importer: &str, import: &str) -> Option<Target> {
        let folder = folder_of(importer);
        let whole_folder = |folder: &str| self.by_folder.get(folder).map(|&file| Target { file, is_folder: true });
        let file = match family {
            Family::C => self.include(folder, import),
            Family::Python => self.python(folder, import),
            Family::JavaScript => self.javascript(folder, import),
            Family::Rust => self.rust(importer, import),
            Family::Go => {
                return whole_folder(&self.in_package("Go", import).map(|(it, rest)| join(it.folder(), rest))?);
            }
            Family::Swift => {
                return ancestors(folder).find_map(|above| whole_folder(&join(above, &format!("Sources/{import}"))));
            }
            Family::Namespaced => {
                // What follows a type or a namespace is a member of it. In C#, only the whole name is a namespace.
                let mut names = std::iter::successors(Some(import), |name| Some(name.rsplit_once('.')?.0));
                let tries = if importer.ends_with(".cs") { 1 } else { 2 };
                return names.by_ref().take(tries).find_map(|name| self.by_namespace.get(name).copied());
            }
            Family::Ruby if import.starts_with("./") => self.file(folder, import, &[".rb", ""]),
            Family::Ruby => self.by_suffix(&format!("lib/{import}.rb")),
            Family::Lua => {
                [".lua", "/init.lua"].iter().find_map(|end| self.by_suffix(&(import.replace('.', "/") + end)))
            }
            Family::Dart => match import.strip_prefix("package:") {
                Some(import) => self
                    .in_package("pub", import)
                    .and_then(|(it, rest)| self.file(&join(it.folder(), "lib"), rest, &[""])),
                None => self.file(folder, import, &[""]),
            },
        };
        file.map(|file| Target { file, is_folder: false })
    }

    /// The file of the same package that is named after a type.
    pub fn neighbour(&self, namespace: &str, name: &str) -> Option<Target> {
        self.by_namespace.get(&format!("{namespace}.{name}")).copied().filter(|target| !target.is_folder)
    }

    fn file(&self, folder: &str, relative: &str, endings: &[&str]) -> Option<usize> {
        let stem = join(folder, relative);
        endings.iter().find_map(|ending| self.by_path.get(format!("{stem}{ending}").trim_start_matches('/')).copied())
    }

    fn by_suffix(&self, suffix: &str) -> Option<usize> {
        let ends_so = |file: &&usize| {
            self.paths[**file].strip_suffix(suffix).is_some_and(|it| it.is_empty() || it.ends_with('/'))
        };
        let mut matching = self.by_name.get(name_of(suffix))?.iter().filter(ends_so);
        matching.next().filter(|_| matching.next().is_none()).copied()
    }

    /// The package whose name starts `import`, and the rest of it.
    fn in_package<'i>(&self, ecosystem: &'static str, import: &'i str) -> Option<(&'a Package, &'i str)> {
        ancestors(import)
            .find_map(|name| Some((*self.packages.get(&(ecosystem, name.to_owned()))?, inside(name, import)?)))
    }

    fn include(&self, folder: &str, import: &str) -> Option<usize> {
        let (opening, header) = import.split_at(1);
        let is_quoted = opening == "\"";
        if let Some(beside) = is_quoted.then(|| self.file(folder, header, &[""])).flatten() {
            return Some(beside);
        }
        // The compiler's search path is unknown: take the nearest folder above the importer that would serve as one.
        let nearness = |file: &usize| {
            let root = self.paths[*file].strip_suffix(header)?;
            let root = if root.is_empty() { root } else { root.strip_suffix('/')? };
            let owner = if name_of(root) == "include" { folder_of(root) } else { root };
            let is_system_header = !is_quoted && !header.contains('/') && owner == root;
            inside(owner, folder).filter(|_| !is_system_header).map(|_| (owner.len(), *file))
        };
        let nearest = self.by_name.get(name_of(header))?.iter().filter_map(nearness).max();
        nearest.map(|(_, file)| file).or_else(|| self.by_suffix(header).filter(|_| is_quoted || header.contains('/')))
    }

    fn is_in_python_package(&self, folder: &str) -> bool {
        ancestors(folder).any(|folder| self.file(folder, "__init__.py", &[""]).is_some())
    }

    fn python(&self, folder: &str, import: &str) -> Option<usize> {
        let name = import.trim_start_matches('.');
        let module = name.replace('.', "/");
        // The last name is a module, or something that the module before it defines.
        let under = |root: &str, may_be_root: bool| {
            let mut modules = ancestors(&module).take(2).filter(|module| may_be_root || !module.is_empty());
            modules.find_map(|module| self.file(root, module, &["/__init__.py", ".py", ".pyi"]))
        };
        match import.len() - name.len() {
            0 => {
                let beside = ancestors(folder).filter(|above| !self.is_in_python_package(above) || above.is_empty());
                let elsewhere = self.python_roots.get(first_name(name)).into_iter().flatten().copied();
                beside.chain(elsewhere).find_map(|root| under(root, false))
            }
            dots => under(ancestors(folder).nth(dots - 1)?, true),
        }
    }

    fn javascript(&self, folder: &str, import: &str) -> Option<usize> {
        // TypeScript imports `x.ts` as `x.js`.
        let script = |folder: &str, relative: &str| {
            let stem = || [".js", ".mjs", ".jsx"].iter().find_map(|ending| relative.strip_suffix(ending));
            self.file(folder, relative, &SCRIPT_ENDINGS).or_else(|| self.file(folder, stem()?, &SCRIPT_ENDINGS))
        };
        let in_source =
            |folder: &str, relative: &str| script(&join(folder, "src"), relative).or_else(|| script(folder, relative));
        if import.starts_with('.') {
            script(folder, import)
        } else if let Some(file) = self.aliases.expand(folder, import).find_map(|path| script("", &path)) {
            Some(file)
        } else if import.starts_with("$lib") {
            // SvelteKit declares it in a config that its build generates.
            ancestors(folder).find_map(|above| script(&join(above, "src"), &import[1..]))
        } else if let Some(aliased) = ["@/", "~/", "src/"].iter().find_map(|alias| import.strip_prefix(alias)) {
            ancestors(folder).find_map(|above| in_source(above, aliased))
        } else {
            let (package, rest) = self.in_package("npm", import)?;
            in_source(package.folder(), rest)
                .or_else(|| script("", package.library.as_ref().filter(|_| rest.is_empty())?))
        }
    }

    fn rust(&self, importer: &str, import: &str) -> Option<usize> {
        const MODULE_ENDINGS: [&str; 4] = [".rs", "/mod.rs", "/lib.rs", "/main.rs"];
        let is_folder_module = matches!(name_of(importer), "mod.rs" | "lib.rs" | "main.rs");
        let own = if is_folder_module { folder_of(importer) } else { importer.trim_end_matches(".rs") };
        let (first, rest) = import.split_once("::").unwrap_or((import, ""));
        let start = match first {
            "crate" => {
                ancestors(folder_of(importer)).find(|it| self.file(it, "", &MODULE_ENDINGS[2..]).is_some())?.to_owned()
            }
            "self" => own.to_owned(),
            "super" => folder_of(own).to_owned(),
            name => match self.packages.get(&("Cargo", name.to_owned())) {
                Some(package) => folder_of(package.library.as_ref()?).to_owned(),
                None => join(own, name),
            },
        };
        let path = join(&start, &rest.replace("super::", "../").replace("::", "/"));
        let mut modules =
            ancestors(&path).take_while(|module| module.len() >= start.len() || rest.starts_with("super"));
        modules.find_map(|module| self.file(module, "", &MODULE_ENDINGS))
    }
}
