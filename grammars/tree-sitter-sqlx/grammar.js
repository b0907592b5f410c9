/**
 * Dataform's SQLX: SQL with blocks and `${…}` around it.
 *
 * The grammar finds the same boundaries as Dataform's lexer and leaves the SQL and the JavaScript to other parsers.
 * Every text has a tree without errors: whatever lacks its end closes with an empty `unclosed` node.
 */
export default grammar({
  name: "sqlx",

  // White space is part of the SQL.
  extras: () => [],

  externals: ($) => [
    $._text,
    $._block_comment,
    $.statement_separator,
    $._config,
    $._js,
    $._pre_operations,
    $._post_operations,
    $._incremental_where,
    $._input,
    $._block_start,
    $._expression_start,
    $.javascript,
    $._unclosed_javascript,
    $._end_of_file,
    $._error_sentinel,
  ],

  rules: {
    source_file: ($) =>
      repeat(
        choice(
          $.config_block,
          $.js_block,
          $.pre_operations_block,
          $.post_operations_block,
          $.incremental_where_block,
          $.input_block,
          $._sql,
        ),
      ),

    config_block: ($) => seq(alias($._config, "config"), / /, "{", $._block_start, $._javascript_body),
    js_block: ($) => seq(alias($._js, "js"), / /, "{", $._block_start, $._javascript_body),
    interpolation: ($) => seq("${", $._expression_start, $._javascript_body),
    _javascript_body: ($) => seq($.javascript, choice("}", alias($._unclosed_javascript, $.unclosed))),

    pre_operations_block: ($) => seq(alias($._pre_operations, "pre_operations"), $._sql_body),
    post_operations_block: ($) => seq(alias($._post_operations, "post_operations"), $._sql_body),
    incremental_where_block: ($) => seq(alias($._incremental_where, "incremental_where"), $._sql_body),
    input_block: ($) =>
      seq(alias($._input, "input"), / /, $.input_name, repeat(seq(/,\s*/, $.input_name)), $._sql_body),
    input_name: () => /"[\w-]+"/,
    _sql_body: ($) => seq(/ /, "{", repeat($._sql), closedBy($, "}")),

    _sql: ($) => choice($.sql_text, $.sql_comment, $.sql_string, $.interpolation, $.statement_separator),
    sql_text: ($) => prec.right(repeat1($._text)),
    // To Dataform, `#` starts no comment.
    sql_comment: ($) => choice(/--[^\r\n\u2028\u2029]*/, $._block_comment),

    sql_string: ($) =>
      choice(
        string($, "'", $._single_quoted),
        string($, '"', $._double_quoted),
        string($, "'''", $._triple_single_quoted),
        string($, '"""', $._triple_double_quoted),
      ),
    _single_quoted: () => stringContent(/[^'\\$]+/, /\\['\\]?/, /\$/),
    _double_quoted: () => stringContent(/[^"\\$]+/, /\\["\\]?/, /\$/),
    _triple_single_quoted: () => stringContent(/[^'$]+/, /['$]/),
    _triple_double_quoted: () => stringContent(/[^"$]+/, /["$]/),
  },
});

function string($, quote, content) {
  return seq(quote, repeat(choice(alias(content, $.string_content), $.interpolation)), closedBy($, quote));
}

function closedBy($, delimiter) {
  return choice(delimiter, alias($._end_of_file, $.unclosed));
}

function stringContent(...pieces) {
  // Tree-sitter leaves NUL out of negated character classes.
  return prec.right(repeat1(choice(...pieces, "\0")));
}
