-- Mends a misspelt setting in the open blueprint as a person would, and prints what Neovim saw as JSON.
local function wait(what, condition)
  assert(vim.wait(60000, condition, 20), "no " .. what)
end

local function session()
  local seen = {}
  wait("finding", function() return #vim.diagnostic.get(0) > 0 end)
  local finding = vim.diagnostic.get(0)[1]
  seen.rule = finding.code
  seen.marked = vim.api.nvim_buf_get_text(0, finding.lnum, finding.col, finding.end_lnum, finding.end_col, {})[1]

  vim.api.nvim_win_set_cursor(0, { finding.lnum + 1, finding.col })
  vim.lsp.buf.code_action({ apply = true })
  wait("all-clear", function() return #vim.diagnostic.get(0) == 0 end)
  seen.fixed = vim.trim(vim.api.nvim_get_current_line())

  local client = vim.lsp.get_clients({ name = "bpc" })[1]
  local function ask(method)
    local position = vim.lsp.util.make_position_params(0, client.offset_encoding)
    return client:request_sync(method, position, 60000, vim.api.nvim_get_current_buf()).result
  end
  vim.fn.search("vars.zone")
  seen.hover = ask("textDocument/hover").contents.value
  vim.lsp.buf.definition()
  wait("jump", function() return not vim.api.nvim_get_current_line():find("vars.zone") end)
  seen.definition = vim.api.nvim_get_current_line()

  vim.api.nvim_set_current_line("  zone: $(vars.re")
  vim.cmd("normal! $")
  seen.offered = vim.tbl_map(function(item) return item.label end, ask("textDocument/completion"))
  vim.cmd("hide edit queues.yaml.tftpl")
  wait("server for the template", function() return #vim.lsp.get_clients({ bufnr = 0 }) > 0 end)
  return seen
end

local succeeded, result = pcall(session)
io.stdout:write(vim.json.encode(succeeded and result or { failure = result }))
vim.cmd("qall!")
