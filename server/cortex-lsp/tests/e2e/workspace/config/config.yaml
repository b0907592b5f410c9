data:
  bigQueryLocation: EU
  namespaces:
    - name: cortex
      path: ../src/data_modules/cortex
    - name: acme
      path: ../src/data_modules/acme
  datasets:
    - { id: raw, projectId: acme, datasetId: raw }
    - { id: foundation, projectId: acme, datasetId: foundation }
    - { id: products, projectId: acme, datasetId: products }
  modules:
    foundations:
      - moduleId: erp
        modulePath: cortex.sap.foundations.sap
        dataSourceId: raw
        dataTargetId: foundation
        moduleSettings: { sapVersion: s4, mandt: "100" }
    products:
      - moduleId: sales
        modulePath: acme.sap.products.sales
        dataTargetId: products
        dependencyBindings: { sapModule: erp }
      - moduleId: revenue
        modulePath: acme.sap.products.revenue
        dataTargetId: products
        dependencyBindings: { sales: sales }
