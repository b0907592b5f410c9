local M = {}

local function check_server()
  local binary = vim.lsp.config.cortex.cmd[1]
  if vim.fn.executable(binary) == 0 then
    return vim.health.error(binary .. ' was not found', {
      'Install it as docs/installation.md describes, and put it on PATH.',
      "Or name it: vim.lsp.config('cortex', { cmd = { '/path/to/cortex-lsp', 'server' } })",
    })
  end
  local result = vim.system({ binary, '--version' }):wait()
  if result.code == 0 then
    vim.health.ok(('%s at %s'):format(vim.trim(result.stdout), vim.fn.exepath(binary)))
  else
    vim.health.error(('%s does not run: %s'):format(binary, result.stderr))
  end
end

local function check_workspaces()
  local clients = vim.lsp.get_clients({ name = 'cortex' })
  for _, client in ipairs(clients) do
    vim.health.ok('Running in ' .. client.root_dir)
  end
  if #clients == 0 then
    vim.health.info('Not running. It starts when you open a file of a Cortex workspace or module.')
  end
end

local function check_parsers()
  for _, language in ipairs({ 'javascript', 'sql', 'sqlx' }) do
    if vim.treesitter.language.add(language) then
      vim.health.ok('Tree-sitter parser for ' .. language)
    else
      vim.health.info(('No tree-sitter parser for %s. It is optional; see docs/neovim.md.'):format(language))
    end
  end
end

function M.check()
  vim.health.start('cortex-lsp')
  check_server()
  check_workspaces()
  check_parsers()
end

return M
