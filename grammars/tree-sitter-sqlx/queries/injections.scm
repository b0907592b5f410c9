; A config block keeps its braces, so that it reads as an object.
((config_block
  "{" @injection.content
  (javascript) @injection.content
  "}" @injection.content)
  (#set! injection.language "javascript"))

((js_block
  (javascript) @injection.content)
  (#set! injection.language "javascript"))

((interpolation
  (javascript) @injection.content)
  (#set! injection.language "javascript"))

([
  (sql_text)
  (sql_string)
] @injection.content
  (#set! injection.language "sql")
  (#set! injection.include-children)
  (#set! injection.combined))
