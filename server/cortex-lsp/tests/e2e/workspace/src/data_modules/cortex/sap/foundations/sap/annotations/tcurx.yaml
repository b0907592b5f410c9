description: Decimal places of currencies
fields:
  - name: currkey
    description: Currency
  - name: currdec
    description: Decimal Places
