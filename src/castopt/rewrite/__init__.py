"""The rule type, the rewriter that makes every edit, and the driver."""
