description: Sales orders
fields:
  - name: mandt
    description: Client
  - name: vbeln
    description: Sales Document
  - name: bukrs_vf
    description: Billing Company
  - name: vkorg
    description: Sales Organization
  - name: kunnr
    description: Customer
  - name: erdat
    description: Created On
  - name: netwr
    description: Net Value
  - name: waerk
    description: Currency
  - name: vbtyp
    description: Document Category
