"""The IR: types, attributes, op forms, operations and use lists."""
