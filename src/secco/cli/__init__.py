"""The command line. Commands parse, call the library and format; each imports what it needs when it runs."""
