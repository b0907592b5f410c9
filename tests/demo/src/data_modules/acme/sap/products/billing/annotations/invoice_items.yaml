description: One row for each item of an invoice.
fields:
  - name: client_mandt
    description: Client, PK
  - name: billing_document_vbeln
    description: Billing Document, PK
  - name: item_posnr
    description: Item, PK
  - name: payer_kunrg
    description: Payer
  - name: billing_date_fkdat
    description: Billing Date
  - name: year_of_billing_date_fkdat
    description: Year of Billing Date
  - name: month_of_billing_date_fkdat
    description: Month of Billing Date
  - name: quarter_of_billing_date_fkdat
    description: Quarter of Billing Date
  - name: week_of_billing_date_fkdat
    description: Week of Billing Date
  - name: document_currency_waerk
    description: Document Currency
  - name: net_value_netwr
    description: Net Value
  - name: source_last_updated_at
    description: Source Last Updated At
  - name: bq_loaded_at
    description: BigQuery Loaded At
