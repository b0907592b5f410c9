; These capture names mean the same to Neovim and Helix.

[
  "config"
  "js"
  "pre_operations"
  "post_operations"
  "incremental_where"
  "input"
] @keyword

(statement_separator) @punctuation.delimiter

(sql_comment) @comment

[
  (input_name)
  (string_content)
  "'"
  "\""
  "'''"
  "\"\"\""
] @string

[
  "${"
  "{"
  "}"
] @punctuation.special
