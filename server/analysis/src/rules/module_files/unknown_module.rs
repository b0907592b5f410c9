use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::common::{self, report_with_nearest};
use crate::files::File;
use crate::project::config::{Config, ModuleEntry, has_variable, is_enabled};
use crate::project::{GOOGLE_NAMESPACES, Project, namespace_of};
use crate::rules::{Check, Findings, Rule, Severity};
use crate::snapshot::Snapshot;
use crate::syntax::yaml::{Kind, Node};
use crate::text::nearest;

pub(super) static RULE: Rule = Rule {
    name: "unknown-module",
    severity: Severity::Error,
    summary: "A module path, a bound module id or a dataset id that names nothing.",
    explanation: "
        The build stops on each. Disabled entries are exempt, but for their datasets. A module in a namespace whose files
        are not at hand is unknown, not missing: from release 7.1 that goes for Google's, unless the `framework` setting
        says where they are.",
    wrong: "
        //- manifest.yaml
        category: source_aligned_product
        builder: sap_product
        dependencies:
          sapModule:
            modulePath: cortex.sap.foundation.sap",
    right: "
        //- manifest.yaml
        category: source_aligned_product
        builder: sap_product
        dependencies:
          sapModule:
            modulePath: cortex.sap.foundations.sap",
    checks: &[Check::File(check_config), Check::File(check_manifest)],
};

fn check_config(findings: &mut Findings, snapshot: &Snapshot, file: &File) {
    let Some(config) = common::as_config(snapshot, file).filter(|config| config.is_whole()) else { return };
    let project = snapshot.project();
    let datasets = Ids::of(config.datasets().map(|dataset| dataset.get("id")));
    let modules = Ids::of(config.modules().map(|entry| entry.node.get("moduleId")));
    let catalogs = Ids::of(config.catalogs().map(|catalog| catalog.get("id")));
    check_namespaces(findings, project, config);
    for entry in config.modules() {
        let keys = if entry.is_foundation { &["dataSourceId", "dataTargetId"][..] } else { &["dataTargetId"] };
        for id in keys.iter().filter_map(|key| entry.node.get(key)).filter(|id| datasets.lacks(id.text())) {
            report_with_nearest(
                findings,
                file,
                id,
                &format!("there is no dataset with the id `{}`", id.scalar()),
                datasets.nearest(id),
            );
        }
        if !is_enabled(entry.node) {
            continue;
        }
        check_module_path(findings, project, config, entry);
        let is_unknown = |id: &Node| modules.lacks(id.text()) && catalogs.lacks(id.scalar().split('.').next());
        for id in entry.bindings().map(|binding| binding.value).filter(is_unknown) {
            report_with_nearest(
                findings,
                file,
                id,
                &format!("there is no module with the id `{}`", id.scalar()),
                modules.nearest(id),
            );
        }
    }
}

fn check_namespaces(findings: &mut Findings, project: &Project, config: Config) {
    for node in config.namespaces() {
        let Some((name, written)) = node.text_of("name").zip(config.folder_of(node)) else { continue };
        let found = project.namespace(name).and_then(|namespace| namespace.folder.as_ref());
        let is_used = || {
            project.instances().iter().any(|instance| {
                instance.entry.is_some() && instance.is_enabled && namespace_of(&instance.module_path) == name
            })
        };
        // Google's folders are often left out of a repository.
        if let Some(path) = node
            .get("path")
            .filter(|_| found != Some(&written) && (found.is_some() || !GOOGLE_NAMESPACES.contains(&name)) && is_used())
        {
            findings.report(
                path.range(),
                format!("there are no modules in `{}`; the path starts at the config's folder", path.scalar()),
            );
        }
    }
}

fn check_module_path(findings: &mut Findings, project: &Project, config: Config, entry: ModuleEntry) {
    let Some((node, path)) = entry.node.get("modulePath").zip(entry.module_path()) else { return };
    let namespace = namespace_of(&path);
    let is_unlisted = config.data("namespaces").is_some_and(|list| {
        list.kind() == Kind::List
            && list
                .items()
                .all(|item| item.text_of("name").is_some_and(|name| name != namespace && !has_variable(name)))
    });
    if is_missing(project, &path) || is_unlisted && project.module(&path).is_none() {
        let meant = nearest_module(project, &path).filter(|_| node.scalar() == path);
        report_with_nearest(findings, config.file, node, &format!("there is no module `{path}`"), meant);
    } else if is_unlisted {
        findings.report(
            node.range(),
            format!("the namespace `{namespace}` is not in `data.namespaces`, so the build does not find this module"),
        );
    }
}

fn check_manifest(findings: &mut Findings, snapshot: &Snapshot, file: &File) {
    let Some(module) = common::as_manifest(snapshot, file).filter(|module| !module.is_lone) else { return };
    let project = snapshot.project();
    for node in
        file.yaml().root().entries_of("dependencies").filter_map(|dependency| dependency.value.get("modulePath"))
    {
        if node.text().is_some_and(|path| is_wrong_dependency(project, &module.path, path)) {
            let meant = nearest_module(project, node.scalar()).filter(|meant| *meant != module.path);
            report_with_nearest(findings, file, node, &format!("there is no module `{}`", node.scalar()), meant);
        }
    }
}

