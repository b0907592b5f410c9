use super::common::{self, offer_replacement, report_with_nearest};
use super::unknown_module::{is_missing, is_wrong_dependency};
use crate::edits::config::bind;
use crate::files::File;
use crate::project::config::{ModuleEntry, has_variable, is_enabled};
use crate::project::manifest::Dependency;
use crate::project::schema::Expected;
use crate::project::{Instance, Module, Project, YamlRole};
use crate::rules::{Check, Findings, Rule, Severity};
use crate::snapshot::Snapshot;
use crate::syntax::yaml::{Kind, Node};
use crate::text::nearest;

pub(super) static RULE: Rule = Rule {
    name: "unbound-dependency",
    severity: Severity::Error,
    summary: "A manifest dependency that the config does not bind, or binds to the wrong kind of module.",
    explanation: "
        The bound module must be enabled, have the path that the manifest gives, and run a supported SAP version. A
        source-aligned product may be bound to foundations only. The fix binds the instance of the module asked for.",
    wrong: "
        //- manifest.yaml
        category: source_aligned_product
        builder: sap_product
        dependencies:
          erpModule:
            modulePath: cortex.sap.foundations.sap",
    right: "
        //- manifest.yaml
        category: source_aligned_product
        builder: sap_product
        dependencies:
          sapModule:
            modulePath: cortex.sap.foundations.sap",
    checks: &[Check::File(check)],
};

fn check(findings: &mut Findings, snapshot: &Snapshot, file: &File) {
    let project = snapshot.project();
    for entry in common::as_config(snapshot, file).into_iter().flat_map(|config| config.modules()) {
        let module = entry.module_path().and_then(|path| project.module(&path));
        let Some(module) = module.filter(|module| module.manifest.is_sound && is_surely_enabled(entry.node)) else {
            continue;
        };
        for dependency in &module.manifest.dependencies {
            match entry.bindings().find(|binding| binding.name() == dependency.key) {
                Some(binding) => check_bound(findings, project, file, (module, dependency), binding.value),
                None => report_unbound(findings, project, file, (module, dependency), entry),
            }
        }
    }
}

fn is_surely_enabled(entry: Node) -> bool {
    is_enabled(entry) && !entry.text_of("enabled").is_some_and(has_variable)
}

fn report_unbound(
    findings: &mut Findings,
    project: &Project,
    file: &File,
    (module, dependency): (&Module, &Dependency),
    entry: ModuleEntry,
) {
    let key = &dependency.key;
    let is_malformed =
        entry.node.get("dependencyBindings").is_some_and(|bindings| !matches!(bindings.kind(), Kind::Map | Kind::Null));
    if is_malformed || Expected::of(YamlRole::Config, entry.node).is_some_and(|map| map.misspells("dependencyBindings"))
    {
        return;
    }
    let mut surplus = entry.bindings().filter(|binding| module.manifest.dependency(binding.name()).is_none());
    if let Some(binding) = surplus.find(|binding| nearest(binding.name(), [key]).is_some()) {
        let message = format!("`{}` has no dependency `{}`", module.path, binding.name());
        report_with_nearest(findings, file, binding.key, &message, Some(key));
        return;
    }
    let Some(id) = entry.node.get("moduleId") else { return };
    let report = findings
        .report(id.range(), format!("`{}` does not bind its dependency `{key}` in `dependencyBindings`", id.scalar()));
    if let Some(provider) = dependency.module_path.as_ref().and_then(|path| project.registered_instance_of(path)) {
        let (entry, key, provider) = (id.range(), key.clone(), provider.id.clone());
        let title = format!("Bind `{key}` of `{}` to `{provider}`", id.scalar());
        report.unsafe_fix(title, move |snapshot| bind(snapshot.project().config()?, entry, &key, &provider));
    }
}

