"""The rules, one module or folder for each family."""
