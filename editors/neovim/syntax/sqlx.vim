" Colours for SQLX without tree-sitter parsers.
if exists('b:current_syntax')
  finish
endif

syntax include @sqlxJavaScript syntax/javascript.vim
unlet! b:current_syntax
runtime! syntax/sql.vim
" The region that colours these words would also let JavaScript match inside their statements.
silent! syntax clear sqlFold
syntax keyword sqlStatement create update alter select insert
syntax case match

syntax region sqlxBraces matchgroup=Delimiter start=/{/ end=/}/ contained contains=@sqlxJavaScript,sqlxBraces
syntax region sqlxBlock matchgroup=Keyword start=/\<\%(config\|js\) {/ end=/}/ contains=@sqlxJavaScript,sqlxBraces
syntax region sqlxInterpolation matchgroup=Special start=/\${/ end=/}/ contains=@sqlxJavaScript,sqlxBraces containedin=sqlString
syntax match sqlxKeyword /\<\%(pre_operations\|post_operations\|incremental_where\)\ze {/
syntax region sqlComment start=/#/ end=/$/ contains=sqlxInterpolation
syntax sync fromstart

highlight default link sqlxKeyword Keyword

let b:current_syntax = 'sqlx'
