// The tokens of SQLX that depend on what follows them.

#include <string.h>

#include "javascript.h"
#include "tree_sitter/alloc.h"

// In the order of `externals` in grammar.js.
typedef enum {
    TEXT,
    BLOCK_COMMENT,
    STATEMENT_SEPARATOR,
    CONFIG,
    JS,
    PRE_OPERATIONS,
    POST_OPERATIONS,
    INCREMENTAL_WHERE,
    INPUT,
    BLOCK_START,
    EXPRESSION_START,
    JAVASCRIPT,
    UNCLOSED_JAVASCRIPT,
    UNCLOSED_AT_END,
    ERROR_SENTINEL,
} Token;

static const char *const KEYWORDS[] = {
    [CONFIG] = "config",
    [JS] = "js",
    [PRE_OPERATIONS] = "pre_operations",
    [POST_OPERATIONS] = "post_operations",
    [INCREMENTAL_WHERE] = "incremental_where",
    [INPUT] = "input",
};

typedef struct {
    // Measured by the empty token before the JavaScript.
    uint32_t javascript_length;
    // Each search that reaches the end of the file is made once, which keeps parsing linear.
    bool has_unclosed_expression;
    bool has_unclosed_comment;
} Scanner;

static void advance(TSLexer *lexer) { lexer->advance(lexer, false); }

static bool eat(TSLexer *lexer, char character) {
    if (lexer->lookahead != character) return false;
    advance(lexer);
    return true;
}

static bool is_blank(int32_t character) {
    return character == ' ' || character == '\t' || character == '\v' || character == '\f' || character == 0xA0;
}

static bool is_keyword_character(int32_t character) {
    return (character >= 'a' && character <= 'z') || character == '_';
}

static bool is_name_character(int32_t character) {
    return is_keyword_character(character) || character == '-' || (character >= 'A' && character <= 'Z') ||
           (character >= '0' && character <= '9');
}

static bool may_start_token(int32_t character) {
    return character == '$' || character == '\'' || character == '"' || character == '-' || character == '/' ||
           character == '}';
}

static void eat_blanks(TSLexer *lexer) {
    while (is_blank(lexer->lookahead)) advance(lexer);
}

// Reads a lower-case word, and gives the keyword that it spells or else TEXT.
static Token eat_word(TSLexer *lexer) {
    char word[sizeof "incremental_where" + 1] = {0};
    for (size_t length = 0; is_keyword_character(lexer->lookahead); advance(lexer)) {
        if (length < sizeof word - 1) word[length++] = (char)lexer->lookahead;
    }
    for (Token keyword = CONFIG; keyword <= INPUT; keyword++) {
        if (strcmp(word, KEYWORDS[keyword]) == 0) return keyword;
    }
    return TEXT;
}

static bool eat_input_names(TSLexer *lexer) {
    for (;;) {
        if (!eat(lexer, '"') || !is_name_character(lexer->lookahead)) return false;
        while (is_name_character(lexer->lookahead)) advance(lexer);
        if (!eat(lexer, '"')) return false;
        if (!eat(lexer, ',')) return true;
        while (eat(lexer, ' ') || eat(lexer, '\t') || eat(lexer, '\r') || eat(lexer, '\n')) {}
    }
}

// A keyword opens a block only with exactly one space before the brace.
static bool opens_block(TSLexer *lexer, Token keyword) {
    if (keyword == INPUT && !(eat(lexer, ' ') && eat_input_names(lexer))) return false;
    return eat(lexer, ' ') && eat(lexer, '{');
}

// Follows the first two dashes of a separator, which has to end its line but need not start it.
static bool eat_separator_end(TSLexer *lexer) {
    if (!eat(lexer, '-')) return false;
    eat_blanks(lexer);
    return lexer->eof(lexer) || is_line_break(lexer->lookahead);
}

static bool eat_comment_end(Scanner *scanner, TSLexer *lexer) {
    while (!scanner->has_unclosed_comment) {
        if (!eat(lexer, '*')) {
            advance(lexer);
        } else if (eat(lexer, '/')) {
            return true;
        }
        scanner->has_unclosed_comment = lexer->eof(lexer);
    }
    return false;
}

