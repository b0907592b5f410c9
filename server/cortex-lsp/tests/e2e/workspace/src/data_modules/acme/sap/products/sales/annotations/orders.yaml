description: Sales orders.
fields:
  - name: client_mandt
    description: Client, PK
  - name: sales_document_vbeln
    description: Sales Document, PK
  - name: customer_kunnr
    description: Customer
  - name: currency_waerk
    description: Currency
  - name: net_value_netwr
    description: Net Value
  - name: source_last_updated_at
    description: Source Last Updated At
  - name: bq_loaded_at
    description: BigQuery Loaded At
