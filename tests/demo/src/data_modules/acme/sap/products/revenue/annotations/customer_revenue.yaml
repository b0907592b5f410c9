description: The value of orders by customer, year and currency.
fields:
  - name: client_mandt
    description: Client
  - name: sold_to_party_kunnr
    description: Sold-To Party
  - name: customer_name
    description: Name
  - name: year_of_document_date_audat
    description: Year of Document Date
  - name: document_currency_waerk
    description: Document Currency
  - name: revenue
    description: Net Value of All Orders
