"""The text of edited and new ops. Only the rewriter and its builders call this."""
