"""Reads tables as people save them, whatever their rows stand for.

There are two steps. `files.load_rows` cuts a text file or a workbook into rows of cells, and
`columns.as_table` finds the header among those rows and gives the columns by name or number.
"""