/// Whether a manifest's `modulePath` is reported. Where the config has the same path, it is reported there.
pub(super) fn is_wrong_dependency(project: &Project, dependent: &str, path: &str) -> bool {
    if project.module(path).is_some() || project.instances_of(path).any(|instance| instance.entry.is_some()) {
        return false;
    }
    let is_slip = || project.modules().any(|module| strsim::osa_distance(&module.path, path) == 1);
    let is_built = project.registered_instance_of(dependent).is_some();
    match is_missing(project, path) {
        true => {
            is_built || !GOOGLE_NAMESPACES.contains(&namespace_of(dependent)) && nearest_module(project, path).is_some()
        }
        false => project.namespace(namespace_of(path)).is_none() && is_slip(),
    }
}

/// Whether the module's namespace is at hand in full, and lacks it.
pub(super) fn is_missing(project: &Project, path: &str) -> bool {
    let is_at_hand = project.namespace(namespace_of(path)).is_some_and(|namespace| namespace.folder.is_some());
    let is_whole = project.includes.has_framework || !GOOGLE_NAMESPACES.contains(&namespace_of(path));
    is_at_hand && is_whole && !has_variable(path) && project.module(path).is_none()
}

pub(super) fn nearest_module<'a>(project: &'a Project, path: &str) -> Option<&'a str> {
    nearest(path, project.modules().map(|module| module.path.as_str()))
}

/// The ids of one kind. If any is missing or comes from the environment, no id is known to be wrong.
struct Ids<'a>(Option<FxHashSet<&'a str>>);

impl<'a> Ids<'a> {
    fn of(nodes: impl Iterator<Item = Option<Node<'a>>>) -> Self {
        Self(nodes.map(|node| node?.text().filter(|id| !has_variable(id))).collect())
    }

    fn lacks(&self, id: Option<&str>) -> bool {
        self.0.as_ref().zip(id).is_some_and(|(ids, id)| !ids.contains(id) && !has_variable(id))
    }

    fn nearest(&self, id: Node) -> Option<&'a str> {
        nearest(id.scalar(), self.0.iter().flatten().copied().sorted())
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;
    use itertools::Itertools;

    use super::RULE;
    use crate::fixture::check_fix;
    use crate::rules::module_files::tests::{check_config, with_config};

    #[test]
    fn each_typo_in_the_config_is_one_finding() {
        check_config(
            "products.shop",
            "products.shops",
            expect![[r#"
            config.yaml: modulePath: acme.sap.products.shops
                                     ^^^^^^^^^^^^^^^^^^^^^^^ error: there is no module `acme.sap.products.shops`; did you mean `acme.sap.products.shop`? [unsafe: Change to `acme.sap.products.shop`]
        "#]],
        );
        check_config(
            "sapModule: erp",
            "sapModule: epr",
            expect![[r#"
            config.yaml: sapModule: epr
                                    ^^^ error: there is no module with the id `epr`; did you mean `erp`? [unsafe: Change to `erp`]
        "#]],
        );
        check_config(
            "dataTargetId: product_target",
            "dataTargetId: products_target",
            expect![[r#"
            config.yaml: dataTargetId: products_target
                                       ^^^^^^^^^^^^^^^ error: there is no dataset with the id `products_target`; did you mean `product_target`? [unsafe: Change to `product_target`]
        "#]],
        );
        check_config(
            "data_modules/acme",
            "modules/acme",
            expect![[r#"
            config.yaml: path: ../src/modules/acme
                               ^^^^^^^^^^^^^^^^^^^ error: there are no modules in `../src/modules/acme`; the path starts at the config's folder
        "#]],
        );
        check_config(
            "    - name: acme\n      path: ../src/data_modules/acme\n",
            "",
            expect![[r#"
            config.yaml: modulePath: acme.sap.products.shop
                                     ^^^^^^^^^^^^^^^^^^^^^^ error: the namespace `acme` is not in `data.namespaces`, so the build does not find this module
        "#]],
        );
    }

    #[test]
    fn a_misspelt_or_misplaced_list_has_no_consequences() {
        let rules = |old, new| with_config(old, new).all_findings().iter().map(|finding| finding.rule.name).join(" ");
        for (old, new) in [
            ("datasets:", "dataset:"),
            ("foundations:", "fondations:"),
            ("  modules:", "  moduls:"),
            ("products:", "prodcts:"),
        ] {
            assert_eq!(rules(old, new), "unknown-setting");
        }
        assert_eq!(rules("    products:\n", ""), "invalid-setting");
    }

    #[test]
    fn variables_and_disabled_entries_are_not_judged() {
        check_config("products.shop", "products.${PRODUCT}", expect![""]);
        check_config("sapModule: erp", "sapModule: $ERP", expect![""]);
        check_config("sapModule: erp", "sapModule: gone\n        enabled: false", expect![""]);
    }

    #[test]
    fn corrects_a_manifest() {
        check_fix(
            &RULE,
            RULE.wrong,
            expect![[r#"
            manifest.yaml
            -    modulePath: cortex.sap.foundation.sap
            +    modulePath: cortex.sap.foundations.sap
        "#]],
        );
    }
}
