description: Revenue for each customer.
fields:
  - name: customer_kunnr
    description: Customer
  - name: currency_waerk
    description: Currency
  - name: revenue
    description: Revenue
