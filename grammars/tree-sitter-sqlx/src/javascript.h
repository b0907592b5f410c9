// Finds where embedded JavaScript ends, by the rules of Dataform's lexer. That lexer knows comments, strings,
// templates and braces, but no regular expressions, so the brace in /[}]/ ends a block.

#ifndef TREE_SITTER_SQLX_JAVASCRIPT_H_
#define TREE_SITTER_SQLX_JAVASCRIPT_H_

#include "tree_sitter/array.h"
#include "tree_sitter/parser.h"

enum { END_OF_FILE = INT32_MIN };

// The text ahead of the lexer, which itself cannot go back.
typedef struct {
    TSLexer *lexer;
    Array(int32_t) characters;
} Lookahead;

static int32_t peek(Lookahead *text, uint32_t index) {
    while (text->characters.size <= index) {
        if (text->lexer->eof(text->lexer)) return END_OF_FILE;
        array_push(&text->characters, text->lexer->lookahead);
        text->lexer->advance(text->lexer, false);
    }
    return *array_get(&text->characters, index);
}

static bool has_pair(Lookahead *text, uint32_t index, char first, char second) {
    return peek(text, index) == first && peek(text, index + 1) == second;
}

static bool is_line_break(int32_t character) {
    return character == '\n' || character == '\r' || character == 0x2028 || character == 0x2029;
}

static uint32_t line_end(Lookahead *text, uint32_t index) {
    while (peek(text, index) != END_OF_FILE && !is_line_break(peek(text, index))) index++;
    return index;
}

static uint32_t block_comment_end(Lookahead *text, uint32_t start) {
    uint32_t index = start + 2;
    for (; peek(text, index) != END_OF_FILE; index++) {
        if (has_pair(text, index, '*', '/')) return index + 2;
    }
    return index;
}

// A string may escape only its quote and the backslash. Otherwise the quote is an ordinary character.
static uint32_t string_end(Lookahead *text, uint32_t start) {
    int32_t quote = peek(text, start);
    for (uint32_t index = start + 1;; index++) {
        int32_t character = peek(text, index);
        if (character == quote) return index + 1;
        if (character == '\n' || character == END_OF_FILE) return start + 1;
        if (character == '\\') {
            int32_t escaped = peek(text, ++index);
            if (escaped != quote && escaped != '\\') return start + 1;
        }
    }
}

// The number of characters before the closing brace, or before the end of the file if there is none.
static uint32_t javascript_length(Lookahead *text) {
    Array(char) open = array_new();
    uint32_t index = 0;
    for (int32_t character; (character = peek(text, index)) != END_OF_FILE;) {
        if (open.size > 0 && *array_back(&open) == '`') {
            // A backslash does not protect a backtick.
            if (character == '`') open.size--;
            if (has_pair(text, index, '$', '{')) {
                array_push(&open, '{');
                index++;
            }
            index++;
        } else if (has_pair(text, index, '/', '/')) {
            index = line_end(text, index);
        } else if (has_pair(text, index, '/', '*')) {
            index = block_comment_end(text, index);
        } else if (character == '\'' || character == '"') {
            index = string_end(text, index);
        } else if (character == '}' && open.size == 0) {
            break;
        } else {
            if (character == '}') open.size--;
            if (character == '{' || character == '`') array_push(&open, (char)character);
            index++;
        }
    }
    array_delete(&open);
    return index;
}

#endif
