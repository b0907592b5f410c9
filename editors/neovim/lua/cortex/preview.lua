--- One window with the compiled SQL of a definition, which follows its edits.
local server = require('cortex.server')

local M = {}

local NAME = 'cortex://compiled.sql'
local SAP_NAMES = { ecc = 'ECC', s4 = 'S/4' }
local WORDS = { 'ecc', 's4', 'full', 'incremental' }

---@type integer?
local preview
---@type integer The buffer of the definition in the preview.
local definition
local latest_request = 0

---@return boolean
local function is_open()
  return preview ~= nil and vim.api.nvim_buf_is_valid(preview)
end

local function create_window()
  preview = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_name(preview, NAME)
  vim.bo[preview].bufhidden = 'wipe'
  vim.bo[preview].filetype = 'sql'
  local window = vim.api.nvim_open_win(preview, false, { split = 'right' })
  vim.wo[window][0].wrap = false
  vim.wo[window][0].scrolloff = 8
end

---@param parts string[]
local function set_title(parts)
  local title = table.concat(parts, ' · '):gsub('%s+', ' '):gsub('%%', '%%%%')
  for _, window in ipairs(vim.fn.win_findbuf(preview)) do
    vim.wo[window][0].winbar = title .. '%<'
  end
end

--- Helpers print a lot of SQL, so it also brings the first line that changed into sight.
---@param lines string[]
local function set_lines(lines)
  local old = vim.api.nvim_buf_get_lines(preview, 0, -1, true)
  vim.bo[preview].modifiable = true
  vim.api.nvim_buf_set_lines(preview, 0, -1, true, lines)
  vim.bo[preview].modifiable = false
  local changed = vim.iter(ipairs(lines)):find(function(number, line)
    return line ~= old[number]
  end)
  for _, window in ipairs(changed and vim.fn.win_findbuf(preview) or {}) do
    vim.api.nvim_win_set_cursor(window, { changed, 0 })
  end
end

---@param compiled table
local function display(compiled)
  -- Half-typed JavaScript may print nothing, and the last SQL is more use than an empty page.
  if compiled.sql ~= '' then
    set_lines(vim.split(compiled.sql, '\r?\n'))
  end
  local parts = { vim.fs.basename(vim.api.nvim_buf_get_name(definition)) }
  parts[#parts + 1] = SAP_NAMES[compiled.sapVersion]
  parts[#parts + 1] = compiled.incremental and 'incremental load' or 'full load'
  parts[#parts + 1] = type(compiled.problem) == 'string' and compiled.problem or nil
  set_title(parts)
end

---@param variant table
local function refresh(variant)
  if not (is_open() and vim.api.nvim_buf_is_loaded(definition)) then
    return
  end
  latest_request = latest_request + 1
  local request = latest_request
  server.execute(definition, 'cortex.compiledSql', variant, function(failure, compiled)
    if request ~= latest_request or not is_open() then
      return
    elseif failure then
      set_title({ failure })
    else
      display(compiled)
    end
  end)
end

---@param buffer integer
---@param sap_version string?
---@param incremental boolean?
function M.open(buffer, sap_version, incremental)
  local variant = { sapVersion = sap_version, incremental = incremental == true }
  server.execute(buffer, 'cortex.compiledSql', variant, function(failure, compiled)
    if failure then
      return vim.notify(failure, vim.log.levels.ERROR)
    end
    definition = buffer
    if not is_open() then
      create_window()
    end
    display(compiled)
    -- Any buffer counts, as includes, settings and annotations shape the SQL too.
    vim.api.nvim_create_autocmd('LspNotify', {
      group = vim.api.nvim_create_augroup('cortex.preview', {}),
      callback = function(event)
        if event.data.method == 'textDocument/didChange' then
          refresh(variant)
        end
      end,
    })
  end)
end

---@param words string[]
function M.command(words)
  local sap_version, incremental
  for _, word in ipairs(words) do
    if not vim.list_contains(WORDS, word) then
      return vim.notify(('Expected %s, not %s'):format(table.concat(WORDS, ', '), word), vim.log.levels.ERROR)
    elseif SAP_NAMES[word] then
      sap_version = word
    else
      incremental = word == 'incremental'
    end
  end
  local buffer = vim.api.nvim_get_current_buf()
  M.open(buffer == preview and definition or buffer, sap_version, incremental)
end

---@param lead string
---@return string[]
function M.complete(lead)
  return vim.tbl_filter(function(word)
    return vim.startswith(word, lead)
  end, WORDS)
end

return M
