vim.filetype.add({ extension = { sqlx = 'sqlx' } })
