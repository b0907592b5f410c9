data:
  bigQueryLocation: EU
  namespaces:
    - name: cortex
      path: ../src/data_modules/cortex
    - name: acme
      path: ../src/data_modules/acme
  datasets:
    - id: sap_raw
      projectId: acme-source
      datasetId: sap_raw
    - id: sap_foundation
      projectId: acme-data
      datasetId: sap_foundation
    - id: product_target
      projectId: acme-data
      datasetId: products
  modules:
    foundations:
      - moduleId: erp
        modulePath: cortex.sap.foundations.sap
        dataSourceId: sap_raw
        dataTargetId: sap_foundation
        moduleSettings:
          sapVersion: s4
          mandt: "100"
    products:
      - moduleId: acme_billing
        modulePath: acme.sap.products.billing
        dataTargetId: product_target
        dependencyBindings:
          sapModule: erp
      - moduleId: acme_partners
        modulePath: acme.sap.products.partners
        dataTargetId: product_target
        dependencyBindings:
          sapModule: erp
      - moduleId: acme_sales
        modulePath: acme.sap.products.sales
        dataTargetId: product_target
        dependencyBindings:
          sapModule: erp
      - moduleId: acme_revenue
        modulePath: acme.sap.products.revenue
        dataTargetId: product_target
        dependencyBindings:
          sales: acme_sales
          partners: acme_partners
