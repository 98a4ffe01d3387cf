#include "syntax.h"

extern "C" const TSLanguage* tree_sitter_python();

namespace cudals::project::python {

llvm::StringRef Node::kind() const {
  return *this ? ts_node_type(node_) : "";
}

llvm::StringRef Node::text() const {
  return *this ? llvm::StringRef(*source_).slice(ts_node_start_byte(node_), ts_node_end_byte(node_))
               : "";
}

Node Node::operator[](llvm::StringRef name) const {
  return *this ? Node(ts_node_child_by_field_name(node_, name.data(), name.size()), source_)
               : Node();
}

std::vector<Node> Node::children() const {
  std::vector<Node> nodes;
  if (!*this)
    return nodes;
  TSTreeCursor cursor = ts_tree_cursor_new(node_);
  for (bool more = ts_tree_cursor_goto_first_child(&cursor); more;
       more = ts_tree_cursor_goto_next_sibling(&cursor))
    if (const TSNode child = ts_tree_cursor_current_node(&cursor);
        ts_node_is_named(child) && !ts_node_is_extra(child))
      nodes.emplace_back(child, source_);
  ts_tree_cursor_delete(&cursor);
  return nodes;
}

Node Node::firstChild() const {
  const std::vector<Node> all = children();
  return all.empty() ? Node() : all.front();
}

llvm::StringRef Node::textUpTo(const Node& later) const {
  return *this && later ? llvm::StringRef(*source_).slice(ts_node_end_byte(node_),
                                                          ts_node_start_byte(later.node_))
                        : "";
}

Tree::Tree(std::string text) : text_(std::move(text)), tree_(nullptr, ts_tree_delete) {
  const std::unique_ptr<TSParser, void (*)(TSParser*)> parser(ts_parser_new(), ts_parser_delete);
  ts_parser_set_language(parser.get(), tree_sitter_python());
  tree_.reset(ts_parser_parse_string(parser.get(), nullptr, text_.data(), text_.size()));
}

Node Tree::root() const {
  return tree_ != nullptr ? Node(ts_tree_root_node(tree_.get()), &text_) : Node();
}

} // namespace cudals::project::python
