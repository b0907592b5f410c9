//! `new table` and `new clone`.

use cortex_model::project::SapVersion;

use super::*;

fn further(name: &str, table: &str, fields: &str, version: Option<SapVersion>) -> FurtherTable {
    let product = NewProduct { module_path: SHOP.into(), name: Some(name.into()), ..product(table, "", fields) };
    FurtherTable { product, version }
}

fn copy(source: &str, target: &str) -> ProductClone {
    ProductClone { source: source.into(), target: target.into() }
}

/// The files that are made, the lines that change in the others, and the notes.
fn outline(fixture: &Fixture, generated: &Generated) -> String {
    let created = generated.change.created.keys().map(|path| format!("new {}\n", fixture.snapshot.shown(path)));
    let edits = fixture.diff(&Change { created: Default::default(), ..generated.change.clone() });
    created.chain([edits]).chain(generated.notes.iter().map(|note| format!("note: {note}\n"))).collect()
}

#[test]
fn a_further_table_gets_its_annotation_settings_and_manifest_entries() {
    let fixture = workspace();
    let (_, generated) = checked(&fixture, further("orders", "vbak", "netwr", None).generate(&fixture.snapshot));
    expect![[r#"
        new src/data_modules/acme/sap/products/shop/annotations/orders.yaml
        new src/data_modules/acme/sap/products/shop/definitions/orders.js
        manifest.yaml
        +        - tcurx
        +        - vbak
        table_settings.default.yaml
        +  orders:
        +    materializationType: incremental
        +    dataformTags: [sap, dataproduct]
    "#]]
    .assert_eq(&outline(&fixture, &generated));
}

#[test]
fn a_table_gets_a_variant_for_each_version() {
    let fixture = workspace();
    let (fixture, _) = checked(&fixture, further("items", "acdoca", "hsl", None).generate(&fixture.snapshot));
    let variant = further("items", "bsid", "dmbtr", Some(SapVersion::Ecc));
    let (after, generated) = checked(&fixture, variant.generate(&fixture.snapshot));
    expect![[r#"
        new src/data_modules/acme/sap/products/shop/annotations/ecc/items.yaml
        new src/data_modules/acme/sap/products/shop/definitions/ecc/items.js
        manifest.yaml
        +      ecc:
        +        - bsid
        +        - t001
        +        - tcurx
        table_settings.default.yaml
        +ecc:
        +  items:
        +    materializationType: table
        +    dataformTags: [sap, dataproduct]
        note: The table is rebuilt in full on each run, as rows move out of `bsid`.
    "#]]
    .assert_eq(&outline(&fixture, &generated));
    assert!(variant.generate(&after.snapshot).unwrap_err().to_string().contains("is taken"));
}

#[test]
fn a_module_of_one_version_gains_the_other() {
    let fixture = Fixture::new("//- ledgers.sql view\nSELECT COUNT(*) AS row_count FROM ${source('acdoca')} AS acdoca");
    let generated = further("ledgers", "bsid", "dmbtr", Some(SapVersion::Ecc)).generate(&fixture.snapshot).unwrap();
    fixture.assert_nothing_new(&fixture.changed(&generated.change));
    expect![[r#"
        new src/data_modules/acme/sap/products/shop/annotations/ecc/ledgers.yaml
        new src/data_modules/acme/sap/products/shop/definitions/ecc/ledgers.js
        manifest.yaml
        -    supportedVersions: [s4]
        +    supportedVersions: [ecc, s4]
        +      ecc:
        +        - bsid
        +        - t001
        +        - tcurx
        table_settings.default.yaml
        +ecc:
        +  ledgers:
        +    materializationType: table
        +    dataformTags: [sap, dataproduct]
        definitions/ledgers.js -> definitions/s4/ledgers.js
        note: The table is rebuilt in full on each run, as rows move out of `bsid`.
        note: The module now supports ECC, for which it has only this table.
    "#]]
    .assert_eq(&outline(&fixture, &generated));
}

#[test]
fn a_clone_builds_beside_its_original_and_names_who_could_read_it() {
    let reader = "
//- ../reports/manifest.yaml
category: consumption_product
type: reports
dependencies:
  shop:
    modulePath: acme.sap.products.shop
";
    let fixture = Fixture::new(&format!("{PRICES}{reader}"));
    let generated = copy(SHOP, "north.sap.products.store").generate(&fixture.snapshot).unwrap();
    fixture.assert_nothing_new(&fixture.changed(&generated.change));
    expect![[r#"
        new src/data_modules/north/sap/products/store/annotations/prices.yaml
        new src/data_modules/north/sap/products/store/definitions/prices.js
        new src/data_modules/north/sap/products/store/manifest.yaml
        new src/data_modules/north/sap/products/store/table_settings.default.yaml
        config/config.yaml
        +    - name: north
        +      path: ../src/data_modules/north
        +    - {id: north_store_target, projectId: acme-data, datasetId: north_store}
        +      - moduleId: north_store
        +        modulePath: north.sap.products.store
        +        dataTargetId: north_store_target
        +        dependencyBindings:
        +          sapModule: erp
        note: The copy's tables go to a new dataset, `north_store`, as their names are taken.
        note: `acme.sap.products.reports` could read the copy: set the modulePath of `shop` to `north.sap.products.store`, and bind it to `north_store`.
    "#]].assert_eq(&outline(&fixture, &generated));
}

#[test]
fn a_table_that_is_read_by_its_name_alone_gets_another_in_the_clone() {
    let fixture = Fixture::new(&format!("{PRICES}//- days.sql view\nSELECT p.effdt FROM ${{ctx.ref('prices')}} AS p"));
    let generated = copy(SHOP, "north.sap.products.shop").generate(&fixture.snapshot).unwrap();
    let after = fixture.changed(&generated.change);
    fixture.assert_nothing_new(&after);
    after.export("cloned");
    expect![[r#"
        new src/data_modules/north/sap/products/shop/annotations/days.yaml
        new src/data_modules/north/sap/products/shop/annotations/north_prices.yaml
        new src/data_modules/north/sap/products/shop/definitions/days.js
        new src/data_modules/north/sap/products/shop/definitions/north_prices.js
        new src/data_modules/north/sap/products/shop/manifest.yaml
        new src/data_modules/north/sap/products/shop/table_settings.default.yaml
        config/config.yaml
        +    - name: north
        +      path: ../src/data_modules/north
        +    - {id: north_shop_target, projectId: acme-data, datasetId: north_shop}
        +      - moduleId: north_shop
        +        modulePath: north.sap.products.shop
        +        dataTargetId: north_shop_target
        +        dependencyBindings:
        +          sapModule: erp
        note: The copy of `prices` is called `north_prices`, as the original is read by its name alone.
        note: The copy's tables go to a new dataset, `north_shop`, as their names are taken.
        note: No module reads the original.
    "#]]
    .assert_eq(&outline(&fixture, &generated));
}

#[test]
fn a_clone_renames_a_table_and_no_value_that_is_spelt_alike() {
    let extra = r#"const name = "kinds";
const column = { "kinds": "kind" }[name];
publish(name, { tags: ["kinds"] }).query(`SELECT '${"kinds"}' AS ${column}`);"#;
    let reader = "//- days.sql view\nSELECT kind FROM ${ctx.ref('kinds')}";
    let fixture = Fixture::new(&format!("{PRICES}//- definitions/extra.js\n{extra}\n{reader}"));
    let created = copy(SHOP, "north.sap.products.shop").generate(&fixture.snapshot).unwrap().change.created;
    let (_, copied) = created.iter().find(|(path, _)| path.file_name() == "extra.js").unwrap();
    assert_eq!(copied.trim_end(), extra.replacen("kinds", "north_kinds", 2));
}

#[test]
fn a_wrong_argument_is_refused() {
    let snapshot = &workspace().snapshot;
    let tables = [further("prices", "vbak", "", None), further("items", "acdoca", "", Some(SapVersion::Ecc))];
    let copies = [
        copy(SHOP, SHOP),
        copy(SHOP, "cortex.sap.products.shop"),
        copy("acme.sap.products.shops", "north.sap.products.shop"),
        copy("cortex.sap.foundations.sap", "north.sap.products.shop"),
    ];
    let results = tables.iter().map(|it| it.generate(snapshot)).chain(copies.iter().map(|it| it.generate(snapshot)));
    expect![[r#"
        The name `prices` is taken by src/data_modules/acme/sap/products/shop/annotations/prices.yaml. Choose another.
        `acdoca` does not exist in ECC, which the rest needs.
        The module `acme.sap.products.shop` already exists.
        An upgrade replaces the namespace `cortex`. Name one of your own.
        There is no module `acme.sap.products.shops`. Did you mean `acme.sap.products.shop`?
        `cortex.sap.foundations.sap` is a foundation, which has no definitions. Name a product."#]]
    .assert_eq(&results.map(Result::unwrap_err).join("\n"));
}

#[test]
fn no_generated_name_repeats_itself() {
    let snapshot = workspace().snapshot;
    for table in snapshot.dictionary().table_names() {
        let Ok(generated) = product(&table, "", "").generate(&snapshot) else { continue };
        let text = &generated.change.created[&generated.definition];
        for alias in text.lines().filter_map(|line| Some(line.rsplit_once(" AS ")?.1.trim_end_matches(','))) {
            let words = alias.split('_').collect_vec();
            let (first, second) = words.split_at(words.len() / 2);
            assert_ne!(first, second, "{table}: {alias}");
        }
    }
}
