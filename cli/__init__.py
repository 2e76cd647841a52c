"""The command line: arguments in, progress and messages out."""
