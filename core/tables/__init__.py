"""The grammar of tables: files, separators, headers, names, numbers and dates."""
