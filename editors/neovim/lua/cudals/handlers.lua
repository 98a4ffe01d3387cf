-- What the server sends unasked.
local cudals = require('cudals')

local M = {}

local function attached_buffer(uri, context)
  local buffer = vim.uri_to_bufnr(uri)
  return vim.lsp.buf_is_attached(buffer, context.client_id) and buffer or nil
end

M['cudals/fileStatus'] = function(_, status, context)
  local buffer = attached_buffer(status.uri, context)
  if buffer then
    vim.b[buffer].cudals_status = {
      architecture = status.architecture ~= vim.NIL and status.architecture or nil,
      architectures = status.architectures,
    }
    vim.cmd('redrawstatus!')
  end
end

M['textDocument/inactiveRegions'] = function(_, inactive, context)
  local buffer = attached_buffer(inactive.textDocument.uri, context)
  if not buffer then
    return
  end
  local encoding = vim.lsp.get_client_by_id(context.client_id).offset_encoding
  local function column(position)
    local line = vim.api.nvim_buf_get_lines(buffer, position.line, position.line + 1, false)[1]
    return vim.str_byteindex(line or '', encoding, position.character, false)
  end
  vim.api.nvim_buf_clear_namespace(buffer, cudals.inactive_namespace, 0, -1)
  for _, region in ipairs(cudals.wants('dim_inactive') and inactive.regions or {}) do
    vim.api.nvim_buf_set_extmark(buffer, cudals.inactive_namespace, region.start.line, column(region.start), {
      end_row = region['end'].line,
      end_col = column(region['end']),
      hl_group = 'CudalsInactive',
      priority = vim.hl.priorities.semantic_tokens + 10,
      strict = false,
    })
  end
end

--- The server shows only listings to this client, and they belong beside their source.
M['window/showDocument'] = function(_, params)
  local buffer = vim.uri_to_bufnr(params.uri)
  if vim.fn.bufwinid(buffer) == -1 then
    vim.api.nvim_open_win(buffer, false, { split = 'right' })
  end
  vim.bo[buffer].autoread = true
  vim.cmd.checktime(buffer)
  return { success = true }
end

return M
