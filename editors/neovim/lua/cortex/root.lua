--- Cortex has no marker file, and `config.yaml` or `manifest.yaml` alone would match many other projects.
local M = {}

---@param folder string
---@param names string[]
---@return boolean
local function holds_any(folder, names)
  return vim.iter(names):any(function(name)
    return vim.uv.fs_stat(vim.fs.joinpath(folder, name)) ~= nil
  end)
end

--- From release 7.1 every namespace may lie elsewhere, and then only the config shows the workspace.
---@param folder string
---@return boolean
local function has_cortex_config(folder)
  return vim.iter({ 'config/config.yaml', 'config/config.yaml.example' }):any(function(name)
    local file = vim.fs.joinpath(folder, name)
    return vim.fn.filereadable(file) == 1 and vim.fn.match(vim.fn.readfile(file), 'modulePath\\|buildEnvironment') >= 0
  end)
end

--- The workspace around a file, else its lone module, else nothing.
---@param path string
---@return string?
function M.find(path)
  local module
  for folder in vim.fs.parents(path) do
    if holds_any(folder, { 'src/data_modules', 'cortex-lsp.yaml' }) or has_cortex_config(folder) then
      return folder
    end
    local is_module = holds_any(folder, { 'manifest.yaml' })
      and holds_any(folder, { 'definitions', 'annotations', 'table_settings.default.yaml' })
    module = module or (is_module and folder or nil)
  end
  return module
end

return M