fn check_bound(
    findings: &mut Findings,
    project: &Project,
    file: &File,
    (module, dependency): (&Module, &Dependency),
    binding: Node,
) {
    let Some(bound) = project.instance(binding.scalar()).filter(|instance| instance.entry.is_some()) else {
        let catalog_id = binding.scalar().split('.').next();
        let mut catalogs = project.config().into_iter().flat_map(|config| config.catalogs());
        if catalogs.any(|catalog| catalog.text_of("id") == catalog_id && !is_enabled(catalog)) {
            findings.report(binding.range(), "this catalog is disabled");
        }
        return;
    };
    let Some(message) = fault(project, module, dependency, bound) else { return };
    let report = findings.report(binding.range(), message);
    let mut candidates = dependency.module_path.iter().flat_map(|path| project.instances_of(path));
    if let Some(right) =
        candidates.find(|other| other.entry.is_some() && fault(project, module, dependency, other).is_none())
    {
        offer_replacement(report, file, binding, &right.id);
    }
}

fn fault(project: &Project, module: &Module, dependency: &Dependency, bound: &Instance) -> Option<String> {
    let (id, key, supported) = (&bound.id, &dependency.key, &dependency.supported_versions);
    if !bound.is_enabled {
        return Some(format!("`{id}` is disabled"));
    }
    let wanted = dependency.module_path.as_ref()?;
    if *wanted != bound.module_path {
        // A path that names nothing is `unknown-module`'s.
        let is_explained = has_variable(&bound.module_path)
            || is_missing(project, &bound.module_path)
            || is_wrong_dependency(project, &module.path, wanted);
        return (!is_explained).then(|| format!("`{key}` needs `{wanted}`, but `{id}` is `{}`", bound.module_path));
    }
    match bound.configured_version {
        _ if !bound.is_foundation && !supported.is_empty() => {
            Some(format!("`{key}` has `supportedVersions`, but `{id}` is no SAP foundation"))
        }
        _ if !bound.is_foundation && module.is_source_aligned() => Some(format!(
            "a source-aligned product may read only foundations, but `{id}` is a product; make it a `consumption_product`"
        )),
        Some(version) if !supported.is_empty() && !supported.contains(&version) => {
            Some(format!("`{id}` runs {version}, which is not among the `supportedVersions` of `{}`", module.path))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{check, check_fix};
    use crate::rules::module_files::tests::check_config;

    #[test]
    fn each_wrong_binding_is_one_finding() {
        check_config(
            "sapModule: erp",
            "sapModul: erp",
            expect![[r#"
            config.yaml: sapModul: erp
                         ^^^^^^^^ error: `acme.sap.products.shop` has no dependency `sapModul`; did you mean `sapModule`? [unsafe: Change to `sapModule`]
        "#]],
        );
        check_config(
            "sapModule: erp",
            "sapModule: acme_shop",
            expect![[r#"
            config.yaml: sapModule: acme_shop
                                    ^^^^^^^^^ error: `sapModule` needs `cortex.sap.foundations.sap`, but `acme_shop` is `acme.sap.products.shop` [unsafe: Change to `erp`]
        "#]],
        );
        check_config(
            "dataSourceId: sap_raw",
            "dataSourceId: sap_raw\n        enabled: false",
            expect![[r#"
            config.yaml: sapModule: erp
                                    ^^^ error: `erp` is disabled
        "#]],
        );
        check_config(
            "dependencyBindings",
            "dependencyBinding",
            expect![[r#"
            config.yaml: dependencyBinding:
                         ^^^^^^^^^^^^^^^^^ warning: `dependencyBinding` is not a known key here; did you mean `dependencyBindings`? [unsafe: Change to `dependencyBindings`]
        "#]],
        );
    }

    #[test]
    fn binds_the_module_that_the_manifest_names() {
        check_fix(
            &RULE,
            &RULE.wrong.replace("erpModule", "system"),
            expect![[r#"
            config/config.yaml
            +          system: erp
        "#]],
        );
    }

    #[test]
    fn the_configured_version_must_be_supported() {
        check(
            &RULE,
            &format!("{}\n            supportedVersions: [ecc]", RULE.right),
            expect![[r#"
            config.yaml: sapModule: erp
                                    ^^^ error: `erp` runs S/4, which is not among the `supportedVersions` of `acme.sap.products.shop`
        "#]],
        );
    }
}
