"""The 70 parameters, their encodings, and the files and tables that hold them."""
