"""The edits of a `Document` that change its structure and keep its spelling."""
