"""Users' data: fields, columns, times, files and conversion."""
