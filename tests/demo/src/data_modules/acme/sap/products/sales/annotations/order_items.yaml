description: One row for each item of a sales order.
fields:
  - name: client_mandt
    description: Client
  - name: sales_document_vbeln
    description: Sales Document
  - name: item_posnr
    description: Item
  - name: sold_to_party_kunnr
    description: Sold-To Party
  - name: material_number_matnr
    description: Material Number
  - name: document_date_audat
    description: Document Date
  - name: year_of_document_date_audat
    description: Year of Document Date
  - name: month_of_document_date_audat
    description: Month of Document Date
  - name: quarter_of_document_date_audat
    description: Quarter of Document Date
  - name: week_of_document_date_audat
    description: Week of Document Date
  - name: document_currency_waerk
    description: Document Currency
  - name: net_value_netwr
    description: Net Value
