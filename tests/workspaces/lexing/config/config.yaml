data:
  bigQueryLocation: EU
  namespaces:
    - { name: cortex, path: ../src/data_modules/cortex }
    - { name: acme, path: ../src/data_modules/acme }
  datasets:
    - { id: raw, projectId: acme-source, datasetId: sap_raw }
    - { id: foundation, projectId: acme-data, datasetId: sap_foundation }
    - { id: products, projectId: acme-products, datasetId: products }
  modules:
    foundations:
      - moduleId: erp
        modulePath: cortex.sap.foundations.sap
        dataSourceId: raw
        dataTargetId: foundation
        moduleSettings: { sapVersion: s4, mandt: "100" }
    products:
      - moduleId: traps
        modulePath: acme.sap.products.traps
        dataTargetId: products
        dependencyBindings: { sapModule: erp }
