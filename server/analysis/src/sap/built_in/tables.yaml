# The built-in SAP dictionary. It is model-labelled: written by a language model from its knowledge of SAP, and not
# read from a SAP system. docs/sap-dictionary.md describes the format.
---
table: bkpf
label: Accounting Document Header
key: mandt bukrs belnr gjahr
joins: { t001: bukrs }
fields: blart bldat budat monat cpudt usnam tcode xblnr stblg stjah bktxt waers kursf bstat awtyp awkey hwaer hwae2 hwae3
currencies: waers hwaer hwae2 hwae3
decimals: kursf
primary_dates: bldat budat
dates: cpudt aedat upddt wwert
---
table: bseg
label: Accounting Document Item
key: mandt bukrs belnr gjahr buzei
joins: { bkpf: bukrs belnr gjahr, t001: bukrs }
fields: augdt augbl bschl koart shkzg mwskz dmbtr wrbtr zuonr sgtxt kokrs kostl hkont kunnr lifnr zterm matnr werks prctr
amounts:
  bkpf.hwaer t001.waers h_hwaer: dmbtr mwsts hwbas sknto txbhw kzbtr
  bkpf.waers h_waers: wrbtr wmwst fwbas skfbt wskto nebtr qbshb
  bkpf.hwae2 h_hwae2: dmbe2 mwst2 sknt2
  bkpf.hwae3 h_hwae3: dmbe3 mwst3 sknt3
  pswsl: pswbt
currencies: pswsl h_hwaer h_waers h_hwae2 h_hwae3
dates: augdt zfbdt valut
s4_fields: h_hwaer h_waers h_hwae2 h_hwae3
---
table: acdoca
label: Universal Journal Entry Line Item
only_in: s4
key: rclnt rldnr rbukrs gjahr belnr docln
joins: { bkpf: rbukrs=bukrs belnr gjahr, t001: rbukrs=bukrs }
fields: racct rcntr prctr segment drcrk poper blart kunnr lifnr matnr
amounts:
  rhcur t001.waers bkpf.hwaer: hsl
  rwcur bkpf.waers: wsl
  rtcur: tsl
  rkcur: ksl
currencies: rhcur rwcur rtcur rkcur
primary_dates: budat bldat
---
table: vbak
label: Sales Document Header
key: mandt vbeln
joins: { kna1: kunnr }
fields: erdat ernam audat vbtyp auart netwr waerk vkorg vtweg spart kunnr
amounts: { waerk: netwr }
currencies: waerk
primary_dates: audat
dates: erdat aedat vdatu
---
table: vbap
label: Sales Document Item
key: mandt vbeln posnr
joins: { vbak: vbeln, mara: matnr, makt: matnr, t001w: werks }
fields: matnr matkl arktx pstyv netwr waerk kwmeng vrkme werks
amounts: { waerk vbak.waerk: netwr netpr mwsbp wavwr }
currencies: waerk
quantities: kwmeng
units: vrkme
dates: erdat aedat
---
table: t001
label: Company Code
key: mandt bukrs
fields: butxt ort01 land1 waers spras ktopl periv
currencies: waers
---
table: t001k
label: Valuation Area
key: mandt bwkey
joins: { t001: bukrs }
fields: bukrs bwmod
---
table: t001w
label: Plant
key: mandt werks
joins: { t001k: bwkey }
fields: name1 bwkey land1 regio ort01 vkorg ekorg
---
table: kna1
label: Customer
key: mandt kunnr
joins: { t005t: land1 }
fields: land1 name1 name2 ort01 pstlz regio stras adrnr erdat ernam ktokd loevm spras
amounts: { uwaer: umsa1 }
currencies: uwaer
dates: erdat
---
table: mara
label: Material
key: mandt matnr
joins: { makt: matnr }
fields: ersda ernam laeda mtart matkl meins
units: meins
dates: ersda laeda
---
table: makt
label: Material Description
key: mandt matnr spras
language: spras
fields: maktx maktg
---
table: mbew
label: Material Valuation
key: mandt matnr bwkey bwtar
joins: { t001k: bwkey, mara: matnr }
fields: lbkum salk3 vprsv verpr stprs peinh bklas
amounts: { t001k.t001.waers: salk3 verpr stprs stprv zkprs }
quantities: lbkum
decimals: peinh
---
table: tcurx
label: Decimal Places in Currencies
key: currkey
currencies: currkey
integers: currdec
---
table: tcurr
label: Exchange Rate
key: mandt kurst fcurr tcurr gdatu
currencies: fcurr tcurr
decimals: ukurs ffact tfact
---
table: but000
label: Business Partner
key: client partner
fields: type bu_group name_org1 name_last name_first
dates: crdat chdat
valid_from: valid_from
valid_to: valid_to
---
table: but0bk
label: Business Partner Bank Details
key: client partner bkvid
joins: { but000: partner }
fields: banks bankl bankn koinh iban
valid_from: bk_valid_from
valid_to: bk_valid_to
---
table: t005t
label: Country Name
key: mandt spras land1
language: spras
fields: landx natio landx50
---
table: sflight
label: Flight
key: mandt carrid connid fldate
fields: price currency planetype
amounts: { currency: price paymentsum }
currencies: currency
integers: seatsmax seatsocc
dates: fldate
