# The columns of the raw tables that tests/workspaces/clean reads, by type.
acdoca:
  NUMERIC: hsl wsl
  STRING: rclnt rldnr rbukrs gjahr belnr docln racct prec_awref segment rhcur rwcur
  TIMESTAMP: recordstamp
bkpf:
  DATE: budat
  STRING: blart waers hwaer mandt bukrs belnr gjahr
  TIMESTAMP: recordstamp
bseg:
  DATE: augdt
  NUMERIC: dmbtr wrbtr menge
  STRING: mandt bukrs belnr gjahr buzei hkont shkzg
  TIMESTAMP: recordstamp
but000:
  STRING: name_org1 client partner
  TIMESTAMP: recordstamp
but0bk:
  NUMERIC: bk_valid_from bk_valid_to
  STRING: mandt partner bkvid iban
  TIMESTAMP: recordstamp
kna1:
  STRING: mandt kunnr name1 land1 vso_r_palhgt zz_reg_cd pstlz
  TIMESTAMP: recordstamp
mbew:
  NUMERIC: stprs
  STRING: mandt matnr bwkey bwtar
  TIMESTAMP: recordstamp
setnode:
  STRING: mandt setclass setname subsetname
  TIMESTAMP: recordstamp
t001:
  STRING: mandt bukrs waers
  TIMESTAMP: recordstamp
t001k:
  STRING: mandt bwkey bukrs
  TIMESTAMP: recordstamp
t001w:
  STRING: mandt werks name1
  TIMESTAMP: recordstamp
t005t:
  STRING: landx mandt land1 spras
  TIMESTAMP: recordstamp
tcurx:
  INT64: currdec
  STRING: currkey
  TIMESTAMP: recordstamp
vbak:
  DATE: audat
  STRING: kunnr vkorg vbeln mandt vbtyp
  TIMESTAMP: recordstamp
vbap:
  NUMERIC: kwmeng netwr
  STRING: mandt vbeln posnr matnr waerk abgru
  TIMESTAMP: recordstamp
