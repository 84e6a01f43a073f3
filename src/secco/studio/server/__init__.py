"""The HTTP API. Handlers only parse, call the library and format."""
