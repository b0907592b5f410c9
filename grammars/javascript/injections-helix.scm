; injections.scm for the older JavaScript grammar of Helix 25.07, whose templates have no `string_fragment`.
(call_expression
  function: (member_expression
    property: (property_identifier) @_method)
  arguments: (arguments
    (arrow_function
      [
        parameter: (identifier) @_context
        parameters: (formal_parameters . (identifier) @_context)
      ]
      body: [
        (template_string) @injection.content
        (statement_block (return_statement (template_string) @injection.content))
      ]))
  (#any-of? @_method "query" "queries" "preOps" "postOps")
  (#eq? @_context "ctx")
  (#set! injection.language "sql"))
