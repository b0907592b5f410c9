//! Tests that hold for all the rules together.

use expect_test::Expect;

use crate::edits::Change;
use crate::fixture::Fixture;

const VIEW: &str = "//- example.sql view\nSELECT 1 AS one FROM ${source('t001')}";

/// Compares every finding of a clean workspace after one replacement in its config.
#[track_caller]
pub(super) fn check_config(old: &str, new: &str, expected: Expect) {
    let changed = with_config(old, new);
    expected.assert_eq(&changed.show_findings(&changed.all_findings()));
}

#[track_caller]
pub(super) fn with_config(old: &str, new: &str) -> Fixture {
    let (fixture, path) = (Fixture::new(VIEW), Fixture::path("/config/config.yaml"));
    assert!(fixture.text(&path).contains(old));
    let mut change = Change::default();
    change.rewrite(fixture.snapshot.files().get(&path).unwrap(), &fixture.text(&path).replace(old, new));
    fixture.changed(&change)
}

#[track_caller]
fn check_clean(files: &str) {
    let fixture = Fixture::new(&format!("{VIEW}\n{}", textwrap::dedent(files)));
    assert_eq!(fixture.show_findings(&fixture.all_findings()), "");
}

#[test]
fn the_keys_of_release_7_1_are_accepted() {
    check_clean(
        "
        //- /config/config.yaml
        data:
          bigQueryLocation: ${LOCATION}
          assertionsEnabled: $ASSERT
          defaultAssertionDataset: checks
          security: {enabled: true, domainRules: [{modulePaths: ['acme.*']}]}
          namespaces:
            - name: cortex
            - name: cortex_samples
            - {name: acme, path: ../src/data_modules/acme}
          datasets:
            - {id: raw, projectId: $PROJECT, datasetId: raw}
            - {id: built, projectId: $PROJECT, datasetId: built}
          modules:
            catalogs:
              - {id: hub, type: analytics_hub, connectionSettings: {listing: a}}
              - {id: bdc, binds_namespaces: [sap_bdc], connection_settings: {catalog_id: c, project: p, location: eu}}
            foundation:
              - moduleId: erp
                modulePath: cortex.sap.foundations.sap
                dataSourceId: raw
                dataTargetId: built
                moduleSettings: {sapVersion: $VERSION, mandt: '100'}
                inlineTableSettings:
                  common:
                    - {source: {tableName: raw_t001, sapTableName: T001}, target: {security: {any: 1}}}
            product:
              - moduleId: shop
                modulePath: acme.sap.products.shop
                dataTargetId: built
                dependencyBindings: {sapModule: erp, surplus: bdc.orders}
                inlineTableSettings: {common: {example: {assertions: [{blocking: true}], retentionDays: 30}}}
              - {moduleId: sample, modulePath: cortex_samples.sap.products.sales, dataTargetId: built}
        deployment:
          targets:
            - {type: git, note: free, targetSettings: {repositoryUrl: ../out}}
        conversationalAnalytics: {agents: []}
        gemini: {app: {displayName: Shop}}
        //- manifest.yaml
        category: source_aligned_product
        builder: sfdc_product
        labels: {line_of_business: sales}
        dependencies:
          sapModule:
            modulePath: cortex.sap.foundations.sap
            supportedVersions: [ecc, s4]
            tables: {common: [t001]}",
    );
}

#[test]
fn files_written_like_googles_are_accepted() {
    check_clean(
        "
        //- table_settings.default.yaml
        # Licence header
        ecc: &tables
          example:
            materializationType: view
            bigQueryLabels:
              - key: data_class
                value: master
            dataformTags: [sap, dataproduct,
            masterdata]
            filters:
              languages: ['E']
              since: 2020-01-01
        s4: *tables
        //- annotations/example.yaml
        description: >-
          A view of
          one number.
        fields:
        - name: one
          description: \"Count: a label that is
            folded over lines, PK.\"
        //- /config/config.yaml.example
        data:
          bigQueryLocation:
          modules: {products: [{moduleId: YOUR_ID}]}",
    );
}
