--- `:CortexNew`, which takes the arguments of `cortex-lsp new`. The server validates them.
local server = require('cortex.server')

local M = {}

local OPTIONS = {
  ['product'] = '--table --join --fields --name',
  ['table'] = '--table --join --fields --sap-version',
  ['clone'] = '',
  ['from-v6'] = '--sap-version --mandt --currencies --languages',
  ['date-dimension'] = '--start --end --increment',
  ['effective-dates'] = '--from --key --effective-date --sequence --fields --to-column --default-to --inclusive'
    .. ' --incremental',
  ['test'] = '',
}
local TABLE_OPTIONS = { '--table', '--from', '--join' }
local FIELD_OPTIONS = { '--fields', '--key', '--effective-date', '--sequence' }

---@param uri string
local function save(uri)
  vim.api.nvim_buf_call(vim.uri_to_bufnr(uri), function()
    vim.cmd('silent update ++p')
  end)
end

--- The server reads paths from the workspace's root, and the user types them from the current folder.
---@param word string
---@return string[]
local function files_or_word(word)
  local files = word:lower():match('%.sql$') and vim.fn.glob(vim.fn.fnamemodify(word, ':p'), true, true) or {}
  return #files > 0 and files or { word }
end

---@param words string[]
function M.command(words)
  if words[1] == 'from-v6' then
    words = vim.iter(words):map(files_or_word):flatten():totable()
  end
  -- Whether to keep those edits is for the user to say.
  local was_modified = {} ---@type table<integer, boolean>
  for _, buffer in ipairs(vim.fn.getbufinfo({ bufmodified = 1 })) do
    was_modified[buffer.bufnr] = true
  end
  server.execute(vim.api.nvim_get_current_buf(), 'cortex.new', { arguments = words }, function(failure, generated)
    if failure then
      return vim.notify(failure, vim.log.levels.ERROR)
    end
    for _, uri in ipairs(generated.files) do
      if was_modified[vim.uri_to_bufnr(uri)] then
        vim.notify(vim.uri_to_fname(uri) .. ' is changed but not saved, as you have unsaved edits there.')
      else
        save(uri)
      end
    end
    vim.cmd.edit(vim.fn.fnameescape(vim.uri_to_fname(generated.files[1])))
    vim.iter(generated.notes):each(vim.notify)
  end)
end

---@param entries { name: string }[]
---@return string[]
local function names(entries)
  return vim.tbl_map(function(entry)
    return entry.name
  end, entries)
end

---@param words string[]
---@return string?
local function main_table(words)
  for index, word in ipairs(words) do
    if word == '--table' or word == '--from' then
      return words[index + 1]
    end
  end
end

---@param words string[] The arguments before the one being typed.
---@param lead string The argument being typed.
---@return string[]
local function candidates(words, lead)
  local generator, previous = words[1], words[#words]
  if #words == 0 then
    return vim.fn.sort(vim.tbl_keys(OPTIONS))
  elseif generator == 'test' then
    return #words == 1 and { vim.fn.expand('%:t:r') } or {}
  elseif generator == 'clone' then
    return #words == 1 and server.catalog().products or server.catalog().namespaces
  elseif #words == 1 then
    return generator == 'product' and server.catalog().namespaces or server.catalog().modules
  elseif vim.list_contains(TABLE_OPTIONS, previous) then
    return names(server.catalog().tables)
  elseif vim.list_contains(FIELD_OPTIONS, previous) then
    local joined = lead:match('([^,.]+)%.[^,]*$')
    return vim.tbl_map(function(name)
      return joined and joined .. '.' .. name or name
    end, names(server.catalog(joined or main_table(words)).fields))
  elseif previous == '--increment' then
    return { 'daily', 'weekly', 'monthly' }
  elseif previous == '--sap-version' then
    return { 'ecc', 's4' }
  elseif generator == 'from-v6' and not vim.startswith(lead, '-') then
    return vim.fn.getcompletion(lead, 'file')
  end
  return vim.split(OPTIONS[generator] or '', ' ', { trimempty = true })
end

---@param lead string The argument being typed.
---@param line string The command line up to the cursor.
---@return string[]
function M.complete(lead, line)
  local words = vim.split(line:sub(1, #line - #lead), '%s+', { trimempty = true })
  local earlier_items = lead:match('^.*,') or ''
  return vim
    .iter(candidates(vim.list_slice(words, 2), lead))
    :map(function(candidate)
      local word = earlier_items .. candidate
      return vim.startswith(word, lead) and word or nil
    end)
    :totable()
end

return M
