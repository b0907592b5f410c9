vim.bo.commentstring = '-- %s'
vim.b.undo_ftplugin = 'setlocal commentstring<'

-- The SQLX parser only splits the file, so without the other two the syntax file gives more colour.
if vim.iter({ 'sqlx', 'sql', 'javascript' }):all(vim.treesitter.language.add) then
  vim.treesitter.start()
  vim.b.undo_ftplugin = vim.b.undo_ftplugin .. ' | call v:lua.vim.treesitter.stop()'
end