// Extends a text up to the next place where another token may start.
static void eat_text(TSLexer *lexer) {
    for (;;) {
        lexer->mark_end(lexer);
        if (lexer->eof(lexer) || may_start_token(lexer->lookahead)) return;
        if (is_keyword_character(lexer->lookahead)) {
            if (eat_word(lexer) != TEXT) return;
        } else if (is_blank(lexer->lookahead)) {
            eat_blanks(lexer);
            if (lexer->lookahead == '-') return;
        } else {
            advance(lexer);
        }
    }
}

static bool emit(TSLexer *lexer, Token token) {
    lexer->result_symbol = token;
    return true;
}

static bool emit_up_to_here(TSLexer *lexer, Token token) {
    lexer->mark_end(lexer);
    return emit(lexer, token);
}

// Gives false for the tokens that grammar.js spells out.
static bool scan_sql(Scanner *scanner, TSLexer *lexer, bool is_in_block) {
    int32_t first = lexer->lookahead;
    if (first == '\'' || first == '"' || (first == '}' && is_in_block)) return false;

    if (is_keyword_character(first)) {
        Token keyword = eat_word(lexer);
        lexer->mark_end(lexer);
        if (keyword != TEXT) return emit(lexer, !is_in_block && opens_block(lexer, keyword) ? keyword : TEXT);
    } else if (is_blank(first)) {
        eat_blanks(lexer);
        lexer->mark_end(lexer);
        if (eat(lexer, '-')) {
            bool is_separator = eat(lexer, '-') && eat_separator_end(lexer);
            return is_separator ? emit_up_to_here(lexer, STATEMENT_SEPARATOR) : emit(lexer, TEXT);
        }
    } else {
        advance(lexer);
        lexer->mark_end(lexer);
        if (first == '$' && eat(lexer, '{')) return false;
        if (first == '-' && eat(lexer, '-')) {
            return eat_separator_end(lexer) && emit_up_to_here(lexer, STATEMENT_SEPARATOR);
        }
        if (first == '/' && eat(lexer, '*')) {
            return eat_comment_end(scanner, lexer) ? emit_up_to_here(lexer, BLOCK_COMMENT) : emit(lexer, TEXT);
        }
    }
    eat_text(lexer);
    return emit(lexer, TEXT);
}

static bool measure_javascript(Scanner *scanner, TSLexer *lexer, Token start) {
    lexer->mark_end(lexer);
    Lookahead text = {lexer, array_new()};
    uint32_t length = javascript_length(&text);
    // A `${` that is still being typed ends with its line, so that the SQL below it survives.
    if (start == EXPRESSION_START && peek(&text, length) == END_OF_FILE && !scanner->has_unclosed_expression) {
        scanner->has_unclosed_expression = true;
        length = line_end(&text, 0);
    }
    scanner->javascript_length = length;
    array_delete(&text.characters);
    return emit(lexer, start);
}

static bool scan_javascript(Scanner *scanner, TSLexer *lexer) {
    for (; scanner->javascript_length > 0; scanner->javascript_length--) advance(lexer);
    return emit(lexer, JAVASCRIPT);
}

bool tree_sitter_sqlx_external_scanner_scan(void *scanner, TSLexer *lexer, const bool *valid) {
    if (valid[ERROR_SENTINEL]) return false;
    if (valid[BLOCK_START]) return measure_javascript(scanner, lexer, BLOCK_START);
    if (valid[EXPRESSION_START]) return measure_javascript(scanner, lexer, EXPRESSION_START);
    if (valid[JAVASCRIPT]) return scan_javascript(scanner, lexer);
    if (valid[UNCLOSED_JAVASCRIPT]) return lexer->lookahead != '}' && emit(lexer, UNCLOSED_JAVASCRIPT);
    if (lexer->eof(lexer)) return valid[UNCLOSED_AT_END] && emit(lexer, UNCLOSED_AT_END);
    return valid[TEXT] && scan_sql(scanner, lexer, !valid[CONFIG]);
}

void *tree_sitter_sqlx_external_scanner_create(void) { return ts_calloc(1, sizeof(Scanner)); }

void tree_sitter_sqlx_external_scanner_destroy(void *scanner) { ts_free(scanner); }

unsigned tree_sitter_sqlx_external_scanner_serialize(void *scanner, char *buffer) {
    memcpy(buffer, scanner, sizeof(Scanner));
    return sizeof(Scanner);
}

void tree_sitter_sqlx_external_scanner_deserialize(void *scanner, const char *buffer, unsigned length) {
    memset(scanner, 0, sizeof(Scanner));
    if (length == sizeof(Scanner)) memcpy(scanner, buffer, length);
}
