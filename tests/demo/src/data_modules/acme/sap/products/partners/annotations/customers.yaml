description: One row for each customer.
fields:
  - name: client_mandt
    description: Client
  - name: customer_kunnr
    description: Customer
  - name: customer_name
    description: Name
  - name: country_land1
    description: Country
  - name: country_name_landx
    description: Country Name
