; extends

; The SQL of a Dataform action: the template that `publish(…).query((ctx) => …)` and its like return.
; Each `${…}` stays JavaScript.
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
        (template_string (string_fragment) @injection.content)
        (statement_block (return_statement (template_string (string_fragment) @injection.content)))
      ]))
  (#any-of? @_method "query" "queries" "preOps" "postOps")
  (#eq? @_context "ctx")
  (#set! injection.language "sql")
  (#set! injection.combined))
