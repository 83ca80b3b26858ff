loom.weave %nobody
